"""`lab prove` with no `prove` section, on real servers."""

import json
import shutil
import signal
from pathlib import Path

import pytest

from lab.testing import Lab
from tests.experiments.commands import await_line, running
from tests.proving.test_own_labs import COUNTS, verdicts
from tests.stack.queries import processes

pytestmark = pytest.mark.stack
HERE = Path(__file__).parent
SHOP = ("--file", HERE / "shop_lab" / "lab.yaml", "--runtime", "native")


def blamed(proof):
    return {
        (each["job"]["name"], each["from"][0]["field"], each["to"]["field"], pair["unmasked"])
        for pair in proof["pairs"]
        for each in pair["breaks"]
    }


@pytest.mark.extended
def test_seeded_sql_tables_show_an_edge_that_is_left_out_and_a_false_mask(tmp_path):
    result = Lab(tmp_path / "home").cli("prove", *SHOP, "--json", exit_code=1)
    proof = json.loads(result.stdout)
    assert blamed(proof) == {
        ("make-people", "name", "shout", False),
        ("make-people", "email", "nickname", True),
    }
    assert sorted(verdicts(proof).values()) == ["confirmed"] * 9 + ["missing"] * 3
    assert [(each["field"], each["reason"]) for each in proof["untested"]] == [("fax", "it holds no value")]
    assert "whether list-people can do without orders" in result.stderr


def test_one_question_is_answered_and_not_kept_for_the_page(tmp_path):
    own = Lab(tmp_path / "home")
    result = own.cli("prove", *SHOP, "--from-column", "customers.name", "--to", "sales", exit_code=1)
    assert (
        "job make-people leaves out the edge lab.public.customers.name -> lab.public.people.shout"
        in result.stdout
    )
    assert "0 confirmed, 0 unconfirmed, 1 missing." in result.stdout and "Run 4 of 4" in result.stderr
    assert not (own.home / "proof.json").exists()


def test_ctrl_c_leaves_no_scratch_lab(tmp_path):
    own = Lab(tmp_path / "home")
    with running(own.home, "prove", *SHOP) as command:
        await_line(command, "Run 2 of")
        command.send_signal(signal.SIGINT)
        assert "Traceback" not in command.communicate()[1]
    assert (command.returncode, processes(own), (own.home / "prove").exists()) == (130, set(), False)


@pytest.mark.extended
def test_a_produced_folder_needs_no_section(tmp_path):
    file = shutil.copytree(HERE / "sales_lab", tmp_path / "lab") / "lab.yaml"
    file.write_text(file.read_text().partition("prove:")[0])
    arguments = ("--file", file, "--runtime", "native", "--json")
    proof = json.loads(Lab(tmp_path / "home").cli("prove", *arguments, exit_code=1).stdout)
    assert blamed(proof) == {("add-up", "note", "longest_note", False)}
    assert proof["chosen"]["keys"] == {"totals": ["country"]}


@pytest.mark.extended
def test_the_edge_through_a_python_udf_is_missing_at_the_spark_job(tmp_path):
    arguments = ("--file", HERE / "udf_lab" / "lab.yaml", "--runtime", "native", "--json")
    proof = json.loads(Lab(tmp_path / "home").cli("prove", *arguments, exit_code=1).stdout)
    [(job, *edge)] = blamed(proof)
    assert (edge, "label_orders" in job) == (["name", "label", False], True)
    assert ("id", "order_id", "confirmed") in {
        (ends[0], ends[2], each) for ends, each in verdicts(proof).items()
    }


@pytest.mark.extended
def test_the_demo_needs_no_section(tmp_path):
    own, file = Lab(tmp_path / "home"), tmp_path / "demo" / "lab.yaml"
    own.cli("init", file.parent)
    file.write_text(file.read_text().partition("\nprove:")[0])
    proof = json.loads(own.cli("prove", "--file", file, "--runtime", "native", "--json").stdout)
    unproven = {ends for ends, verdict in verdicts(proof).items() if verdict != "confirmed" and ends[2]}
    assert unproven == set(COUNTS)
    # Valid changes give no record another reason to be rejected.
    assert [(each["name"], each["field"]) for each in proof["untested"]] == [("orders-rejected", "reason")]


@pytest.mark.extended
def test_a_column_is_followed_through_the_cdc_lab_to_a_filter_of_dbt(tmp_path):
    """One column, since all nine would take several minutes."""
    own = Lab(tmp_path / "home")
    own.cli("init", tmp_path / "cdc", "--template", "cdc")
    question = ("--from-column", "orders.status", "--runtime", "native", "--json")
    proof = json.loads(own.cli("prove", "--file", tmp_path / "cdc" / "lab.yaml", *question).stdout)
    confirmed = {ends[1:] for ends, verdict in verdicts(proof).items() if verdict == "confirmed"}
    assert confirmed >= {("lab.reporting.sales", "status"), ("lab.marts.open_orders", None)}


BOUNDED = """
CREATE TEMPORARY TABLE people (name STRING) WITH (
  'connector' = 'kafka', 'topic' = 'people',
  'properties.bootstrap.servers' = '${env:KAFKA_BOOTSTRAP_SERVERS}',
  'properties.group.id' = 'shout', 'scan.startup.mode' = 'earliest-offset',
  'scan.bounded.mode' = 'latest-offset',
  'format' = 'avro-confluent', 'avro-confluent.url' = '${env:SCHEMA_REGISTRY_URL}'
);
INSERT INTO lake.shop.loud SELECT UPPER(name) FROM people;
"""


@pytest.mark.extended
def test_a_batch_reads_an_avro_topic_and_never_uses_its_consumer_group(tmp_path):
    (tmp_path / "shout.sql").write_text(BOUNDED)
    (tmp_path / "people.csv").write_text("name\nada\nbo\ncyrus\n")
    columns = {"columns": {"name": "string"}}
    datasets = {
        "people": {"topic": "people", "format": "avro", "seed": "people.csv"} | columns,
        "loud": {"table": "shop.loud"} | columns,
    }
    pipelines = {"shout": {"engine": "flink-sql", "file": "shout.sql"}}
    (tmp_path / "lab.yaml").write_text(
        json.dumps({"version": 1, "datasets": datasets, "pipelines": pipelines})
    )
    arguments = ("--file", tmp_path / "lab.yaml", "--runtime", "native", "--json")
    proof = json.loads(Lab(tmp_path / "home").cli("prove", *arguments).stdout)
    assert verdicts(proof) == {("name", "shop/loud", "name"): "confirmed"}
