import io

import pyarrow as pa
import pytest
from pyarrow import parquet
from pyiceberg.schema import Schema

from lab.components.iceberg.reading import _stream


def schema_of(name, number):
    return Schema.model_validate(
        {"fields": [{"id": number, "name": name, "type": "string", "required": False}]}
    )


def file_of(arrow_schema):
    file = io.BytesIO()
    parquet.write_table(pa.table({"email": ["a"] * 2500}, arrow_schema), file)
    return file


def test_a_file_with_the_tables_schema_is_streamed():
    schema = schema_of("email", 1)
    assert [batch.num_rows for batch in _stream(file_of(schema.as_arrow()), schema)] == [2000, 500]


@pytest.mark.parametrize(
    ("written", "now"),
    [
        (schema_of("email", 1).as_arrow(), schema_of("renamed", 1)),
        (schema_of("email", 1).as_arrow(), schema_of("email", 2)),
        (None, schema_of("email", 1)),
    ],
)
def test_any_other_file_is_left_to_pyiceberg(written, now):
    assert _stream(file_of(written), now) is None
