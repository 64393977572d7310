"""produce-orders sends orders to Kafka with kafka-python, and reports that with OpenLineage's client."""

import sys

from lineage_emitters.batch import reported_run
from lineage_emitters.datasets import kafka_topic
from orders import FIELDS
from producer.command_line import parse_options, plain_errors
from producer.generator import generate
from producer.order_file import read_orders
from producer.records import print_values
from producer.topic import Batch


def main() -> None:
    options = parse_options()
    own_orders = read_orders(options.input) if options.input else None
    if options.dry_run:
        print_values(own_orders or generate(options.orders, options.seed, start=0))
        return

    batch = Batch("orders", own_orders)
    records = own_orders or generate(options.orders, options.seed, batch.start)
    topic = kafka_topic(batch.servers, "orders", FIELDS)
    with reported_run("produce-orders", owner="team:checkout") as run:
        run.writes(topic)  # Declared first, so that a run that fails has its edge too.
        count = batch.send(records, options.rate)
        run.writes(topic, rows=count)
    print(f"Sent {count:,} records to orders.", file=sys.stderr)


if __name__ == "__main__":
    with plain_errors():
        main()
