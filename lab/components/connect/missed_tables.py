"""Debezium can be at the end of the log and still lack a table, since it hears only of those published."""

from collections.abc import Mapping, Sequence

from lab.components.connect.debezium import WITHOUT_ROWS
from lab.components.connect.lineage import is_captured, only_reports
from lab.components.database.sql import quoted
from lab.components.database.store import SqlTableSpec
from lab.components.kafka.store import topics
from lab.core.engine import Context

# A partitioned table is published under its partitions' names, so only plain tables can be judged.
_IS_PUBLISHED = """
SELECT oid IN (
    SELECT to_regclass(format('%I.%I', schemaname, tablename))
    FROM pg_publication_tables WHERE pubname = :publication)
FROM pg_class WHERE oid = to_regclass(:table) AND relkind = 'r'
"""


def first_missed(context: Context, reads: Sequence[str], settings: Mapping[str, str]) -> str | None:
    """Judge the tables in `reads` or, if there are none, the lab's tables that the settings include."""
    from lab.components.database.connection import connected

    datasets = context.lab.file.datasets
    tables = {short: each.parts for short, each in datasets.items() if isinstance(each, SqlTableSpec)}
    judged = [tables[short] for short in reads if short in tables]
    with connected(context.endpoints) as connection:
        for parts in judged or [each for each in tables.values() if is_captured(".".join(each), settings)]:
            name, table = ".".join(parts), quoted(*parts)
            published = connection.run(_IS_PUBLISHED, table=table, publication=settings["publication.name"])
            if published == [[False]] and not is_captured(name, settings):
                return f"it does not capture {name}. Correct table.include.list, or take it out of `reads`."
            if published == [[False]]:
                return (
                    f"{name} is not in its publication, as happens to a table that is created, or dropped "
                    "and created again, while it runs. Run `lab reset`, and let no job drop the table."
                )
            # Without parameters, `run` looks for no placeholder in the table's name.
            if (
                published
                and _has_sent_none(context, name, settings)
                and connection.run(f"TABLE {table} LIMIT 1")
            ):
                return f"{name} has rows that no snapshot has sent. Run `lab reset` after adding a table."
    return None


def _has_sent_none(context: Context, table: str, settings: Mapping[str, str]) -> bool:
    client, topic = topics(context.datasets.clients), f"{settings['topic.prefix']}.{table}"
    if settings.get("snapshot.mode") in WITHOUT_ROWS or not only_reports(settings):
        return False
    # A topic that does not exist proves nothing, since the settings may name the topics in another way.
    return topic in client.names() and not any(client.bounds([topic], uncommitted=True)[1].values())
