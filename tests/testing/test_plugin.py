"""The plugin as another project's tests meet it, and the assertions on the journal alone."""

import subprocess
import sys
import textwrap

import pytest
from lineage_emitters.batch import reported_run
from lineage_emitters.datasets import Dataset, Output, Use

from lab.core.errors import InputError
from lab.journal.client import JournalClient

PEOPLE = Dataset("postgres://db:5432", "crm.people", {"name": "string", "email": "string"})
CONTACTS = Dataset(
    "s3://lake", "out/contacts", {"name": "string", "contact": "string"}, (("hive://meta", "crm.contacts"),)
)
CONTRACT = """
version: 1
datasets:
  people: {namespace: "postgres://db:5432", name: crm.people}
  contacts: {namespace: "s3://lake", name: out/contacts}
jobs:
  export-contacts: {inputs: [%s], outputs: [contacts]}
"""
LEGEND = "(- expected but not found, + found but not expected):"


def export_contacts(job="export-contacts", email=Use.HASH):
    with reported_run(job) as run:
        run.reads(PEOPLE)
        columns = {"name": PEOPLE.used(Use.IDENTITY, "name"), "contact": PEOPLE.used(email, "email")}
        run.writes(Output(CONTACTS, columns, rows=PEOPLE.used(Use.FILTER, "name")))


def failure(assertion, *arguments, **options):
    with pytest.raises(AssertionError) as raised:
        assertion(*arguments, **options)
    return str(raised.value).splitlines()


def test_loading_the_plugin_imports_nothing_else_of_ours_and_no_library():
    code = "import sys, pytest; old = {*sys.modules}; import lab.testing.plugin; print(*{*sys.modules} - old)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert sorted(loaded.split()) == ["lab", "lab.testing", "lab.testing.plugin"]


def test_every_public_name_loads():
    import lab.testing

    assert [getattr(lab.testing, name).__name__ for name in lab.testing.__all__] == lab.testing.__all__
    assert not hasattr(lab.testing, "Nothing")


def test_edges(lineage):
    export_contacts()
    lineage.assert_edges("export-contacts", inputs=["crm.people"], outputs=["crm.contacts"])
    lineage.assert_edges("export-*", inputs=["crm.people"], outputs=["s3://lake::out/contacts"])
    assert failure(lineage.assert_edges, "export-contacts", inputs=["crm.people", "crm.contacts"]) == [
        f"The edges of export-contacts differ {LEGEND}",
        "- reads  crm.contacts",
        "  reads  crm.people",
        "+ writes crm.contacts",
    ]
    assert [event["eventType"] for event in lineage.events()] == ["START", "COMPLETE"]
    assert [job.state for job in lineage.graph().jobs] == ["COMPLETED"]


def test_a_name_that_matches_nothing_or_too_much_fails(lineage):
    export_contacts()
    export_contacts("export-again")
    assert failure(lineage.assert_edges, "exprt-again")[0] == "No job is called 'exprt-again'."
    assert "matches 2" in failure(lineage.assert_edges, "export-*")[0]
    said = failure(lineage.assert_edges, "export-again", inputs=["crm.peple"], outputs=["crm.contacts"])
    assert {"- reads  crm.peple", "+ reads  crm.people", "No dataset is called 'crm.peple'."} < set(said)
    assert "No column" in failure(lineage.assert_column, "crm.contacts.phone", [])[0]
    with pytest.raises(TypeError, match="list of names"):
        lineage.assert_edges("export-again", inputs="crm.people")


def test_a_name_is_taken_only_as_the_kind_that_is_asked_for(lineage):
    export_contacts("crm.contacts")
    lineage.assert_edges("crm.contacts", inputs=["crm.people"], outputs=["crm.contacts"])
    assert "crm.people" in failure(lineage.assert_edges, "crm.people")[0]
    assert "crm.people" in failure(lineage.assert_column, "crm.people", [])[0]


def test_columns(lineage):
    export_contacts()
    lineage.assert_column("crm.contacts.contact", ["crm.people.email"], masked=True)
    lineage.assert_column("crm.contacts.name", ["crm.people.name"], masked=False)
    assert failure(lineage.assert_column, "crm.contacts.contact", ["crm.people.name"])[1:] == [
        "+ from crm.people.email",
        "- from crm.people.name",
    ]
    export_contacts("a-second-writer", email=Use.IDENTITY)
    lineage.assert_column("crm.contacts.contact", ["crm.people.email"])
    assert failure(lineage.assert_column, "crm.contacts.contact", ["crm.people.email"], masked=True) == [
        f"The sources of crm.contacts.contact differ {LEGEND}",
        "- from crm.people.email (masked)",
        "+ from crm.people.email (not masked)",
    ]


def test_contracts(lineage, tmp_path):
    export_contacts()
    contract = tmp_path / "lineage.yaml"
    contract.write_text(CONTRACT % "people")
    lineage.assert_contract(contract)
    contract.write_text(CONTRACT % "contacts")
    assert failure(lineage.assert_contract, contract)[1:] == [
        "lineage.job.export-contacts",
        "- missing input: contacts",
        "+ extra input: people",
    ]
    contract.write_text("version: 1\njobs: {}\n")
    with pytest.raises(InputError, match="could not fail"):
        lineage.assert_contract(contract)


def test_an_event_that_is_held_back_fails_every_assertion(lineage):
    export_contacts()
    event = lineage.events()[-1]
    event["outputs"][0]["namespace"] = "kafka://a:9092,b:9092"
    JournalClient(lineage.url).post(event)
    said = failure(lineage.assert_edges, "export-contacts", inputs=["crm.people"], outputs=["crm.contacts"])
    assert "would damage Marquez" in said[0]


def test_a_program_that_fails_shows_its_output(lineage):
    code = "import os, sys; sys.exit(os.environ['WORD'] + os.environ['OPENLINEAGE_URL'])"
    said = failure(lineage.run, sys.executable, "-c", code, env={"WORD": "no "})
    assert said[0].endswith("exited with 1:")
    assert said[1] == f"no {lineage.url}"


def test_another_project_gets_the_fixture_and_its_own_settings_back(pytester, monkeypatch):
    monkeypatch.setenv("OPENLINEAGE_DISABLED", "true")
    pytester.makepyfile(
        textwrap.dedent("""
        import os

        def test_during(lineage):
            assert os.environ["OPENLINEAGE_URL"] == lineage.url
            assert "OPENLINEAGE_DISABLED" not in os.environ

        def test_after():
            assert os.environ["OPENLINEAGE_DISABLED"] == "true"
            assert "OPENLINEAGE__TRANSPORT__URL" not in os.environ
        """)
    )
    pytester.runpytest_subprocess("-p", "no:hypothesispytest").assert_outcomes(passed=2)


def test_a_column_of_unknown_origin_is_not_one_without_sources(lineage):
    for job, columns in (("export-contacts", {"contact": []}), ("export-again", {})):
        with reported_run(job) as run:
            run.reads(PEOPLE)
            run.writes(Output(CONTACTS, {"name": PEOPLE.used(Use.IDENTITY, "name"), **columns}))
        if columns:
            lineage.assert_column("crm.contacts.contact", [])
    assert failure(lineage.assert_column, "crm.contacts.contact", [])[1:] == [
        "Its sources in export-again are unknown: left out of the column lineage."
    ]
