import pytest

from lab.lineage.model.types import canonical_type, same_type

SPELLINGS = {
    "string": ["STRING", "VARCHAR(2147483647)", "VARCHAR(2147483647) NOT NULL", "text"],
    "varchar(255)": ["VARCHAR(255)", "character varying(255)"],
    "decimal(10,2)": ["DECIMAL(10, 2)", "DECIMAL(10, 2) NOT NULL", "numeric(10,2)"],
    "decimal(10,0)": ["DECIMAL(10)"],
    "long": ["BIGINT", "BIGINT NOT NULL"],
    "int": ["INT", "integer", "int4"],
    "timestamp": [
        "TIMESTAMP_LTZ(6)",
        "TIMESTAMP(6) WITH LOCAL TIME ZONE",
        "timestamptz",
        "TIMESTAMP(3) *ROWTIME*",
    ],
    "binary": ["BYTES", "VARBINARY(2147483647)"],
    "array<long>": ["ARRAY<BIGINT NOT NULL>", "list<long>"],
    "map<string,decimal(10,2)>": ["MAP<VARCHAR(2147483647), DECIMAL(10, 2)>"],
    "geography": ["GEOGRAPHY"],
}


@pytest.mark.parametrize("canonical", SPELLINGS)
def test_each_spelling_and_the_result_itself_give_one_type(canonical):
    assert {canonical_type(spelling) for spelling in [canonical, *SPELLINGS[canonical]]} == {canonical}


@pytest.mark.parametrize(
    "pair", [("int", "BIGINT"), ("decimal(10,2)", "decimal(10,3)"), ("date", "timestamp"), ("string", None)]
)
def test_different_types_stay_different(pair):
    assert not same_type(*pair)
