"""produce-orders: sends orders to Kafka with kafka-python, and reports that with OpenLineage's client."""

import os
import sys
from collections.abc import Iterable

from kafka.errors import KafkaError
from orders import FIELDS
from producer.generator import generate
from producer.options import Options, parse_options
from producer.order_file import read_orders
from producer.records import BadInput, Record, print_values, rename
from producer.topic import Batch

TOPIC = "orders"


def warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def produce(options: Options, own_orders: list[Record] | None, names: dict[str, str]) -> None:
    # Imported here, since a dry run reports nothing and the client takes a while to load.
    from lineage_emitters.batch import reported_run
    from lineage_emitters.datasets import kafka_topic

    servers = os.environ.get("KAFKA_BOOTSTRAP_SERVERS")
    if not servers:
        raise BadInput("KAFKA_BOOTSTRAP_SERVERS is not set. Run `lab produce`, or add --dry-run.")
    batch = Batch(servers, TOPIC, own_orders)
    records: Iterable[Record] = own_orders or generate(options.orders, options.seed, batch.start)

    with reported_run("produce-orders", owner="team:checkout") as run:
        topic = kafka_topic(servers, TOPIC, {names.get(name, name): kind for name, kind in FIELDS.items()})
        run.writes(topic)
        count = batch.send(rename(records, names), options.rate)
        run.writes(topic, rows=count)
    print(f"Sent {count:,} records to {TOPIC}.", file=sys.stderr)


def main(renamed: dict[str, str] | None = None) -> int:
    """Return the exit code. `renamed` gives fields other names, in the records and in the schema."""
    options, names = parse_options(), renamed or {}
    try:
        own_orders = read_orders(options.input, warn) if options.input else None
        if options.dry_run:
            print_values(rename(own_orders or generate(options.orders, options.seed, start=0), names))
        else:
            produce(options, own_orders, names)
    except BadInput as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KafkaError as error:
        print(f"error: Kafka failed: {error}\nSee `lab status` and `lab logs kafka`.", file=sys.stderr)
        return 3
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
