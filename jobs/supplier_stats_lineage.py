"""Declares the columns of supplier-stats. Flink's listener finds its topics, but cannot see into Python."""

from connections import SERVERS
from lineage_emitters.datasets import Output, Use, kafka_topic
from orders import FIELDS

STATS_FIELDS = {
    "window_start": "string",
    "window_end": "string",
    "supplier": "string",
    "total_price": "number",
    "order_count": "number",
}

orders = kafka_topic(SERVERS, "orders", FIELDS)
validity = orders.used(Use.FILTER, *FIELDS)  # Any field can make an order malformed.

stats = Output(
    kafka_topic(SERVERS, "supplier-stats", STATS_FIELDS),
    columns={
        "window_start": orders.used(Use.TRANSFORMATION, "bid_time"),
        "window_end": orders.used(Use.TRANSFORMATION, "bid_time"),
        "supplier": orders.used(Use.IDENTITY, "supplier"),
        "total_price": orders.used(Use.AGGREGATION, "price"),
        "order_count": orders.used(Use.COUNT, "order_id"),
    },
    rows=validity + orders.used(Use.WINDOW, "bid_time") + orders.used(Use.GROUP_BY, "supplier"),
)
rejected = Output(
    kafka_topic(SERVERS, "orders-rejected", {"payload": "string", "reason": "string"}),
    columns={
        "payload": orders.used(Use.TRANSFORMATION, *FIELDS),
        "reason": [],  # The job's own words. A column that is left out would be of unknown origin.
    },
    rows=validity,
)

INPUTS, OUTPUTS = [orders], [stats, rejected]
