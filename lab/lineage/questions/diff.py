"""A diff says what changed between two graphs, and what lies downstream of each change."""

from collections.abc import Iterator
from functools import cache

import msgspec
from msgspec.structs import replace

from lab.core.errors import InputError
from lab.lineage.model.graph import Name
from lab.lineage.model.index import Index
from lab.lineage.model.nodes import Node
from lab.lineage.model.sources import Lineage
from lab.lineage.questions.comparison import VERBS, Comparison, Difference, Kind, Verb
from lab.lineage.questions.steps import Effect
from lab.lineage.questions.walk import Walk
from lab.lineage.wording import listed


class Affected(msgspec.Struct, frozen=True):
    node: Node
    label: str
    effect: Effect


class Change(msgspec.Struct, frozen=True):
    """`node` is where the change lands. For what the new graph lacks, `downstream` comes from the old."""

    change: Verb
    kind: Kind
    node: Node
    description: str
    downstream: tuple[Affected, ...]
    owners: tuple[str, ...]
    details: tuple[str, ...]

    def fails(self, fail_on: str) -> bool:
        """Tell whether the change fails the diff at the level `loss`, `change` or `any`."""
        if self.change == "added" or self.kind == "sql":
            return fail_on == "any"
        return self.change != "changed" or fail_on != "loss"


def diff(old: Lineage, new: Lineage, *, partial: bool = False) -> list[Change]:
    """Failed runs come first, then losses. With `partial`, a job that only `old` has is no difference."""

    @cache
    def consequences(lineage: Lineage, node: Node) -> tuple[tuple[Affected, ...], tuple[str, ...]]:
        walk = Walk(lineage.index, node, downstream=True)
        nodes = [(Node.of(place), walk.effects[place]) for place in walk.places]
        affected = tuple(Affected(each, each.label(lineage.index), effect) for each, effect in nodes)
        owners = {*(lineage.job_owners(node.id) if node.kind == "job" else lineage.dataset_owners(node.id))}
        owners.update(name for job in walk.jobs for name in lineage.job_owners(job))
        owners.update(name for place in walk.places for name in lineage.dataset_owners(place.dataset))
        return affected, tuple(sorted(owners))

    def change(found: Difference) -> Change:
        is_lost = found.verb in ("removed", "skipped")
        side = old if is_lost or (found.verb == "failed" and found.node.id in old.index.jobs) else new
        downstream, owners = consequences(side, found.node)
        return Change(
            found.verb, found.kind, found.node, found.description, downstream, owners, found.details
        )

    runs = list(_failures(old.index, new, partial=partial))
    unfinished = {each.node.id for each in runs}
    if partial:
        if old.index.jobs.keys().isdisjoint(new.index.jobs):
            raise InputError(
                "The two sources have no job in common, so --partial would compare nothing.",
                "Check the jobs' names and namespaces, or leave out --partial.",
            )
        unfinished |= old.index.jobs.keys() - new.index.jobs.keys()
    comparison = Comparison(_comparable(old, new), _comparable(new, old), unfinished, partial=partial)
    return sorted(map(change, [*runs, *comparison.differences()]), key=lambda each: VERBS.index(each.change))


def blind_spots(old: Lineage, new: Lineage, *, partial: bool) -> Iterator[str]:
    """Warn of the jobs in which a change would not show."""
    index = new.index
    writers = (job for job in index.jobs if index.targets[job])
    if silent := [index.job_label(job) for job in writers if index.lineage(job).unknown_places]:
        yield f"column lineage is unknown in {listed(silent)}, so a change there may not show."
    with_sql = [bool(each.reported) or any(job.derived for job in each.graph.jobs) for each in (old, new)]
    if any(with_sql) and not all(with_sql):
        yield "only one side holds what the jobs' SQL says. Compare them with --sql."
    if partial and (absent := [job for job in old.index.jobs if job not in new.index.jobs]):
        yield f"not compared, as NEW has no run of them: {listed(map(old.index.job_label, absent))}."


def _failures(old: Index, lineage: Lineage, *, partial: bool) -> Iterator[Difference]:
    """Report the runs that failed on the new side, causes first, and the jobs that they kept from running."""
    new = lineage.index
    failed = {job.id for job in new.jobs.values() if job.state == "FAILED"}
    # Being stopped is how a stream ends, so it counts only if the job did not get to name its outputs.
    aborted = {
        job.id
        for job in new.jobs.values()
        if job.state == "ABORTED" and old.targets[job.id] and not new.targets[job.id]
    }
    failed |= aborted
    after = {job: set(Walk(old, Node.of_job(job), downstream=True).jobs) - {job} for job in failed}
    is_parent = {job for job in failed if failed.intersection(new.family(job)[1:])}
    in_order = sorted(failed, key=lambda job: (job in is_parent, -len(after[job]), job))
    skipped: dict[Name, Name] = {}
    for job in () if partial else in_order:
        for absent in sorted({*after[job], *old.family(job)} - new.jobs.keys()):
            skipped.setdefault(absent, job)
    for position, job in enumerate(in_order):
        is_news = job not in is_parent and not (job in old.jobs and old.jobs[job].state == "FAILED")
        if is_news or job in skipped.values():
            timeline = lineage.timeline
            error = timeline.error(run) if timeline and (run := timeline.latest_run(job)) else ""
            details = tuple(line.strip() for line in error.strip().splitlines()[:2])
            # dbt, for one, reports the tests that it skipped as failed.
            causes = (
                f", downstream of {new.job_label(each)}" for each in in_order[:position] if job in after[each]
            )
            label = new.job_label(job) + (" (aborted)" if job in aborted else "")
            yield Difference("failed", "run", Node.of_job(job), label + next(causes, ""), details)
    for job, cause in skipped.items():
        description = f"{old.job_label(job)} did not run, after {new.job_label(cause)} failed"
        yield Difference("skipped", "job", Node.of_job(job), description)


def _comparable(lineage: Lineage, other: Lineage) -> Index:
    """Take from the graph what the other one could not record, if an earlier release saved that one."""
    graph, theirs = lineage.graph, other.index
    recorded = (*(job.flows for job in other.graph.jobs), *(each.dropped for each in other.graph.datasets))
    if not recorded or any(each is not None for each in recorded):
        return lineage.index
    # Views, renames and `lineage` facets give column edges that the earlier release did not derive.
    derived = {(job.id, flow.target) for job in graph.jobs for flow in job.flows or ()}
    derived -= {(edge.job, edge.target.dataset) for edge in theirs.graph.column_edges}
    column_edges = tuple(
        each for each in graph.column_edges if (each.job, each.target.dataset) not in derived
    )
    index = lineage.index
    named = {end.dataset for edge in column_edges for end in (edge.source, edge.target)}
    datasets = tuple(
        each
        for each in graph.datasets
        if each.id in theirs.datasets
        or each.id in named
        or index.users(each.id)
        or not (index.consumers[each.id] or index.producers[each.id])
    )
    jobs = tuple(replace(job, flows=None) for job in graph.jobs if job.view is None)
    return Index(replace(graph, jobs=jobs, datasets=datasets, column_edges=column_edges))
