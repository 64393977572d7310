"""Verification fails when it should. Whatever is changed in the shared lab is put back."""

import contextlib
import io
import json
import re
from decimal import Decimal

import botocore.session
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from botocore.config import Config
from pyiceberg.catalog.rest import RestCatalog

from lab.resources import JOBS
from tests.stack.queries import failures

WRONG_PRICE = "98765.43"


def test_an_edge_added_to_the_contract_and_one_removed(lab, tmp_path):
    contract = yaml.safe_load((JOBS / "lineage.yaml").read_text())
    contract["jobs"]["ingest-orders"]["inputs"].append("archive")
    contract["jobs"]["supplier-stats"]["outputs"].remove("rejected")
    path = tmp_path / "lineage.yaml"
    path.write_text(yaml.safe_dump(contract))
    result = lab.cli("verify", "--contract", path, "--json", exit_code=1)
    checks = json.loads(result.stdout)["checks"]
    assert {each["name"]: each["detail"] for each in checks if each["status"] == "failed"} == {
        "lineage.job.ingest-orders": "missing input: archive",
        "lineage.job.supplier-stats": "extra output: rejected",
    }


@pytest.fixture
def variables(lab):
    return lab.env()


@pytest.fixture
def s3(variables):
    return botocore.session.Session().create_client(
        "s3",
        endpoint_url=variables["AWS_ENDPOINT_URL"],
        region_name=variables["AWS_REGION"],
        aws_access_key_id=variables["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=variables["AWS_SECRET_ACCESS_KEY"],
        config=Config(proxies={}, request_checksum_calculation="when_required"),
    )


@contextlib.contextmanager
def rewritten(s3, url, change):
    bucket, _, key = url.removeprefix("s3://").partition("/")
    original = s3.get_object(Bucket=bucket, Key=key)["Body"].read()
    s3.put_object(Bucket=bucket, Key=key, Body=change(original))
    try:
        yield
    finally:
        s3.put_object(Bucket=bucket, Key=key, Body=original)


def in_json(field):
    pattern = rb'("%b": ?)[0-9][0-9.Ee+]*' % field.encode()
    return lambda text: re.sub(pattern, rb"\g<1>" + WRONG_PRICE.encode(), text, count=1)


def in_parquet(column):
    def change(content):
        table = pq.read_table(io.BytesIO(content))
        field = table.schema.field(column)
        values = pa.array([Decimal(WRONG_PRICE), *table[column].to_pylist()[1:]], field.type)
        stream = io.BytesIO()
        pq.write_table(table.set_column(table.column_names.index(column), field, values), stream)
        return stream.getvalue()

    return change


def data_file(variables, table):
    settings = {
        "uri": variables["ICEBERG_REST_URI"],
        "s3.endpoint": variables["AWS_ENDPOINT_URL"],
        "s3.access-key-id": variables["AWS_ACCESS_KEY_ID"],
        "s3.secret-access-key": variables["AWS_SECRET_ACCESS_KEY"],
        "s3.region": variables["AWS_REGION"],
    }
    tasks = RestCatalog("lake", **settings).load_table(table).scan().plan_files()
    return next(iter(tasks)).file.file_path


def test_one_price_changed_in_each_store(lab, variables, s3, send):
    """The files are changed in place, since a commit would race with the Flink job's own."""
    window = list(lab.data.records("stats"))[-1]
    archived = max(s3.list_objects_v2(Bucket="landing")["Contents"], key=lambda each: each["Size"])["Key"]
    with contextlib.ExitStack() as undo:
        for url, change in (
            (f"s3://landing/{archived}", in_json("price")),
            (data_file(variables, "shop.orders"), in_parquet("price")),
            (data_file(variables, "shop.supplier_summary"), in_parquet("revenue")),
        ):
            undo.enter_context(rewritten(s3, url, change))
        place = {"key": window.key, "partition": window.partition}
        undo.callback(send, "supplier-stats", value=window.value, **place)
        send("supplier-stats", value=in_json("total_price")(window.value), **place)
        failed = failures(lab.verify())
    assert failed.keys() == {"data.archive", "data.lake", "data.stats", "data.summary"}
    assert [name for name, detail in failed.items() if WRONG_PRICE not in detail] == []
    lab.assert_verified()
