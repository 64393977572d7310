"""Follow the edges that Marquez must show for a job, as its events come in."""

from msgspec.structs import replace

from lab.journal.documents import Document, is_snapshot, parent_facet, text_at, time_of
from lab.journal.memory import CurrentEdges, Execution, SeenRun, edges_of


def after_job_event(before: CurrentEdges | None, event: Document) -> CurrentEdges | None:
    execution = Execution("", (time_of(event), ""), edges_of(event))
    return _with(before, execution, event["job"], replaces=True)


def after_run_event(before: CurrentEdges | None, run: SeenRun) -> CurrentEdges | None:
    """A batch takes edges away only by completing, and a stream once it has stated its outputs."""
    order, edges = (run.first_time, run.id), edges_of(run.event)
    for earlier in before.executions if before and edges else ():
        if earlier.id == run.execution and not (is_snapshot(run.event) and earlier.latest == order):
            order, edges = max(order, earlier.latest), edges | earlier.edges
    if run.streaming:
        replaces = bool(run.event["outputs"]) or not (before and "outputs" in dict(before.edges))
    else:
        replaces = run.state == "COMPLETED"
    return _with(before, Execution(run.execution, order, edges), _job_as_named(run), replaces=replaces)


def _with(
    before: CurrentEdges | None, new: Execution, job: Document, *, replaces: bool
) -> CurrentEdges | None:
    if not new.edges or (before and before.since and new.latest < before.since):
        return before
    current = before or CurrentEdges(job)
    if replaces:
        current = replace(current, since=new.latest)
    # An older execution with the same edges adds nothing, so a job that fails for ever takes no more memory.
    others = [
        each
        for each in current.executions
        if each.id != new.id and (each.latest > new.latest or not (replaces or each.edges == new.edges))
    ]
    executions = sorted([*others, new], key=lambda each: each.latest)
    return replace(current, executions=tuple(executions), job=job if executions[-1] is new else current.job)


def _job_as_named(run: SeenRun) -> Document:
    """Marquez calls a child `parent.child`, and a job event has no parent to tell it by."""
    name, parent = run.job.name, text_at(parent_facet(run.event), "job", "name")
    if parent and name != parent and not name.startswith(f"{parent}."):
        name = f"{parent}.{name}"
    return {**run.event["job"], "name": name}
