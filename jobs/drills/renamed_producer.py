"""This produce-orders sends `amount` for `price`. Its team has renamed the field and told nobody."""

from lineage_emitters.batch import reported_run
from lineage_emitters.datasets import kafka_topic
from orders import FIELDS
from producer.command_line import parse_options, plain_errors
from producer.generator import generate
from producer.order_file import read_orders
from producer.records import Record, print_values
from producer.topic import Batch

RENAMED_FIELDS = {name.replace("price", "amount"): kind for name, kind in FIELDS.items()}


def renamed(record: Record) -> Record:
    return record._replace(value=record.value and record.value.replace(b'"price":', b'"amount":', 1))


with plain_errors():
    options = parse_options()
    own_orders = read_orders(options.input) if options.input else None
    if options.dry_run:
        print_values(map(renamed, own_orders or generate(options.orders, options.seed, start=0)))
    else:
        batch = Batch("orders", own_orders)
        records = map(renamed, own_orders or generate(options.orders, options.seed, batch.start))
        with reported_run("produce-orders", owner="team:checkout") as run:
            run.writes(
                kafka_topic(batch.servers, "orders", RENAMED_FIELDS), rows=batch.send(records, options.rate)
            )
