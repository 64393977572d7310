"""`lab prove` on real servers: small labs of someone's own, and the demo."""

import json
import shutil
from pathlib import Path

import httpx
import pytest

from lab.testing import Lab
from tests.experiments.commands import await_line, running
from tests.report.test_page import model_in
from tests.stack.queries import processes, status

pytestmark = pytest.mark.stack

TOPIC_LAB = """
version: 1
services: {kafka: {url: "${env:NOT_SET}"}}
datasets: {clicks: {topic: clicks}, pages: {topic: pages}}
pipelines: {count: {engine: command, run: [python, count.py]}}
prove:
  input: clicks
  sample: clicks.jsonl
  changes: {page: {append: /}, user: {values: [ann]}}
  keys: {pages: [page]}
  last_counts: [pages]
"""
COUNT = """
import json, os, random
from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from lineage_emitters.batch import reported_run
from lineage_emitters.datasets import Output, Use, kafka_topic

servers = os.environ["KAFKA_BOOTSTRAP_SERVERS"]
consumer, producer = KafkaConsumer(bootstrap_servers=servers), KafkaProducer(bootstrap_servers=servers)
consumer.assign([TopicPartition("clicks", 0)])
consumer.seek_to_beginning()
clicks, users = [json.loads(next(consumer).value) for _ in range(4)], {}
random.shuffle(clicks)
for click in clicks:
    users.setdefault(click["page"], set()).add(click["user"])
    row = {"page": click["page"], "users": len(users[click["page"]])}
    producer.send("pages", json.dumps(row).encode(), key=row["page"].encode()).get(30)
source = kafka_topic(servers, "clicks", {"page": "string", "user": "string"})
columns = {"page": source.used(Use.IDENTITY, "page"), "users": source.used(Use.COUNT, "user")}
with reported_run("count") as run:
    run.reads(source)
    run.writes(Output(kafka_topic(servers, "pages", {"page": "string", "users": "long"}), columns=columns))
"""


def verdicts(proof):
    return {
        (pair["from"]["field"], pair["to"]["name"], pair["to"]["field"]): pair["verdict"]
        for pair in proof["pairs"]
    }


@pytest.fixture
def sales(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("sales_lab"), tmp_path / "my lab")
    with Lab(tmp_path / "a home", file=folder / "lab.yaml", runtime="native", lineage="journal") as own:
        own.up()
        yield own


def test_mistakes_are_found_and_shown_and_the_running_lab_is_left_alone(sales, tmp_path):
    before = (list(sales.data.lines("totals")), sales.events(), status(sales), processes(sales))
    proof = json.loads(sales.cli("prove", "--json", exit_code=1).stdout)
    assert verdicts(proof) == {
        ("amount", "totals", "total"): "confirmed",
        ("buyer.country", "totals", "country"): "confirmed",
        ("buyer.country", "totals", None): "confirmed",
        ("status", "totals", None): "confirmed",
        ("note", "totals", "total"): "unconfirmed",
        ("note", "totals", "longest_note"): "missing",
    }
    assert [each["field"] for each in proof["varies"] + proof["untested"]] == ["batch", "till"]
    assert (proof["version"], proof["ok"], proof["lineage"]) == (1, False, "journal")
    assert before == (list(sales.data.lines("totals")), sales.events(), status(sales), processes(sales))
    assert not (sales.home / "prove").exists()

    def pages():
        live = httpx.get(sales.env()["OPENLINEAGE_URL"], trust_env=False).text
        return [model_in(live), model_in(sales.cli("graph", "--format", "html").stdout)]

    assert [(len(model["proof"]), model["notices"]) for model in pages()] == [(6, [])] * 2
    job = tmp_path / "my lab" / "add_up.py"
    job.write_text(job.read_text().replace('"amount", "note"),', '"amount"),'))
    sales.up()
    assert all("other column lineage" in model["notices"][0] for model in pages())


def test_down_ends_the_scratch_lab_of_a_command_that_was_killed(sales):
    with running(sales.home, "prove") as command:
        await_line(command, "Run 1 of 6")
    sales.down()
    assert processes(sales) == set()
    assert not (sales.home / "prove").exists()


def test_down_leaves_a_proof_that_is_under_way_to_end(sales):
    with running(sales.home, "prove") as command:
        await_line(command, "Run 1 of 6")
        sales.down()
        assert "1 missing" in command.communicate()[0]
    assert processes(sales) == set()


def test_a_key_that_no_row_has_is_named_with_its_line(sales, tmp_path):
    file = tmp_path / "my lab" / "lab.yaml"
    file.write_text(file.read_text().replace("[country]", "[contry]"))
    said = sales.cli("prove", exit_code=2).stderr
    assert "line 18" in said and "Did you mean 'country'?" in said
    assert not (sales.home / "prove").exists()


def test_a_topic_is_fed_from_a_sample_in_place_of_the_outside_one_with_no_lab_up(tmp_path):
    (tmp_path / "lab.yaml").write_text(TOPIC_LAB)
    (tmp_path / "count.py").write_text(COUNT)
    clicks = [{"page": page, "user": user} for page, user in ("ab", "ab", "ac", "bb")]
    (tmp_path / "clicks.jsonl").write_text("\r\n".join(map(json.dumps, clicks)), "utf-16")
    own = Lab(tmp_path / "home")
    text = own.cli("prove", "--file", tmp_path / "lab.yaml", "--runtime", "native").stdout
    assert [line.split() for line in text.splitlines()[1:4]] == [
        ["from", "clicks", "page", "user"],
        ["pages.page", "✓", "·"],
        ["pages.users", "·", "✓"],
    ]
    assert "Nothing is missing: 2 confirmed, 0 unconfirmed, 0 missing." in text
    assert "Varies" not in text and processes(own) == set()


def prove_demo(tmp_path, old="", new="", exit_code=0):
    own = Lab(tmp_path / "home")
    own.cli("init", tmp_path / "demo")
    job = tmp_path / "demo" / "supplier_stats_lineage.py"
    assert old in job.read_text()
    job.write_text(job.read_text().replace(old, new))
    arguments = ("--file", tmp_path / "demo" / "lab.yaml", "--runtime", "native", "--json")
    proof = json.loads(own.cli("prove", *arguments, exit_code=exit_code).stdout)
    assert proof["varies"] == proof["untested"] == []
    return {ends: verdict for ends, verdict in verdicts(proof).items() if verdict != "confirmed" and ends[2]}


COUNTS = {
    ("order_id", name, "order_count"): "unconfirmed" for name in ("supplier-stats", "shop/supplier_summary")
}
TOTAL = '"total_price": orders.used(Use.AGGREGATION, "price"),'


@pytest.mark.extended
def test_the_demo_confirms_every_direct_edge_but_the_counts(tmp_path):
    assert prove_demo(tmp_path) == COUNTS


@pytest.mark.extended
def test_an_edge_taken_from_the_declaration_is_missing_and_a_false_one_unconfirmed(tmp_path):
    assert prove_demo(tmp_path, TOTAL, TOTAL.replace('"price"', '"item"'), exit_code=1) == COUNTS | {
        ("price", "supplier-stats", "total_price"): "missing",
        ("item", "supplier-stats", "total_price"): "unconfirmed",
    }
