"""`make bench` without a lab: its flags, its first run on a stand-in tree, its edits and its table."""

import json
import os
import sys
from pathlib import Path

import pytest

from benchmarks.speed import first_run, report, running, sides
from benchmarks.speed.__main__ import main
from benchmarks.speed.start import critical_path
from lab.resources import JOBS

STAND_IN = """
lab-up:
\ttest -z "$$CI" && test "$(ARGS)" = "--runtime native"
\tmkdir "$$LAB_CACHE" "$$PIP_CACHE_DIR" "$$UV_CACHE_DIR" "$$LAB_HOME"
\techo '{"lineage": "journal"}' > "$$LAB_HOME/state.json"
\tmkdir -p .venv/bin && printf '#!/bin/sh\\necho "$$*" > "$$STOPPED"' > .venv/bin/python
\tchmod +x .venv/bin/python
\tprintf '  0.0s  kafka is ready\\n  0.0s  Verifying\\n' >&2
"""


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        ("--repeats 0", "1 or more"),
        ("--window soon", "1 or more"),
        ("--measure all", "choose from"),
        ("--file lab.yaml", "add --no-baseline"),
        ("--file lab.yaml --measure edit", "only the demo"),
        ("--against no-such-commit", "git fetch"),
    ],
)
def test_a_bad_flag_is_told_its_remedy(words, remedy, capsys):
    with pytest.raises(SystemExit):
        main(words.split())
    assert remedy in capsys.readouterr().err


def test_each_first_run_has_empty_caches_and_no_ci_and_is_stopped(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CI", "true")
    monkeypatch.setenv("STOPPED", str(tmp_path / "stopped"))
    monkeypatch.setattr(first_run, "export_checkout", lambda tree: (tree / "Makefile").write_text(STAND_IN))
    main(["--measure", "first", "--first-repeats", "2", "--json"])
    results = json.loads(capsys.readouterr().out)
    assert [each["lineage"] for each in results["samples"]["this"]["first"]] == ["journal", "journal"]
    assert [row["measure"] for row in results["table"]] == ["First run, s"]
    assert (tmp_path / "stopped").read_text().endswith("down --purge\n")


def test_the_phases_of_a_first_run_may_overlap():
    lines = [
        (0.1, "Installing lineage-lab into .venv"),
        (11, "  1.0s  Fetching kafka, spark into /cache"),
        (20, " 10.0s  kafka is in the cache"),
        (25, " 15.0s  kafka is ready"),
        (40, " 30.0s  spark is in the cache"),
        (45, " 35.0s  connect is ready"),
        (60, " 50.0s  Verifying"),
    ]
    assert first_run.spans(lines, 63) == {
        "install": (0, 10),
        "fetch": (10, 40),
        "servers ready": (25, 45),
        "jobs": (45, 60),
        "checks": (60, 63),
    }


def test_each_edit_changes_one_line_of_the_job():
    source = (JOBS / "supplier_summary.py").read_text()
    first, second = running.edited(source, 1), running.edited(source, 2)
    compile(second, "job", "exec")
    for before, after in ((source, first), (first, second)):
        assert sum(a != b for a, b in zip(before.splitlines(), after.splitlines(), strict=True)) == 1


def test_an_edit_that_did_not_run_ends_the_benchmark(tmp_path, monkeypatch):
    job = tmp_path / "job.py"
    job.write_text((JOBS / "supplier_summary.py").read_text())
    monkeypatch.setattr(running, "_last_edit_run", lambda lab: "1")
    edits = running.edits(sides.Scratch(sides.Side(tmp_path, Path("true")), tmp_path, {}), job, 2)
    assert next(edits)["number"] == 1
    with pytest.raises(SystemExit, match="without running edit 2"):
        next(edits)


def test_commits_that_replace_each_others_archives_are_not_compared(tmp_path, monkeypatch):
    archive = tmp_path / "v1" / "archives" / "kafka.jsa"
    archive.parent.mkdir(parents=True)
    archive.touch()
    monkeypatch.setenv("LAB_CACHE", str(tmp_path))
    monkeypatch.setattr(
        sides.Scratch, "seconds", lambda lab, *words: os.utime(archive, (0, int(lab.side.commit)))
    )
    one, other = (sides.Side(tmp_path, Path(sys.executable), commit) for commit in "12")
    sides.warm_the_cache([one, one], [])
    with pytest.raises(SystemExit, match=r"replace each other's kafka\.jsa"):
        sides.warm_the_cache([one, other], [])


def test_the_table_has_medians_and_tells_first_edits_from_later_ones():
    def edits(*seconds):
        return {"edit": [{"number": number, "seconds": each} for number, each in enumerate(seconds, 1)]}

    assert report.table(edits(9, 4, 2), edits(12, 10, 10)) == [
        {"measure": "Edit to verdict, s", "other": 10, "this": 4, "ratio": 0.4},
        {"measure": "A lab's first edit, s", "other": 12, "this": 9, "ratio": 0.75},
        {"measure": "Its later edits, s", "other": 10, "this": 3, "ratio": 0.3},
    ]


def test_the_critical_path_leaves_out_the_steps_of_the_checks():
    steps = [["kafka", 105, []], ["job", 120, ["kafka"]], ["flush:job", 122, []], ["verify", 123, []]]
    path = critical_path([json.dumps(step) for step in steps], 100, checks_at=21)
    assert [each["step"] for each in path] == ["kafka", "job", "verify"]
