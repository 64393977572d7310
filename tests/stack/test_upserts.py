"""The lab reads what real Flink has upserted, and real Spark has deleted from, as Spark does."""

import json
import random
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pytest
from kafka import KafkaProducer

from lab.testing import Lab

FILE = Path(__file__).parent / "upsert_lab/lab.yaml"


def send_changes(lab, pay, chance):
    """Send random changes, and apply them to `pay`, which is by key."""
    with closing(KafkaProducer(bootstrap_servers=lab.env()["KAFKA_BOOTSTRAP_SERVERS"])) as producer:
        for _ in range(60):
            key = chance.randrange(3, 20), chance.choice(["Oslo", "São Paulo"])
            row = {"id": key[0], "site": key[1], "pay": chance.randrange(1000)}
            if key not in pay:
                change, pay[key] = {"op": "c", "after": row}, row["pay"]
            elif chance.random() < 0.4:
                change = {"op": "d", "before": row}
                del pay[key]
            else:
                change, pay[key] = {"op": "u", "before": row, "after": row}, row["pay"]
            producer.send("staff.changes", json.dumps(change).encode(), partition=0)


def delete_files(lab, table):
    """Return the kinds and formats of the table's delete files."""
    from pyiceberg.catalog.rest import RestCatalog

    variables = lab.env()
    store = {
        "s3.endpoint": variables["AWS_ENDPOINT_URL"],
        "s3.access-key-id": variables["AWS_ACCESS_KEY_ID"],
        "s3.secret-access-key": variables["AWS_SECRET_ACCESS_KEY"],
        "s3.region": variables["AWS_REGION"],
    }
    loaded = RestCatalog("lake", uri=variables["ICEBERG_REST_URI"], **store).load_table(table)
    manifests = loaded.current_snapshot().manifests(loaded.io)
    files = [entry.data_file for each in manifests for entry in each.fetch_manifest_entry(loaded.io)]
    return {(each.content.name, each.file_format.name) for each in files if each.content}


@pytest.mark.stack
@pytest.mark.extended
def test_upserts_and_deletes_are_read_as_spark_reads_them(tmp_path):
    pay = {(1, "Oslo"): 10, (3, "São Paulo"): 30, (4, "São Paulo"): 40, (5, "Oslo"): Decimal("55.50")}

    def assert_exact():
        rows = lab.data.query("from staff order by id, site")
        assert [((row["id"], row["site"]), row["pay"]) for row in rows] == sorted(pay.items())
        assert rows == lab.data.query("from copied order by id, site")
        assert sorted(lab.data.rows("staff"), key=lambda row: (row["id"], row["site"])) == rows
        assert (rows[0]["address"], rows[0]["tags"]) == ({"city": "Oslo"}, ["a"])

    with Lab(tmp_path, file=FILE, runtime="native", lineage="journal") as lab:
        lab.up()
        assert_exact()
        send_changes(lab, pay, random.Random(1))
        lab.up()
        assert_exact()
        assert ("EQUALITY_DELETES", "PARQUET") in delete_files(lab, "hr.staff")
        assert lab.data.query("select count(*) as n from changes") == [{"n": 63}]

        for name, form in (("by_position", "PARQUET"), ("by_vector", "PUFFIN")):
            assert delete_files(lab, f"hr.{name}") == {("POSITION_DELETES", form)}
            assert sorted(row["id"] for row in lab.data.rows(name)) == [1, 2, 5, 7, 8]
