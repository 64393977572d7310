"""Parses the producer's options, and turns its errors into exit codes."""

import argparse
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kafka.errors import KafkaError
from lineage_seeds import SeedError

from producer.records import BadInput

MAX_ORDERS = 1_000_000_000


class Options(argparse.Namespace):
    orders: int
    seed: int
    input: Path | None
    rate: float | None
    dry_run: bool


def _count(text: str) -> int:
    if not (text.isdecimal() and len(text) < 20 and int(text) <= MAX_ORDERS):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to {MAX_ORDERS:,}")
    return int(text)


def _rate(text: str) -> float:
    try:
        rate = float(text)
    except ValueError:
        rate = math.nan
    if not rate >= 0.001:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of records a second, 0.001 or more")
    return rate


def parse_options() -> Options:
    parser = argparse.ArgumentParser(description="Send orders to the topic `orders`.", allow_abbrev=False)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--orders", type=_count, default=1000, metavar="N", help="how many to generate")
    source.add_argument("--input", type=Path, metavar="FILE", help="your own: CSV, TSV, JSON or JSON Lines")
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="the generator's seed")
    parser.add_argument("--rate", type=_rate, metavar="N", help="at most so many records a second")
    parser.add_argument("--dry-run", action="store_true", help="print the values as JSON Lines, send nothing")
    return parser.parse_args(namespace=Options())


@contextmanager
def plain_errors() -> Iterator[None]:
    """End with a message and an exit code, and no traceback, where the fault is not the program's."""
    try:
        yield
    except (BadInput, SeedError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KafkaError as error:
        print(f"error: Kafka failed: {error}\nSee `lab status` and `lab logs kafka`.", file=sys.stderr)
        sys.exit(3)
    except KeyboardInterrupt:
        sys.exit(130)
