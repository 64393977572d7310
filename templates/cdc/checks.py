"""These checks compare what has arrived downstream with what the source database holds now."""

from lab.testing import Data

ORDERS = "FROM orders AS o JOIN customers AS c ON c.id = o.customer_id"


def check_facts(data: Data) -> str:
    """The upsert table holds each order once, as it is now, and none that was deleted."""
    expected = f"SELECT o.id, item, amount, status, sha256(email), country {ORDERS}"
    return _same(data, expected, "SELECT order_id, item, amount, status, customer_hash, country FROM facts")


def check_history(data: Data) -> str:
    """The last change of each order gives the order as it is now, unless that change deleted it."""
    last = "SELECT * FROM history QUALIFY row_number() OVER (PARTITION BY id ORDER BY _cdc.offset DESC) = 1"
    columns = "SELECT id, customer_id, item, amount, status"
    return _same(data, f"{columns} FROM orders", f"{columns} FROM ({last}) WHERE _cdc.op <> 'D'")


def check_history__changes(data: Data) -> str:
    """The history holds each change in the topic once."""
    expected = "SELECT _offset FROM order_changes WHERE _op IS NOT NULL"
    return _same(data, expected, "SELECT _cdc.offset FROM history")


def check_revenue(data: Data) -> str:
    """dbt's model adds up the source's orders."""
    expected = f"SELECT country, count(*), sum(amount) {ORDERS} GROUP BY country"
    return _same(data, expected, "SELECT country, orders, revenue FROM revenue")


def _same(data: Data, expected: str, actual: str) -> str:
    def count(query: str) -> int:
        return int(data.query(f"SELECT count(*) AS n FROM ({query})")[0]["n"])

    missing, extra = (
        count(f"({expected}) EXCEPT ALL ({actual})"),
        count(f"({actual}) EXCEPT ALL ({expected})"),
    )
    assert not missing and not extra, f"{missing:,} rows are missing, and {extra:,} should not be there"
    return f"{count(actual):,} rows"
