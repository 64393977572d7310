"""Small OpenLineage events for tests, and a shop made of them."""

import json
from datetime import UTC, datetime, timedelta

from lab.lineage.model.sources import lineage_of

EPOCH = datetime(2025, 3, 1, tzinfo=UTC)
HOUR = 3600
DAY = 24 * HOUR

COPY = {"type": "DIRECT", "subtype": "IDENTITY"}
SUM = {"type": "DIRECT", "subtype": "AGGREGATION"}
HASH = {"type": "DIRECT", "subtype": "TRANSFORMATION", "masking": True}
FILTER = {"type": "INDIRECT", "subtype": "FILTER"}
GROUP = {"type": "INDIRECT", "subtype": "GROUP_BY"}


def at(seconds):
    return (EPOCH + timedelta(seconds=seconds)).isoformat()


def name(text):
    namespace, _, own = text.rpartition("::")
    return {"namespace": namespace or "db", "name": own}


def source(text, *how):
    table, _, field = text.rpartition(".")
    return {**name(table), "field": field, "transformations": list(how)}


def dataset(text, fields=None, *, columns=None, steering=(), alias=None, rows=None, **facets):
    if fields:
        facets["schema"] = {"fields": [{"name": field, "type": kind} for field, kind in fields.items()]}
    if columns or steering:
        by_field = {field: {"inputFields": sources} for field, sources in (columns or {}).items()}
        facets["columnLineage"] = {"fields": by_field, "dataset": list(steering)}
    if alias:
        facets["symlinks"] = {"identifiers": [{**name(alias), "type": "TABLE"}]}
    statistics = {} if rows is None else {"outputStatistics": {"rowCount": rows}}
    return {**name(text), "facets": facets, "outputFacets": statistics}


def event(job, kind="COMPLETE", time=0, inputs=(), outputs=(), *, run=None, **extras):
    """`extras`: parent, error, sql, owner and streaming."""
    run_facets, job_facets = {}, {}
    if "parent" in extras:
        run_facets["parent"] = {"run": {"runId": extras["parent"]}, "job": {"namespace": "n", "name": "p"}}
    if "error" in extras:
        run_facets["errorMessage"] = {"message": extras["error"]}
    if "sql" in extras:
        job_facets["sql"] = {"query": extras["sql"]}
    if "owner" in extras:
        job_facets["ownership"] = {"owners": [{"name": extras["owner"]}]}
    job_facets["jobType"] = {"processingType": "STREAMING" if extras.get("streaming") else "BATCH"}
    namespace, _, job_name = job.rpartition("::")
    return {
        "eventType": kind,
        "eventTime": at(time),
        "producer": f"https://example.com/{job_name}",
        "run": {"runId": run or f"{job_name}-{time}", "facets": run_facets},
        "job": {"namespace": namespace or "lab", "name": job_name, "facets": job_facets},
        "inputs": [dataset(each) if isinstance(each, str) else each for each in inputs],
        "outputs": [dataset(each) if isinstance(each, str) else each for each in outputs],
    }


def dataset_event(described, time=0):
    return {"eventTime": at(time), "dataset": described}


ORDERS = {"email": "string", "price": "decimal(10,2)", "supplier": "string"}


def produce(time=0, fields=ORDERS, rows=1000):
    return event("produce", time=time, outputs=[dataset("orders", fields, rows=rows)], owner="team:shop")


def ingest(
    kind="RUNNING", time=10, *, run="ingest-1", hashed=True, filtered=True, price="DECIMAL(10, 2)", **extras
):
    lake = dataset(
        "s3://warehouse::shop/orders",
        {"customer": "STRING", "price": price, "supplier": "STRING"},
        alias="catalog::shop.orders",
        columns={
            "customer": [source("orders.email", HASH if hashed else COPY)],
            "price": [source("orders.price", COPY)],
            "supplier": [source("orders.supplier", COPY)],
        },
        steering=[source("orders.price", FILTER)] if filtered else [],
    )
    return event(
        "ingest", kind, time, ["orders"], [lake], run=run, streaming=True, owner="team:lake", **extras
    )


def summarise(kind="COMPLETE", time=20, **extras):
    summary = dataset(
        "summary",
        {"supplier": "string", "revenue": "decimal(20,2)", "buyer": "string"},
        columns={
            "supplier": [source("catalog::shop.orders.supplier", COPY)],
            "revenue": [source("catalog::shop.orders.price", SUM)],
            "buyer": [source("catalog::shop.orders.customer", SUM)],
        },
        steering=[source("catalog::shop.orders.supplier", GROUP)],
    )
    return event("summarise", kind, time, ["catalog::shop.orders"], [summary], owner="team:bi", **extras)


def shop(**ingest_options):
    """produce -> orders -> ingest (streaming) -> shop.orders -> summarise -> summary."""
    return [produce(), ingest(**ingest_options), summarise()]


def lineage(events, **options):
    return lineage_of(events, store="events", **options)


def lines(events):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in events)
