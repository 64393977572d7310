"""One job that sends SQL, between a few small tables."""

from tests.lineage.making import dataset, event, lineage

TABLES = {
    "crm.people": {"id": "long", "name": "string", "email": "string"},
    "crm.leads": {"email": "string", "name": "string", "id": "long"},
    "crm.seed": None,
}
OUT = {"id": "long", "contact": "string"}


def job(
    sql, dialect="postgres", *, reads=None, out=OUT, columns=None, name="fill", target="mart.out", **extras
):
    """It reads the tables that its SQL names, unless `reads` says otherwise."""
    integration = extras.pop("integration", None)
    reads = reads or {each: TABLES[each] for each in TABLES if each in sql or each == "crm.people"}
    sent = event(
        name,
        inputs=[dataset(each, fields) for each, fields in reads.items()],
        outputs=[dataset(target, out, columns=columns)],
        **extras,
    )
    sent["job"]["facets"]["sql"] = {"query": sql, "dialect": dialect}
    sent["job"]["facets"]["jobType"]["integration"] = integration
    return sent


def witnessed(*events, **options):
    return lineage(events, **options).with_sql()


def sources(found, field="contact"):
    """Return the direct sources of a column, with `#` before those that are masked."""
    return sorted(
        f"{'#' * edge.masked}{edge.source.name.rpartition('.')[2]}.{edge.source.field}"
        for edge in found.graph.column_edges
        if edge.direct and edge.target.field == field
    )


def unknown(found):
    return {field for gap in found.index.gaps() for field in gap.fields}
