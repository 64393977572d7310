"""supplier-stats: each supplier's orders per 5 seconds of bid time (PyFlink DataStream API).

Flink's OpenLineage listener reports the topics. It cannot see into Python, so `main` declares the columns.
"""

import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from flink_kafka import SERVERS, json_sink, raw_source
from lineage_emitters.datasets import Output, Use, kafka_topic
from lineage_emitters.datastream import execute_with_lineage
from orders import FIELDS, MAX_BYTES, Malformed, parse
from pyflink.common import Row, Types, WatermarkStrategy
from pyflink.datastream import KeyedProcessFunction, OutputTag, ProcessFunction, StreamExecutionEnvironment
from pyflink.datastream.state import ValueStateDescriptor

JOB = "supplier-stats"
WINDOW_SECONDS = 5
LATE_AFTER_MS = 60_000
EPOCH = datetime.fromtimestamp(0, UTC)

BID = Types.TUPLE([Types.STRING(), Types.LONG()])  # "<window start> <supplier>", and the price in cents
STATS = Types.ROW_NAMED(
    ["window_start", "window_end", "supplier", "total_price", "order_count"],
    [Types.STRING(), Types.STRING(), Types.STRING(), Types.BIG_DEC(), Types.LONG()],
)
REJECTION = Types.ROW_NAMED(["payload", "reason"], [Types.STRING(), Types.STRING()])
REJECTED = OutputTag("rejected", Types.ROW([Types.PRIMITIVE_ARRAY(Types.BYTE()), Types.STRING()]))


class Triage(ProcessFunction):
    """Passes on the orders that are valid and on time, and rejects every other record with its reason."""

    def process_element(self, record: Row, ctx: Any) -> Iterator[Any]:
        value = record[0]
        try:
            order = parse(value)
        except Malformed as error:
            yield REJECTED, Row(value, error.reason)
            return
        bid_ms = (order.bid_time - EPOCH) // timedelta(milliseconds=1)
        if ctx.timestamp() - bid_ms > LATE_AFTER_MS:  # By Kafka's timestamp, so a replay decides alike.
            yield REJECTED, Row(value, "late")
        else:
            start = bid_ms // 1000 // WINDOW_SECONDS * WINDOW_SECONDS
            yield f"{start} {order.supplier}", int(order.price * 100)


class WindowTotals(KeyedProcessFunction):
    """Sends a window's new totals after each order: the last record of a key counts.

    Waiting for a watermark would leave the last windows open, and drop a batch of older orders.
    """

    def open(self, runtime_context: Any) -> None:
        totals = ValueStateDescriptor("totals", Types.TUPLE([Types.LONG(), Types.LONG()]))
        self.totals = runtime_context.get_state(totals)

    def process_element(self, bid: tuple[str, int], ctx: Any) -> Iterator[Row]:
        key, cents = bid
        seconds, _, supplier = key.partition(" ")
        start = int(seconds)
        total, count = self.totals.value() or (0, 0)
        total, count = total + cents, count + 1
        self.totals.update((total, count))
        yield Row(iso(start), iso(start + WINDOW_SECONDS), supplier, Decimal(total).scaleb(-2), count)


def rejection(rejected: Row) -> Row:
    """Decodes as the last step: a string that enters Python from Java loses a leading byte order mark."""
    value, reason = rejected
    return Row(None if value is None else value[:MAX_BYTES].decode("utf-8", "backslashreplace"), reason)


def iso(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def main() -> None:
    env = StreamExecutionEnvironment.get_execution_environment()
    records = env.from_source(raw_source("orders", JOB), WatermarkStrategy.no_watermarks(), "orders")
    bids = records.uid("orders").process(Triage(), BID).name("triage")
    totals = bids.key_by(lambda bid: bid[0], Types.STRING()).process(WindowTotals(), STATS)
    totals.uid("window-totals").name("window totals")
    totals.sink_to(json_sink("supplier-stats", STATS, key_fields=3)).uid("stats-sink")
    rejections = bids.get_side_output(REJECTED).map(rejection, REJECTION)
    rejections.sink_to(json_sink("orders-rejected", REJECTION)).uid("rejected-sink")

    orders = kafka_topic(SERVERS, "orders", FIELDS)
    validity = orders.used(Use.FILTER, *FIELDS)  # Any field can make an order malformed.
    stats_fields = {
        "window_start": "string",
        "window_end": "string",
        "supplier": "string",
        "total_price": "number",
        "order_count": "number",
    }
    stats = Output(
        kafka_topic(SERVERS, "supplier-stats", stats_fields),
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
        columns={"payload": orders.used(Use.TRANSFORMATION, *FIELDS)},
        rows=validity,
    )
    execute_with_lineage(env, JOB, inputs=[orders], outputs=[stats, rejected], owner="team:analytics")


if __name__ == "__main__":
    main()
