"""The short verdict folds what simply passed, and hides nothing else."""

import json

import pytest
from click.testing import CliRunner

from lab.cli.main import cli
from lab.core.checks import Check, Verdict
from lab.experiments.recording import SHIPPED
from lab.report.brief import brief_verdict_text
from lab.report.text import verdict_text
from lab.resources import JOBS


def lines(*checks, text=brief_verdict_text):
    return [" ".join(line.split()) for line in text(Verdict("journal", checks)).splitlines()]


def test_the_demos_lineage_takes_one_line_for_each_group():
    ran = CliRunner().invoke(
        cli, ["verify", "--from", SHIPPED, "--contract", JOBS / "lineage.yaml", "--json"]
    )
    checks = [Check(**each) for each in json.loads(ran.stdout)["checks"]]
    *shown, _, total = lines(*checks)
    assert [line.split()[1] for line in shown] == [
        "lineage.dataset",
        "lineage",
        "lineage.job",
        "lineage.state",
        "lineage.columns",
        "lineage.private.orders.customer_email",
    ]
    assert total == lines(*checks, text=verdict_text)[-1]


def test_failures_come_last_and_in_full_and_a_group_says_that_it_is_not_whole():
    assert lines(
        Check("pipeline.a", "failed", "It broke.\nMend it."),
        Check("pipeline.b", "passed", "is up to date"),
        Check("pipeline.c", "skipped", "is up to date"),
        Check("pipeline.d.e", "passed", "has sent its batches"),
    ) == [
        "ok pipeline 2 of 4 checks: b, d.e",
        "skip pipeline.c is up to date",
        "FAIL pipeline.a",
        "It broke.",
        "Mend it.",
        "",
        "Verification failed: 1 failed, 2 passed, 1 skipped. Lineage was read from the journal.",
    ]


SEARCHED = "searched 5 rows of lake for 2 distinct values, and found none"


@pytest.mark.parametrize(
    ("group", "routine", "caveat"),
    [
        ("lineage.columns", "2 columns as listed", "; unknown: lake.note"),
        ("lineage.private", "unmasked values reach only archive", "; vouched for, not checked: lake.hash"),
        ("lineage", "no other job has datasets", ", but those of removed pipelines: add-up"),
        ("lineage.job", "reads a; writes b", "; a caveat of tomorrow"),
        ("data.private", SEARCHED, "; not there to search: lake"),
        ("data.private", SEARCHED, "; too short to search for: 3"),
        ("data", "7 rows", "\nnote: only a sample"),
        ("test", "", "3 rows were left out"),
        ("unheard-of", "", "anything"),
    ],
)
def test_a_passed_check_with_more_to_say_keeps_its_own_lines(group, routine, caveat):
    wary = Check(f"{group}.c", "passed", routine + caveat)
    folded, *own = lines(wary, *(Check(f"{group}.{name}", "passed", routine) for name in "ab"))[:-2]
    assert folded.startswith(f"ok {group} 2 checks: a")
    assert own == lines(wary, text=verdict_text)[:-2]


def test_what_the_users_own_checks_say_is_all_kept():
    checks = [Check(f"data.n{number}", "passed", f"sample {number}") for number in range(20)]
    line = lines(*checks, Check("data.silent", "passed", ""))[0]
    assert line.startswith("ok data 21 checks: n0 (sample 0), n1 (sample 1), ")
    assert line.endswith("n19 (sample 19), silent")
