"""supplier-stats adds up each supplier's orders per 5 seconds of bid time (PyFlink DataStream API)."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from connections import json_sink, raw_source
from lineage_emitters.datastream import execute_with_lineage
from pyflink.common import Row, Types, WatermarkStrategy
from pyflink.datastream import KeyedProcessFunction, StreamExecutionEnvironment
from pyflink.datastream.state import ValueStateDescriptor
from supplier_stats_lineage import INPUTS, OUTPUTS
from triage import REJECTION, triage
from windows import Share, window_bounds, window_key

STATS = Types.ROW_NAMED(
    ["window_start", "window_end", "supplier", "total_price", "order_count"],
    [Types.STRING(), Types.STRING(), Types.STRING(), Types.BIG_DEC(), Types.LONG()],
)


class WindowTotals(KeyedProcessFunction):
    """Sends new totals after each order. Waiting for a watermark would leave the last windows open."""

    def open(self, context: Any) -> None:
        self.totals = context.get_state(ValueStateDescriptor("totals", Types.TUPLE([Types.LONG()] * 2)))

    def process_element(self, share: Share, context: Any) -> Iterator[Row]:
        start_s, supplier, price_cents = share
        cents, count = self.totals.value() or (0, 0)
        cents, count = cents + price_cents, count + 1
        self.totals.update((cents, count))
        yield Row(*window_bounds(start_s), supplier, Decimal(cents).scaleb(-2), count)


if __name__ == "__main__":
    env = StreamExecutionEnvironment.get_execution_environment()
    source = raw_source("orders", group="supplier-stats")
    # The uids let each step find its state in a checkpoint, even after the job has been edited.
    records = env.from_source(source, WatermarkStrategy.no_watermarks(), "orders").uid("orders")
    shares, rejections = triage(records)
    totals = shares.key_by(window_key, Types.STRING()).process(WindowTotals(), STATS)
    totals.uid("window-totals").name("window totals")
    totals.sink_to(json_sink("supplier-stats", STATS, key_fields=3)).uid("stats-sink")
    rejections.sink_to(json_sink("orders-rejected", REJECTION)).uid("rejected-sink")
    execute_with_lineage(env, "supplier-stats", inputs=INPUTS, outputs=OUTPUTS, owner="team:analytics")
