"""A file of Flink SQL is cut into statements, whatever its comments and texts hold."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lineage_emitters._sql.errors import describe
from lineage_emitters._sql.script import read_script
from lineage_emitters._sql.statements import ScriptError, split_statements

seeded = settings(derandomize=True, max_examples=200, deadline=None)
AWKWARD = st.lists(st.sampled_from([*";'`\"\\\n -/*+$é", "--", "//", "/*", "*/", "END", "''"])).map("".join)


def quoted(text, quote):
    return quote + text.replace(quote, quote * 2) + quote


COMMENTS = st.one_of(
    st.tuples(st.sampled_from(["--", "//"]), AWKWARD).map(lambda p: p[0] + p[1].replace("\n", "") + "\n"),
    AWKWARD.map(lambda text: f"/* {text.replace('*/', '* /')} */"),
)
GAPS = st.lists(st.one_of(st.sampled_from([" ", "\n", "\t"]), COMMENTS), max_size=3).map(" ".join)
WORDS = st.one_of(
    st.sampled_from(["SELECT", "a.b", "1-2", "x/y", "(", ")", "END", "/*+ OPTIONS('a;' = 'b') */"]),
    AWKWARD.map(lambda text: quoted(text, "'")),
    AWKWARD.map(lambda text: quoted(text.replace("\n", ""), "`")),
    AWKWARD.map(lambda text: "e'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"),
)
STATEMENTS = st.tuples(WORDS, st.lists(st.tuples(GAPS, WORDS), max_size=4)).map(
    lambda parts: parts[0] + "".join(f" {gap} {word}" for gap, word in parts[1])
)


@seeded
@given(st.lists(st.tuples(GAPS, STATEMENTS, GAPS), max_size=4), st.booleans())
def test_statements_come_back_whole_and_at_their_places(parts, last_semicolon):
    text, expected = "", []
    for before, statement, after in parts:
        text += before
        expected.append("\n" * text.count("\n") + " " * len(text.rpartition("\n")[2]) + statement)
        text += f"{statement} {after};"
    found = split_statements(text if last_semicolon else text.removesuffix(";"))
    assert [each.for_flink({}) for each in found] == expected


@seeded
@given(st.one_of(AWKWARD, st.text(), st.just("${env:B}")), st.sampled_from("'`"))
def test_a_variables_value_stays_one_text(value, quote):
    value = value.replace("\n", "") if quote == "`" else value
    [statement] = split_statements(f"SELECT {quote}<${{env:A}}>{quote} x")
    [filled] = split_statements(statement.for_flink({"A": value}))
    assert [each.text for each in filled.code] == ["SELECT", quoted(f"<{value}>", quote), "x"]


@seeded
@given(
    st.lists(
        st.sampled_from(
            [
                *";'`()=\n",
                "/*",
                "*/",
                "--",
                "${env:A}",
                "'a'",
                "SET ",
                "RESET ",
                "INSERT ",
                "END ",
                "BEGIN ",
                "EXECUTE ",
                "STATEMENT ",
                "EXECUTE STATEMENT SET BEGIN ",
                "CREATE ",
                "VIEW ",
                "TABLE ",
                "AS ",
            ]
        )
    ).map("".join)
)
def test_any_text_is_a_script_or_a_mistake_with_a_line(text):
    with contextlib.suppress(ScriptError):
        assert read_script(text).query
        return
    with pytest.raises(ScriptError) as raised:
        read_script(text)
    assert 1 <= raised.value.line <= text.count("\n") + 1


@pytest.mark.parametrize(
    "job",
    [
        "EXECUTE STATEMENT SET BEGIN INSERT INTO a SELECT CASE WHEN x THEN 1 END; insert into b x; END;",
        "begin statement set;\nINSERT INTO a SELECT 1;;\nINSERT INTO b SELECT 2;\nend",
    ],
)
def test_both_spellings_of_a_statement_set(job):
    script = read_script(f"USE CATALOG lake; {job}")
    assert [each.heading.lower().split()[:3] for each in script.inserts] == [
        ["insert", "into", "a"],
        ["insert", "into", "b"],
    ]


def test_settings_are_read_quoted_or_bare():
    text = "SET 'a' = 'it''s; ${env:A}'; set b.c=1 -- one\n; SET 'e'=''; RESET 'a'; EXECUTE INSERT INTO t x"
    found = [(each.key, each.filled({"A": "o'k"})) for each in read_script(text).settings]
    assert found == [("a", "it's; o'k"), ("b.c", "1"), ("e", ""), ("a", None)]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("\nINSERT INTO t VALUES ('a);", 2, "text in quotes that begins here has no end"),
        ("USE `a\n`;", 1, "name in backticks"),
        ("USE a;\n\n/* b", 3, "comment that begins here"),
        ("INSERT INTO t\nVALUES (${env:N})", 2, "not in plain quotes"),
        ("INSERT INTO t VALUES (e'${env:N}')", 1, "not in plain quotes"),
        ("-- nothing\n", 1, "ends without an INSERT"),
        ("USE a;\nSELECT 1;", 2, "`SELECT 1` neither prepares a job nor is one"),
        ("INSRT INTO t VALUES (1)", 1, "`INSRT INTO t` neither"),
        ("CREATE TABLE t WITH ('a' = 'b') AS SELECT 1", 1, "whose plan cannot be read"),
        ("CREATE VIEW v AS SELECT 1\nINSERT INTO t TABLE v", 1, "runs on into an INSERT"),
        ("INSERT INTO t VALUES (1);\nINSERT INTO u VALUES (1);", 2, "follows the job of line 1"),
        ("BEGIN STATEMENT SET;\nINSERT INTO t VALUES (1);", 1, "has no END"),
        ("EXECUTE STATEMENT SET BEGIN END;", 1, "has no INSERT"),
        ("BEGIN STATEMENT SET;\nUSE a;\nEND;", 2, "holds only INSERTs"),
        ("SET 'a';", 1, "this SET cannot be read"),
    ],
)
def test_mistakes_name_their_line(text, line, cause):
    with pytest.raises(ScriptError, match=cause) as raised:
        read_script(text)
    assert raised.value.line == line


def test_the_query_for_lineage_has_no_place_for_a_password():
    script = read_script(
        """CREATE TABLE t (a INT, b AS a) WITH ('password' = 'hunter2', 'user' = '${env:USER}');
SET 'key' = 'hunter2'; -- '${env:UNUSED}'
CREATE TEMPORARY VIEW v AS
  -- hunter2
  SELECT a FROM t /*+ OPTIONS('password' = 'hunter2') */;
INSERT INTO u SELECT MD5('${env:SALT}' || a) FROM v"""
    )
    assert script.query == (
        "CREATE TEMPORARY VIEW v AS\n  SELECT a FROM t;\nINSERT INTO u SELECT MD5('${env:SALT}' || a) FROM v"
    )
    assert script.variables == {"USER": 1, "SALT": 6}


def test_an_error_names_the_line_and_neither_options_nor_values():
    [statement] = split_statements("\nINSERT INTO t\nSELECT '${env:KEY}', 'hunter2'")
    trace = (
        "An error occurred while calling o9.addInsertSql.\n"
        ": org.apache.flink.ValidationException: No source.\n\nTable options are:\n\n'a'='hunter2'\n"
        "\tat org.apache.flink.A.b(A.java:1)\n"
        "Caused by: java.lang.IllegalArgumentException: At line 3, column 8: 'it''s secret' is not 3 or 31\n"
        "\tat org.apache.flink.A.c(A.java:2)\n"
    )
    assert describe("job.sql", statement, trace, {"KEY": "it's secret", "N": "3"}).splitlines() == [
        "job.sql, line 3, in `INSERT INTO t`:",
        "No source.",
        "At line 3, column 8: '${env:KEY}' is not ${env:N} or 31",
    ]


def test_a_checkpoint_that_no_longer_fits_is_blamed_on_the_edit_and_not_on_a_statement():
    [statement] = split_statements("INSERT INTO t VALUES (1)")
    trace = "Caused by: java.lang.IllegalStateException: Cannot map checkpoint/savepoint state for operator 7"
    cause, remedy = describe("job.sql", statement, trace, {}).splitlines()
    assert cause.startswith("job.sql now compiles to other operators")
    assert "`lab reset`" in remedy
