"""Splits the topic's records into the orders that supplier-stats counts, and those that it rejects."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from orders import MAX_BYTES, Malformed, parse
from pyflink.common import Row, Types
from pyflink.datastream import DataStream, OutputTag, ProcessFunction
from windows import share_of

LATE_AFTER = timedelta(seconds=60)
REJECTION = Types.ROW_NAMED(["payload", "reason"], [Types.STRING(), Types.STRING()])

_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_REJECTED = OutputTag("rejected", Types.ROW([Types.PRIMITIVE_ARRAY(Types.BYTE()), Types.STRING()]))


def triage(records: DataStream) -> tuple[DataStream, DataStream]:
    """Return the share of each order that is valid and on time, and a REJECTION for every other record."""
    shares = records.process(_Triage()).name("triage")
    return shares, shares.get_side_output(_REJECTED).map(_as_text, REJECTION)


class _Triage(ProcessFunction):
    def process_element(self, record: Row, context: Any) -> Iterator[Any]:
        value = record[0]
        try:
            order = parse(value)
        except Malformed as error:
            yield _REJECTED, Row(value, error.reason)
            return
        # By Kafka's timestamp and not by the clock, so that a replay decides alike.
        if _UNIX_EPOCH + timedelta(milliseconds=context.timestamp()) - order.bid_time > LATE_AFTER:
            yield _REJECTED, Row(value, "late")
        else:
            yield share_of(order)


def _as_text(rejected: Row) -> Row:
    """Decode as the last step: a string that enters Python from Java loses a leading byte order mark."""
    value, reason = rejected
    return Row(None if value is None else value[:MAX_BYTES].decode("utf-8", "backslashreplace"), reason)
