"""What the witness makes of one job's SQL, and where it stops."""

import random

import pytest

from benchmarks.corpus import shapes
from lab.lineage.model.renames import Rename
from tests.lineage.making import dataset, event, lineage
from tests.lineage.witness.jobs import OUT, TABLES, job, sources, unknown, witnessed

HASHED = "select id, md5(email) as contact from crm.people"
EMAIL, HASH, NAME = ["people.email"], ["#people.email"], ["people.name"]


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("postgres", f"create table mart.out as {HASHED}", HASH),
        (
            "postgres",
            "create or replace view mart.out (contact, id) as select email, id from crm.people",
            EMAIL,
        ),
        ("postgres", "create materialized view mart.out as (select id, name contact from crm.people)", NAME),
        ("postgres", 'insert into "MART"."OUT" select ID, "Email" from db.crm.people', EMAIL),
        (
            "postgres",
            f"\ufeff-- note\r\nbegin;\r\ntruncate mart.out;\r\ninsert into mart.out"
            f" {HASHED};\r\ncommit; -- end",
            HASH,
        ),
        (
            "postgres",
            f"create temp table people as {HASHED}; insert into mart.out select * from people",
            HASH,
        ),
        (
            "postgres",
            f"insert into mart.out {HASHED}; update mart.out set contact = email from crm.people",
            EMAIL,
        ),
        ("postgres", "update mart.out set (id, contact) = (p.id, p.name) from crm.people p", NAME),
        (
            "postgres",
            "update mart.out o set contact = name || email from crm.people where o.id > 1",
            EMAIL + NAME,
        ),
        ("postgres", "select id, encode(digest(email, 'sha256'), 'hex') contact from crm.people", HASH),
        ("postgres", "select id, md5(email) || email contact from crm.people", EMAIL),
        ("postgres", "select id, to_jsonb(p) contact from crm.people p", [*EMAIL, "people.id", *NAME]),
        ("postgres", "select id, (select md5(email) from crm.people) contact from crm.people", HASH),
        (
            "postgres",
            "insert into mart.out select * from (select email, id from crm.people) a join"
            " (select id from crm.people) b using (id)",
            EMAIL,
        ),
        (
            "duckdb",
            "insert into mart.out (contact, id) select * from (select email, id from"
            " crm.people) a join (select id from crm.people) b using (id)",
            EMAIL,
        ),
        ("duckdb", "insert into mart.out by name select email as contact, id from crm.people", EMAIL),
        ("duckdb", "select * exclude (name) rename (email as contact) from crm.people", EMAIL),
        ("duckdb", "select id, md5(email) as h, h as contact from crm.people", HASH),
        ("duckdb", "select id, md5(email) as email, email as contact from crm.people", EMAIL),
        ("duckdb", "select id, upper(email -> 'a') as contact from crm.people", EMAIL),
        ("duckdb", "select id, [x || name for x in [email]] as contact from crm.people", EMAIL + NAME),
        (
            "duckdb",
            "with s as (select * from crm.seed) select s.id, md5(s.email) contact from s join"
            " crm.people using (id)",
            ["#seed.email"],
        ),
        ("spark", "insert overwrite lake.mart.out select id, sha2(`email`, 256) from crm.people", HASH),
        ("spark", "insert into mart.out select id, my_hash(email) from crm.people", EMAIL),
        ("spark", "insert into mart.out select id, mine.md5(email) from crm.people", EMAIL),
        (
            "spark",
            "insert into mart.out select id, v from (select id, explode(map(id, email)) as (k,"
            " v) from crm.people)",
            [*EMAIL, "people.id"],
        ),
        (
            "spark",
            "insert into mart.out select id, name from crm.people p left semi join crm.leads l"
            " on p.id = l.id",
            NAME,
        ),
        (
            "flink",
            "create view v as select * from `crm`.`people`; insert into mart.`out` select id,"
            " sha256(email) from v",
            HASH,
        ),
        (
            "flink",
            "insert into mart.`out` select count(*), max(name) from crm.people group by"
            " tumble(id, interval '1' hour)",
            NAME,
        ),
        ("", "select id, " + " || ".join(["name"] * 2000) + " contact from crm.people", NAME),
        ("", " union all ".join([HASHED] * 1100), HASH),
    ],
    ids=lambda each: str(each)[:60],
)
def test_sql_that_is_followed(dialect, sql, expected):
    found = witnessed(job(sql, dialect))
    assert (sources(found), unknown(found), found.warnings) == (expected, set(), ())


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("postgres", "select * from crm.seed"),
        ("postgres", f"{HASHED} union all select * from crm.seed"),
        ("postgres", f"{HASHED} union all select id, email from elsewhere"),
        ("postgres", "insert into mart.out select * from crm.seed"),
        ("postgres", "insert into mart.out select md5(email) from crm.people"),
        ("postgres", "select 1 id, md5(email) contact from crm.people, crm.leads"),
        ("postgres", "select 1 id, md5(mail) contact from crm.people"),
        ("postgres", "select 1 id, to_jsonb(s) contact from crm.seed s"),
        ("postgres", "select id, email_of(id) contact from crm.people"),
        ("postgres", "select id, md5(email) || $1 contact from crm.people"),
        ("postgres", "select id, contact from people_by_id(1)"),
        ("postgres", "select id, md5(email) as other from crm.people"),
        ("duckdb", "select s.*, md5(p.email) contact from crm.seed s, crm.people p"),
        ("duckdb", "select id, email contact, md5(email) contact from crm.people"),
        ("duckdb", "select id, md5(email) contact from read_csv('people.csv')"),
        ("flink", "insert into mart.`out` select id, md5(email) from people"),
        ("postgres", "select id, date_bin('1 day', now(), email) contact from crm.people"),
        ("duckdb", "select id, date_trunc(name, now()) contact from crm.people"),
        ("clickhouse", "select id, email as name, name as contact from crm.people"),
    ],
)
def test_a_column_that_is_not_followed_stays_unknown_and_unmasked(dialect, sql):
    found = witnessed(job(sql, dialect))
    assert "contact" in unknown(found)
    assert not any(each.startswith("#") for each in sources(found))


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("selec id frm", "cannot parse it as duckdb SQL"),
        ("select 'open", "cannot parse"),
        ("select id, md5(email) contact from {{ ref('people') }}", "is a template"),
        ("select id, columns('e.*') from crm.people", "at run time"),
        ("select id, #3 as contact from crm.people", "at run time"),
        ("select * like 'e%' from crm.people", "by a pattern"),
        ("select * from crm.people pivot (max(email) for id in (1))", "pivots in TABLE"),
        (f"insert into mart.out {HASHED}; call fill()", "(CALL)"),
        (f"insert into mart.out {HASHED}; copy crm.people to 'out.csv'", "(COPY)"),
        (f"insert into mart.out {HASHED}; alter table mart.out rename contact to id", "(ALTER)"),
        (f"set variable v = (select email from crm.people); insert into mart.out {HASHED}", "(SET)"),
        (f"create table leak as from crm.people; insert into mart.out {HASHED}", "not clearly one of"),
        (
            f"create temp table t as {HASHED}; insert into t select 1, 'a'; insert into mart.out from t",
            "not clearly",
        ),
        (f"{HASHED}; {HASHED}", "where a query's result goes"),
        (f"with d as (delete from crm.people returning *) {HASHED}", "DELETE where a query belongs"),
        ("select a.id, md5(b.email) contact from dev.crm.people a, prod.crm.people b", "the same dataset"),
        (HASHED + " " * 200_000, "longer than 200,000 characters"),
        ("select " + "(" * 21 + "1" + ")" * 21, "nested more than 20 deep"),
        ("select " + "not " * 5000 + "1", "was not read"),
    ],
    ids=lambda each: each[:60],
)
def test_sql_that_is_not_read_changes_nothing_and_says_why(sql, reason):
    sent = job(sql, "duckdb")
    found, reported = witnessed(sent), lineage([sent])
    assert (found.graph.jobs, found.graph.column_edges) == (reported.graph.jobs, ())
    (warning,) = found.warnings
    assert reason in warning


@pytest.mark.parametrize("wrap", ["(select {})", "cast({} as text)", "case when id > 1 then {} end", "[{}]"])
def test_the_deepest_nesting_that_is_allowed_is_followed(wrap):
    value = "email"
    for _ in range(20):
        value = wrap.format(value)
    assert sources(witnessed(job(f"select id, {value} as contact from crm.people", "duckdb"))) == EMAIL


def test_double_quotes_name_a_column_unless_the_dialect_is_known_to_be_sparks():
    sent = job('insert into mart.out select id, "email" from crm.people', "", target="s3://lake::mart.out")
    assert sources(witnessed(sent)) == EMAIL


def test_a_unit_of_time_is_not_taken_for_the_column_of_that_name():
    reads = {"crm.people": {"id": "long", "day": "date"}}
    sql = (
        "select id, extract(day from day + interval 1 day) || date_trunc('day', day) contact from crm.people"
    )
    assert unknown(witnessed(job(sql, "duckdb", reads=reads))) == set()


def test_a_name_that_fits_two_tables_is_neither():
    reads = {"crm.people": TABLES["crm.people"], "hr.people": TABLES["crm.people"]}
    found = witnessed(job("select id, md5(email) contact from people", reads=reads))
    assert (sources(found), unknown(found)) == ([], {"id", "contact"})


@pytest.mark.parametrize("sql", [HASHED, "insert into mart.out select id, md5(email) from people"])
def test_code_around_sparks_sql_may_change_its_meaning(sql):
    assert sources(witnessed(job(sql, "spark", integration="DBT"))) == HASH
    found = witnessed(job(sql, "spark", integration="SPARK"))
    assert (sources(found), unknown(found)) == ([], {"id", "contact"})


def test_an_input_that_the_sql_does_not_name_stays_unknown():
    found = witnessed(job(HASHED, reads={name: TABLES[name] for name in ("crm.people", "crm.leads")}))
    assert [(gap.source.name, gap.reason) for gap in found.index.gaps()] == [("crm.leads", "unnamed_input")]


def test_a_table_that_only_the_sql_names_starts_an_unknown_hop():
    load = event("load", outputs=["crm.seed"])
    found = witnessed(
        load, job(f"{HASHED} union all select * from crm.seed", reads={"crm.people": TABLES["crm.people"]})
    )
    assert "crm.seed" in {gap.source.name for gap in found.index.gaps()}


def test_a_seed_that_the_job_does_not_list_is_found_by_its_whole_name():
    load, reads = event("load", outputs=["crm.seed"]), {"crm.people": TABLES["crm.people"]}
    sql = f"{HASHED} union all select id, email from crm.seed"
    assert sources(witnessed(load, job(sql, reads=reads))) == [*HASH, "seed.email"]
    assert "contact" in unknown(witnessed(load, job(sql.replace("crm.seed", "seed"), reads=reads)))


def test_positions_count_only_where_the_jobs_agree_on_the_order():
    fill = job("insert into mart.out select id, email from crm.people")
    reader = event("read", inputs=[dataset("mart.out", dict(reversed(OUT.items())))], outputs=["report"])
    assert sources(witnessed(fill)) == EMAIL
    assert sources(witnessed(fill, reader)) == []


def test_struct_members_in_another_order_each_come_from_all():
    out = {"p": "struct", "p.a": "string", "p.b": "string"}
    sql = "insert into mart.out select named_struct('{}', email, '{}', name) from crm.people"
    assert sources(witnessed(job(sql.format("a", "b"), "spark", out=out)), "p.a") == EMAIL
    assert sources(witnessed(job(sql.format("b", "a"), "spark", out=out)), "p.a") == EMAIL + NAME


def test_an_output_with_no_schema_is_known_if_the_sql_names_all_of_it():
    assert unknown(witnessed(job(HASHED, out=None))) == set()
    assert None in unknown(witnessed(job("select id, lower(email) from crm.people", out=None)))


def test_a_schema_that_one_query_shows_to_be_partial_is_partial_for_the_next():
    documented = {"id": "long"}
    first = job("select id, email from crm.people", out=documented, name="z")
    second = job("select * from mart.out", reads={"mart.out": documented}, out=documented, target="mart.b")
    assert [(gap.target.name, gap.fields) for gap in witnessed(first, second).index.gaps()] == [
        ("mart.b", (None,))
    ]


def test_rename_rules_apply_to_the_sql_too():
    sent = job(
        "select id, md5(email) contact from crm.people_07", reads={"crm.people_07": TABLES["crm.people"]}
    )
    rules = [Rename(r"_\d+", "")]
    assert sources(witnessed(sent, renames=rules)) == HASH
    assert witnessed(sent).with_renames(rules).graph == witnessed(sent, renames=rules).graph


@pytest.mark.parametrize("dialect", ["duckdb", "spark", "postgres"])
def test_damaged_sql_raises_nothing(dialect):
    chance = random.Random(dialect)
    texts = [
        shape.sql.replace("shop.customers", "crm.people").replace("shop.contacts", "mart.out")
        for shape in shapes(dialect)
    ]
    words = [word for text in texts for word in text.split()]
    read = 0
    for text in texts * 3:
        parts = text.split()
        place = chance.randrange(len(parts))
        parts[place : place + chance.randrange(3)] = chance.sample(words, chance.randrange(2))
        read += not witnessed(job(" ".join(parts), dialect)).warnings
    assert 0 < read < len(texts) * 3


def test_recursion_within_recursion_is_given_up(monkeypatch):
    monkeypatch.setattr("lab.lineage.witness.queries.MOST_STEPS", 200)
    sql = HASHED
    for _ in range(8):
        sql = f"with recursive r as (select * from ({sql}) a union all select * from r) select * from r"
    (warning,) = witnessed(job(sql)).warnings
    assert "more than 200 subqueries" in warning


@pytest.mark.parametrize(("texts", "expected"), [(100, set()), (101, {"id", "contact"})])
def test_a_run_with_too_many_texts_explains_nothing(texts, expected):
    events = [job(f"{HASHED} where id = {number}", run="r", time=number) for number in range(texts)]
    assert unknown(witnessed(*events)) == expected
