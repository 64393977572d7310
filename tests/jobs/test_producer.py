"""The generator and the producer's command line. test_producer_kafka.py has the sending."""

import json
import socket
import subprocess
from collections import Counter

import orders
import pytest
from producer.generator import generate
from producer.records import milliseconds

from tests.jobs.producing import COMMAND, ROOT, environment


def kind(record):
    try:
        order = orders.parse(record.value)
    except orders.Malformed as error:
        return error.reason
    return "late" if record.timestamp_ms - milliseconds(order.bid_time) > 60_000 else "good"


def run(*arguments, **settings):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, env=environment(**settings))


def test_a_thousand_orders_have_ten_late_ones_and_ten_variously_malformed():
    kinds = Counter(map(kind, generate(1000, seed=0, start=0)))
    assert (kinds.pop("good"), kinds.pop("late"), kinds.total()) == (980, 10, 10)
    assert len(kinds) == 9


@pytest.mark.parametrize("seed", range(10))
def test_tiny_batches_are_clean_and_a_hundred_has_one_of_each(seed):
    assert set(map(kind, generate(50, seed, start=seed))) == {"good"}
    kinds = Counter(map(kind, generate(100, seed, start=seed)))
    assert (kinds["good"], kinds["late"]) == (98, 1)


def test_orders_follow_from_seed_and_start_alone():
    batch = list(generate(200, seed=7, start=0))
    assert batch[:120] == list(generate(120, seed=7, start=0))
    assert batch != list(generate(200, seed=8, start=0))
    assert not {each.key for each in batch} & {each.key for each in generate(200, seed=7, start=1)}


def test_orders_share_dates_windows_and_customers():
    good = [orders.parse(each.value) for each in generate(1000, seed=0, start=0) if kind(each) == "good"]
    assert len({each.bid_time.date() for each in good}) == 2
    assert len({(each.bid_time.timestamp() // 5, each.supplier) for each in good}) == 100
    assert len({each.customer_email for each in good}) < 400


def test_the_drills_producer_renames_a_field_and_changes_nothing_else():
    arguments = ["--dry-run", "--orders", "100"]
    command = [COMMAND[0], ROOT / "jobs" / "drills" / "renamed_producer.py", *arguments]
    renamed = subprocess.run(command, capture_output=True, text=True, env=environment()).stdout
    assert renamed == run(*arguments).stdout.replace("price", "amount")
    assert renamed.count('"amount":') == 100


def test_a_dry_run_prints_one_json_value_for_each_record():
    values = [json.loads(line) for line in run("--dry-run").stdout.splitlines()]
    assert len(values) == 1000
    assert list(values[0]) == list(orders.FIELDS)
    assert None in values
    assert "PING" in values


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--orders", "-1"], "not a whole number"),
        (["--rate", "0"], "records a second"),
        (["--rate", "nan"], "records a second"),
        (["--orders", "5", "--input", "x.csv"], "not allowed with"),
        ([], "KAFKA_BOOTSTRAP_SERVERS is not set"),
    ],
)
def test_bad_usage_exits_2(arguments, message):
    result = run(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_broker_that_is_down_exits_3():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = run(
            KAFKA_BOOTSTRAP_SERVERS=f"127.0.0.1:{closed.getsockname()[1]}",
            KAFKA_PYTHON_OPTIONS='{"bootstrap_timeout_ms": 200}',
        )
    assert result.returncode == 3
    assert result.stderr.startswith("error: Kafka failed")
