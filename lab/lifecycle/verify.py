"""Verify a running lab: its pipelines, its lineage and its data. It changes none of them."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from lab.core.checks import Check, Verdict
from lab.core.datasets import AttemptData
from lab.core.engine import JobFailedError
from lab.core.progress import Progress
from lab.core.steps import Step, run_steps
from lab.core.waiting import DeadlineError, NotYet, wait_for
from lab.lifecycle import producing
from lab.lifecycle.data_checks import DataCheck, load_data_checks, run_data_check
from lab.lifecycle.datasets import seed_checks
from lab.lifecycle.health import watch_answers
from lab.lifecycle.home import shown_settings
from lab.lifecycle.lineage import lineage_in
from lab.lifecycle.lineage_checks import check_lineage, warn_of_silent_pipelines
from lab.lifecycle.pipelines import pipelines_of
from lab.lifecycle.private_data.check import check_private_data
from lab.lifecycle.retiring import retired_jobs
from lab.lifecycle.servers import require_running
from lab.lifecycle.session import Session, open_session
from lab.lifecycle.shown_checks import begin_checks, show_checks, were_outdated
from lab.lineage.contracts.contract import Contract, load_contract
from lab.lineage.model.graph import Graph
from lab.lineage.model.sources import lineage_of
from lab.report.warnings import facet_warnings

# The jobs have caught up by then, so this covers only events and commits that are on their way.
PATIENCE_S = 5


class _StillFailing(NotYet):
    pass


@dataclass
class Findings:
    pipelines: dict[str, Check]
    tests: list[Check] = field(default_factory=list)
    lineage: list[Check] = field(default_factory=list)
    seeds: list[Check] = field(default_factory=list)
    data: dict[str, Check] = field(default_factory=dict)
    private: list[Check] = field(default_factory=list)
    graph: Graph = field(default_factory=Graph)
    row_counts: dict[str, int] = field(default_factory=dict)

    @property
    def checks(self) -> tuple[Check, ...]:
        return (
            *self.lineage,
            *self.pipelines.values(),
            *self.seeds,
            *self.tests,
            *self.data.values(),
            *self.private,
        )

    @property
    def for_the_page(self) -> list[Check]:
        """The page checks lineage itself. That a pipeline ran, or a seed was loaded, vouches for no data."""
        routine = [each for each in (*self.pipelines.values(), *self.seeds) if each.status != "failed"]
        left_out = {*self.lineage, *routine}
        return [each for each in self.checks if each not in left_out]


def verify_running(contract_path: Path | None, progress: Progress, *, sql: bool = False) -> Verdict:
    given = load_contract(contract_path) if contract_path else None
    with open_session(shown_settings(), progress) as session:
        contract = given or (load_contract(session.lab.contract) if session.lab.contract else None)
        if contract and sql:
            contract = msgspec.structs.replace(contract, sql=True)
        data_checks = load_data_checks(session.lab)
        require_running(session.runtime, session.stack.services)
        watch = watch_answers(session.home.state, session.stack.services)
        watch()
        checks: list[Check] = []

        def check() -> None:
            begun = begin_checks(session)
            findings = verify(session, contract, data_checks, patience_s=PATIENCE_S)
            checks.extend(findings.checks)
            # The page has the lab's own contract, and another one's private columns are not its business.
            if not given:
                # Without the home's lock, a command may be changing the data right now.
                begun = msgspec.structs.replace(begun, outdated=were_outdated(session))
                # A home that cannot be written still gets its verdict.
                with contextlib.suppress(OSError):
                    show_checks(session, begun, findings.for_the_page, findings.row_counts, findings.graph)

        run_steps({"verify": Step(check)}, watch)
        return Verdict(session.home.state.lineage, tuple(checks))


def verify(
    session: Session, contract: Contract | None, data_checks: Mapping[str, DataCheck], *, patience_s: float
) -> Findings:
    """Run every check, and retry failed ones for `patience_s` unless a pipeline's state explains them."""
    order = session.lab.in_order(session.lab.file.pipelines)
    findings = Findings({name: _check_pipeline(session, name) for name in order})
    for name, check in findings.pipelines.items():
        findings.tests += _own_checks(session, name, is_current=check.status == "passed")
    findings.seeds = seed_checks(session)
    if _failed(findings.pipelines.values()):
        patience_s = 0
    running = lineage_in(session.settings, session.home.state)

    def lineage() -> None:
        findings.lineage, findings.graph = check_lineage(running, contract, retired_jobs(session))
        if _failed(findings.lineage):
            raise _StillFailing

    current = [name for name, check in findings.pipelines.items() if check.status == "passed"]

    def data() -> None:
        # What a stream's timers have written since shows only at a checkpoint, which may be long in coming.
        for name in current if findings.data else ():
            _flush(session, name, findings)
        reader = AttemptData(session.context.datasets, findings.row_counts)
        for name, check in data_checks.items():
            if name not in findings.data or findings.data[name].status == "failed":
                findings.data[name] = run_data_check(name, check, reader)
        if _failed(findings.data.values()):
            raise _StillFailing

    def polled(attempt: Callable[[], None]) -> Step:
        def poll() -> None:
            try:
                wait_for("the checks to pass", attempt, timeout_s=patience_s, interval_s=0.5)
            except DeadlineError as error:
                # A store that kept a check waiting is no verdict.
                if not isinstance(error.__context__, _StillFailing):
                    raise

        return Step(poll)

    steps = {"lineage": polled(lineage), "data": polled(data)}
    # A replay has lineage alone.
    if contract and contract.private and (session.lab.file.pipelines or session.lab.file.datasets):

        def private() -> None:
            stated = lineage_of(running.events(), store=running.store)
            findings.private = check_private_data(contract, stated, session.context.datasets)

        flushes = {
            f"flush:{name}": Step(functools.partial(_flush, session, name, findings)) for name in current
        }
        # It is not tried again, since waiting mends no leak.
        steps |= flushes | {"private": Step(private, ["lineage", *flushes])}
    run_steps(steps)
    warn_of_silent_pipelines(session, findings.graph)
    for warning in facet_warnings(findings.graph):
        session.context.progress.warn(warning)
    return findings


def _flush(session: Session, name: str, findings: Findings) -> None:
    """Wait for a stream's last rows, which show a moment after it has committed their input."""
    try:
        pipelines_of(session, read_only=True).streams.flush(name)
    except (JobFailedError, DeadlineError) as error:
        findings.pipelines[name] = Check(f"pipeline.{name}", "failed", str(error))


def _failed(checks: Iterable[Check]) -> bool:
    return any(check.status == "failed" for check in checks)


def _own_checks(session: Session, name: str, *, is_current: bool) -> list[Check]:
    """A test that has passed counts only while the run that made it does."""
    outdated = f"It passed in the last run of {name}, which does not hold."
    return [
        Check(each.name, "skipped", outdated) if each.status == "passed" and not is_current else each
        for each in pipelines_of(session, read_only=True).own_checks(name)
    ]


def _check_pipeline(session: Session, name: str) -> Check:
    file = session.lab.file
    if name == file.producer:
        return producing.check_producer(session)
    pipelines = pipelines_of(session, read_only=True)
    if problem := pipelines.problem(name):
        return Check(f"pipeline.{name}", "failed", problem)
    if unseen := pipelines.blind_spot(name):
        return Check(f"pipeline.{name}", "skipped", unseen)
    detail = "has committed all its input" if file.pipelines[name].is_streaming else "is up to date"
    return Check(f"pipeline.{name}", "passed", detail)
