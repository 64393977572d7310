"""Check a running lab's lineage: the contract, the journal, and the backend's own views."""

from collections.abc import Collection

from lab.components import BACKEND
from lab.core.checks import Check
from lab.journal.status import JournalStatus
from lab.lifecycle.lineage import RunningLineage
from lab.lifecycle.run_records import runner_of
from lab.lifecycle.session import Session
from lab.lineage.contracts.contract import Contract
from lab.lineage.contracts.verification import check_contract
from lab.lineage.model.graph import Graph, Name
from lab.lineage.model.sources import lineage_of


def check_lineage(
    running: RunningLineage, contract: Contract | None, retired: Collection[Name] = ()
) -> tuple[list[Check], Graph]:
    renames = contract.rename if contract else ()
    shown = running.graph()
    lineage = lineage_of(running.events(), store=running.store, graph=shown, renames=renames)
    lineage = contract.view_of(lineage) if contract else lineage
    no_contract = Check("lineage.contract", "skipped", "The lab has no contract; `lab snapshot` prints one.")
    checks = check_contract(contract, lineage, retired) if contract else [no_contract]
    checks.append(check_journal(running.journal.status()))
    if shown is not None and running.backend_url:
        # The backend knows its datasets by their own names, whatever the contract renames them to.
        checks.append(BACKEND.check_views(running.backend_url, running.api_key, shown, running.namespace))
    return checks, lineage.graph


def warn_of_silent_pipelines(session: Session, graph: Graph) -> None:
    runner = runner_of(session, session.lab.file.producer)
    # A program may describe itself in job events, which have no run.
    declared = {job.name for job in graph.jobs if job.state == "UNKNOWN"}
    pipelines = [
        (runner.engine_of(name, run), name, run)
        for name in session.lab.file.pipelines
        if name not in declared and (run := runner.records.read(name).run)
    ]
    for name in runner.lineage.silent(pipelines):
        session.context.progress.warn(
            f"{name} ran and sent no event, so what it reads and writes is unknown to the lineage checks. "
            "Give it an OpenLineage emitter."
        )


def check_journal(status: JournalStatus) -> Check:
    problems = [
        f"event {each.sequence} of {each.job} is held back: {each.reason}" for each in status.held_back
    ]
    if status.relay_error:
        problems.append(f"{status.pending:,} events have not reached {BACKEND.title}: {status.relay_error}")
    if problems:
        return Check("lineage.journal", "failed", "\n".join(problems))
    repairs = ", ".join(f"{kind} {count:,}" for kind, count in sorted(status.repairs.items())) or "none"
    return Check("lineage.journal", "passed", f"{status.events:,} events, none held back; repairs: {repairs}")
