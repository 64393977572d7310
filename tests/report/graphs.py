"""Events for graphs to draw: the demo's shape, one with awkward names, and a warehouse of any size."""

import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

CONTRACT = Path(__file__).parents[2] / "jobs" / "lineage.yaml"
KAFKA, WAREHOUSE = "kafka://kafka:9092", "s3://warehouse"
BY_HAND = "urn:lineage-lab:emitters"
OFFICIAL = "https://github.com/OpenLineage/OpenLineage/tree/1.53.0/integration/"
SPARK_JOB = "supplier_summary.overwrite_partitions_dynamic.lake_shop_summary"
ORDER = dict.fromkeys(["order_id", "customer_email", "item", "supplier", "bid_time"], "string") | {
    "price": "number"
}
AWKWARD = [
    '"><img src=x onerror=alert(1)>',
    "</script><!-- it's",
    "a & b &amp; #35; {{ 7*7 }}",
    "*bold* _it_ `code` [x](y) $$z$$ fa:fa-car",
    "back\\slash \\N |end| --> %%",
    "注文 заказы طلبات 🛒",
    "1. __proto__",
]


def facet(**content):
    return {
        "_producer": "urn:test",
        "_schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json",
        **content,
    }


def use(source, field, subtype="IDENTITY", masking=False, kind="DIRECT"):
    transformation = {"type": kind, "subtype": subtype, "masking": masking}
    return {
        "namespace": source["namespace"],
        "name": source["name"],
        "field": field,
        "transformations": [transformation],
    }


def dataset(namespace, name, fields, alias=None):
    facets = {"schema": facet(fields=[{"name": field, "type": kind} for field, kind in fields.items()])}
    if alias:
        facets["symlinks"] = facet(
            identifiers=[{"namespace": "http://catalog:8181", "name": alias, "type": "TABLE"}]
        )
    return {"namespace": namespace, "name": name, "facets": facets}


def derived(output, columns, rows=()):
    lineage = facet(
        fields={name: {"inputFields": uses} for name, uses in columns.items()}, dataset=list(rows)
    )
    return output | {"facets": output["facets"] | {"columnLineage": lineage}}


def event(job, inputs=(), outputs=(), kind="COMPLETE", engine="SPARK", producer=OFFICIAL + "spark", at_s=0):
    processing = "STREAMING" if kind == "RUNNING" else "BATCH"
    return {
        "eventType": kind,
        "eventTime": (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=at_s)).isoformat(),
        "producer": producer,
        "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
        "run": {"runId": str(uuid.uuid5(uuid.NAMESPACE_URL, ascii(job)))},
        "job": {
            "namespace": "lab",
            "name": job,
            "facets": {"jobType": facet(integration=engine, processingType=processing)},
        },
        "inputs": list(inputs),
        "outputs": list(outputs),
    }


def shop(hashed=True):
    """Meets the demo's contract, unless the email is not `hashed`."""
    orders = dataset(KAFKA, "orders", ORDER)
    filters = [use(orders, name, "FILTER", kind="INDIRECT") for name in ORDER]
    copied = {name: [use(orders, name)] for name in ORDER}
    archive = derived(dataset("s3://landing", "orders", ORDER), copied)
    stats_columns = {
        "window_start": [use(orders, "bid_time", "TRANSFORMATION")],
        "window_end": [use(orders, "bid_time", "TRANSFORMATION")],
        "supplier": [use(orders, "supplier")],
        "total_price": [use(orders, "price", "AGGREGATION")],
        "order_count": [use(orders, "order_id", "AGGREGATION", True)],
    }
    stats_types = dict.fromkeys(stats_columns, "string") | {"total_price": "number", "order_count": "number"}
    stats = derived(dataset(KAFKA, "supplier-stats", stats_types), stats_columns, filters)
    rejected = dataset(KAFKA, "orders-rejected", {"payload": "string", "reason": "string"})
    payload = [use(orders, name, "TRANSFORMATION") for name in ORDER]
    rejected = derived(rejected, {"payload": payload, "reason": []})
    lake_columns = {name: copied[name] for name in ("order_id", "item", "supplier")}
    lake_columns |= {name: [use(orders, name, "TRANSFORMATION")] for name in ("price", "bid_time")}
    lake_columns["customer_hash"] = [use(orders, "customer_email", "TRANSFORMATION", hashed)]
    lake_types = dict.fromkeys(lake_columns, "string") | {"price": "decimal(10,2)", "bid_time": "timestamp"}
    lake = dataset(WAREHOUSE, "shop/orders", lake_types, "shop.orders")
    summary_types = {"supplier": "string", "bid_date": "date", "revenue": "decimal(18,2)"}
    summary_types |= {"order_count": "long", "customer_count": "long"}
    summary = derived(
        dataset(WAREHOUSE, "shop/supplier_summary", summary_types, "shop.supplier_summary"),
        {
            "supplier": [use(lake, "supplier")],
            "bid_date": [use(lake, "bid_time", "TRANSFORMATION")],
            "order_count": [use(lake, "order_id", "AGGREGATION", True)],
            "customer_count": [use(lake, "customer_hash", "AGGREGATION", True)],
            "revenue": [use(lake, "price", "AGGREGATION")],
        },
        [use(lake, name, "GROUP_BY", kind="INDIRECT") for name in ("supplier", "bid_time")],
    )
    return [
        event("produce-orders", [], [orders], "COMPLETE", "PYTHON", BY_HAND),
        event(
            "archive-orders",
            [orders],
            [archive],
            "RUNNING",
            "KAFKA_CONNECT",
            "urn:lineage-lab:connect-smt:1",
            1,
        ),
        event("supplier-stats", [orders], [], "START", "FLINK", OFFICIAL + "flink", 2),
        event("supplier-stats", [orders], [stats, rejected], "START", "FLINK", BY_HAND, 3),
        event(
            "ingest-orders", [orders], [derived(lake, lake_columns, filters)], "RUNNING", "FLINK", BY_HAND, 4
        ),
        event("supplier_summary", at_s=5),
        event(SPARK_JOB, [lake], [summary], at_s=6),
    ]


def awkward(names=AWKWARD):
    """A chain whose jobs, datasets and columns all bear these names."""
    events, source = [], dataset("ns", "start", {"id": "int"})
    field = "id"
    for name in names:
        output = dataset("ns", name, {name: name})
        events.append(event(name, [source], [derived(output, {name: [use(source, field)]})]))
        source, field = output, name
    return events


def warehouse(size, seed=0):
    """`size` tables of 12 columns in 10 layers, each later one joined from up to three earlier."""
    random, per_layer = Random(seed), max(1, size // 10)
    fields = {f"column_{number}": "string" for number in range(12)}
    tables = [
        dataset("postgres://db:5432", f"layer{at // per_layer}.table_{at}", fields) for at in range(size)
    ]
    events = []
    for at in range(per_layer, size):
        start = at // per_layer * per_layer
        inputs = [
            tables[at - per_layer],
            *random.sample(tables[max(0, start - 2 * per_layer) : start], min(start, random.randrange(3))),
        ]
        columns = {name: [use(random.choice(inputs), name)] for name in fields}
        events.append(event(f"build_{at}", inputs, [derived(tables[at], columns)], at_s=at))
    return events


def run(job, number, inputs=(), outputs=(), kind="COMPLETE", at_s=0, sql=None, **facets):
    """One of a job's several runs. `facets` are the run's."""
    made = event(job, inputs, outputs, kind, at_s=at_s)
    made["run"] = {"runId": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{job} {number}")), "facets": facets}
    if sql:
        made["job"]["facets"]["sql"] = facet(query=sql)
    return made


def troubled():
    """Five hourly runs of a chain, after which `lab why dashboard` has six causes."""
    source, revenue, dashboard = (
        dataset("db", name, {"id": "int"}) for name in ("src", "revenue", "dashboard")
    )
    events = []
    for hour in range(5):
        is_last, at_s = hour == 4, hour * 3600
        orders = dataset("db", "orders", {"id": "int"} | ({} if is_last else {"currency": "string"}))
        written = orders | {"outputFacets": {"outputStatistics": facet(rowCount=12 if is_last else 1000)}}
        sql = "select id from src" if is_last else "select id, currency from src"
        events.append(run("load", hour, [source], [written], at_s=at_s, sql=sql))
        error = {"errorMessage": facet(message="no currency", stackTrace="at Sum.main")} if is_last else {}
        events.append(
            run("sum", hour, [orders], [revenue], "FAIL" if is_last else "COMPLETE", at_s + 60, **error)
        )
        if hour < 2:
            events.append(run("export", hour, [revenue], [dashboard], at_s=at_s + 120))
    tested = facet(assertions=[{"assertion": "not_null", "column": "id", "success": False}])
    return [
        *events,
        run("test", 0, [orders | {"inputFacets": {"dataQualityAssertions": tested}}], at_s=at_s + 90),
    ]


def hub(readers):
    table = dataset("db", "hub", {"id": "int"})
    return [
        event(f"read_{at:03}", [table], [dataset("db", f"out_{at:03}", {"id": "int"})])
        for at in range(readers)
    ]
