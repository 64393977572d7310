"""`--from URL`, on responses recorded from a real Marquez."""

from tests.journal.events import KAFKA
from tests.lineage.making import event
from tests.marquez.recordings import replaying


def test_a_url_is_a_source_for_contracts_and_questions(save, cli):
    with replaying("scenarios") as url:
        assert cli("snapshot", "--from", url, "--output", "lineage.yaml").code == 0
        verdict = cli("verify", "--from", url, "--json").json
        assert (verdict["ok"], verdict["lineage"]) == (True, "marquez")
        traced = cli("trace", "f_sum.revenue", "--from", url, "--json").json
        assert {edge["from"]["name"] for edge in traced["column_edges"]} == {"f_orders", "f_lake"}
        assert cli("history", "f_sum", "--from", url, "--json").json["runs"]
        merged = cli("graph", "--from", url, "--from", save([event("from-a-file")]), "--json").json
        assert len(merged["jobs"]) == len(cli("graph", "--from", url, "--json").json["jobs"]) + 1


def test_private_follows_an_edge_that_marquez_has_erased(save, cli):
    contract = f"""
version: 1
datasets:
  source: {{namespace: "{KAFKA}", name: a_in}}
jobs:
  a: {{}}
private:
  source.id: {{allowed_in: []}}
"""
    with replaying("direct") as url:
        edges = cli("graph", "--from", url, "--json").json["edges"]
        verdict = cli("verify", "--contract", save(contract, "lineage.yaml"), "--from", url, "--json").json
    assert [edge for edge in edges if edge["job"]["name"] == "a"] == []
    (check,) = (each for each in verdict["checks"] if each["name"] == "lineage.private.source.id")
    assert check["status"] == "failed"
    assert "a_out::id" in check["detail"]
