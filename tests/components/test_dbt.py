"""The `dbt` engine's keys, results and mending of events, without dbt."""

import pytest
from lineage_emitters._dbt.artifacts import Artifacts, errors, mend
from lineage_emitters._dbt.columns import credible_columns

from lab.components.dbt.results import Outcome, Results, read_results, results_file
from lab.core.errors import InputError
from lab.core.files import write_atomically
from lab.lifecycle.session import load_lab
from lab.runs.code import NamedFiles
from tests.components.test_declarations import stack_for

KNOWN = {"lab.s.out": {"x", "y"}, "lab.s.a": {"id"}, "lab.s.b": {"email"}}


def dbt_lab(tmp_path, settings="name: marts", project="marts", **keys):
    write_atomically(tmp_path / project / "dbt_project.yml", settings)
    return stack_for(tmp_path, {"pipelines": {"marts": {"engine": "dbt", "project": project, **keys}}})


def test_a_dbt_lab_has_the_database_and_no_jvm(tmp_path):
    stack = dbt_lab(tmp_path)
    assert list(stack.services) == ["database", "journal"]
    assert stack.artifacts == {"dbt", "journal", "postgres", "python"}
    assert not {"dbt", "postgres", "postgres-jdbc"} & stack_for(tmp_path).artifacts


@pytest.mark.parametrize("settings", ["name: [", "- name", ""])
def test_a_broken_project_file_is_named(tmp_path, settings):
    with pytest.raises(InputError, match=r"marts/dbt_project\.yml is no valid YAML"):
        dbt_lab(tmp_path, settings)


def test_the_options_that_the_lab_sets_are_refused(tmp_path):
    with pytest.raises(InputError, match="the lab sets --target itself"):
        dbt_lab(tmp_path, args=["--select", "a", "--target=production"])


@pytest.mark.parametrize("project", ["marts", ".", ".."])
def test_its_code_is_what_dbt_reads_wherever_the_project_lies(tmp_path, project):
    folder = tmp_path / "lab"
    dbt_lab(folder, "\ufeffname: marts\r\nmodel-paths: [my sql]\r\n", project)
    lab = load_lab(folder / "lab.yaml")

    def changes_with(file):
        before = NamedFiles(lab, folder / ".lab", lab.file.pipelines["marts"]).digests()
        write_atomically(folder / project / file, "new")
        return NamedFiles(lab, folder / ".lab", lab.file.pipelines["marts"]).digests() != before

    code = ["my sql/a.sql", "my sql/logs/b.sql", "seeds/c.csv", "macros/d.sql", "dbt_packages/e/models/f.sql"]
    code += [".dbtignore", "seeds/target/g.csv", "seeds/h/logs/i j.csv"]
    assert list(filter(changes_with, [*code, "target/a.sql", "logs/dbt.log", "job.py"])) == code


def test_only_a_test_that_ran_and_found_nothing_has_passed():
    ends = ("pass", "warn", "skipped", "fail", "error", "something new")
    outcomes = [
        Outcome(f"id{number}", "twin" if number < 2 else end, end, "") for number, end in enumerate(ends)
    ]
    assert [(each.name, each.status) for each in Results(1, "", "", tuple(outcomes), {}).checks("p")] == [
        ("test.p.id0", "passed"),
        ("test.p.id1", "skipped"),
        ("test.p.skipped", "skipped"),
        *((f"test.p.{end}", "failed") for end in ends[3:]),
    ]


def test_results_count_only_if_they_are_whole_and_of_this_run(tmp_path):
    whole = '{"version": 1, "run": "a", "error": "", "tests": [], "sources": {}}'
    for text, run, counts in (
        (whole, "a", True),
        (whole, "b", False),
        (whole[:-1], "a", False),
        ("", "a", False),
    ):
        write_atomically(results_file(tmp_path, "p"), text)
        assert bool(read_results(tmp_path, "p", run)) == counts


@pytest.mark.parametrize(
    ("sql", "edges", "credible"),
    [
        ("select a.id as x, count(*) from a", {"X": [("lab.s.a", "ID")]}, ["X"]),
        (
            "select id as x, email as y from a, b",
            {"x": [("lab.s.a", "id")], "y": [("lab.s.a", "email")]},
            ["x"],
        ),
        ("select id as x from a union select * from b", {"x": [("lab.s.a", "id")]}, []),
        (
            "select id || (select email from b) as x",
            {"x": [("lab.s.a", "id")], "_0": [("lab.s.b", "email")]},
            [],
        ),
        ("with c as (select * from a) select id as x from c", {"x": [("c", "id")]}, []),
        ("select q.id as x from (select * from a) q", {"x": [("q", "id")]}, []),
        ("select id as x, n as y from c, s.d", {"x": [("c", "id")], "y": [("lab.s.d", "n")]}, ["x", "y"]),
        ("select id as x from (select *, 1 as n from a) q", {"x": []}, []),
    ],
)
def test_an_edge_that_the_schemas_contradict_is_left_out(sql, edges, credible):
    assert credible_columns(sql, "lab.s.out", edges, KNOWN) == credible


@pytest.mark.parametrize(
    ("union", "is_credible"),
    [
        ("select x, y from a union all select b.x, lower(z, 1) as y from b", True),
        ("select x, y from a union select 'no, union', z y from b -- union select y, x", True),
        ('(select cast(i as int) as "x", y from a) union all (select distinct x, null from b)', True),
        ("select x, y from a except select y, x from b", True),
        ("select x, y from a union all select y, x from b", False),
        ("select x, y from a union select x, y from b union select x, z from c", False),
        ("(select x, y from a) intersect (select y, x from b)", False),
        ("select x, y from a union select x::text, y from b", False),
        ("select x, y from a union select z + x, y from b", False),
        ('select x, y from a union select z as "X", y from b', False),
        ("select i is distinct from j as x, y, z from a union select x, z, y from b", False),
    ],
)
def test_a_union_has_edges_only_if_its_branches_name_their_columns_alike(union, is_credible):
    sql, edges = f"with u as ({union}\n) select x from u", {"x": [("lab.s.a", "id")]}
    assert credible_columns(sql, "lab.s.out", edges, KNOWN) == ["x"] * is_credible


def node(kind, name, materialized="table", **keys):
    config = {"materialized": materialized}
    return {"resource_type": kind, "name": name, "alias": name, "config": config, "package_name": "p", **keys}


def test_a_model_reads_tables_and_a_test_is_about_its_own():
    nodes = {
        "snapshot.p.old": node("snapshot", "old"),
        "model.p.inner": node("model", "inner", "ephemeral"),
        "model.p.outer": node("model", "outer"),
        "test.p.related": node("test", "related", attached_node="model.p.outer"),
    }
    parents = {"snapshot.p.old": [], "model.p.inner": ["snapshot.p.old", "source.p.s.t"]}
    parents |= {"model.p.outer": ["model.p.inner"], "test.p.related": ["model.p.outer", "source.p.s.t"]}
    manifest = {
        "nodes": nodes,
        "sources": {"source.p.s.t": {"name": "t", "identifier": "real"}},
        "parent_map": parents,
    }
    results = {"results": [{"status": "skipped"}, {"status": "partial success"}]}
    mend(Artifacts(manifest, results, {"nodes": {}, "sources": {}}))
    assert [manifest["sources"][each]["name"] for each in manifest["parent_map"]["model.p.outer"]] == [
        "old",
        "real",
    ]
    assert manifest["parent_map"]["test.p.related"][-1] == "model.p.outer"
    assert results == {"results": [{"status": "error"}]}


def test_an_error_names_the_users_file_and_not_the_compiled_one():
    nodes = {"model.p.a": node("model", "a", original_file_path="models/a.sql")}
    message = "Database Error in model a (models/a.sql)\n  syntax error\n  compiled code at /tmp/target/a.sql"
    results = {"results": [{"unique_id": "model.p.a", "status": "error", "message": message}]}
    manifest = {"nodes": nodes, "unit_tests": {}, "metadata": {"project_name": "p"}}
    assert errors(manifest, results, "./marts") == ["marts/models/a.sql: the model a failed: syntax error"]
