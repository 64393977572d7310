"""Events that other projects' emitters wrote, against counts from an independent script."""

import pytest

from lab.lineage.model.fold import fold
from lab.lineage.readers.event_files import read_path

COUNTS = {
    "spark-columns": (9, 5, 10),
    "spark-simple": (4, 2, 2),
    "spark-complete": (16, 7, 2),
    "airflow.jsonl": (4, 2, 2),
    "flink.jsonl": (3, 2, 0),
    "diff-success-prev.txt": (4, 1, 0),
    "diff-success-next.txt": (4, 1, 0),
    "diff-failure-prev.txt": (3, 1, 0),
    "diff-failure-next.txt": (3, 1, 0),
    "marquez-seed.json": (26, 27, 39),
    "marquez-null-nominal-end-time.json": (1, 2, 0),
    "marquez-dataset-event.json": (1, 0, 0),
    "marquez-required-nanoseconds.json": (1, 0, 0),
    "marquez-required-no-timezone.json": (1, 0, 0),
    "marquez-required-only.json": (1, 0, 0),
}


@pytest.mark.parametrize("name", COUNTS)
def test_events_edges_and_column_edges(shared_events, name):
    events = list(read_path(shared_events / name))
    graph = fold(events, all_runs=True)
    column_edges = {(edge.source, edge.target) for edge in graph.column_edges}
    assert (len(events), len(graph.edges), len(column_edges)) == COUNTS[name]


def test_the_whole_folder_holds_all_of_them(shared_events):
    assert len(list(read_path(shared_events))) == sum(events for events, _, _ in COUNTS.values())


@pytest.mark.parametrize("name", [name for name, (_, edges, _) in COUNTS.items() if edges])
def test_a_snapshot_passes_its_source(shared_events, cli, name):
    assert cli("snapshot", "--from", shared_events / name, "--output", "lineage.yaml").code == 0
    assert cli("verify", "--from", shared_events / name, "--json").json["ok"]


@pytest.mark.parametrize(("pair", "code"), [("diff-success", 0), ("diff-failure", 1)])
def test_diff_of_two_console_logs(shared_events, cli, pair, code):
    assert cli("diff", shared_events / f"{pair}-prev.txt", shared_events / f"{pair}-next.txt").code == code


def test_why_finds_the_failed_assertion_in_marquezs_sample(shared_events, cli):
    causes = cli(
        "why", "public.top_delivery_times", "--from", shared_events / "marquez-seed.json", "--json"
    ).json["causes"]
    assert causes[0]["summary"] == "public.delivery_7_days.driver_id failed the assertion not_null"
