"""This module checks a graph against a contract."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

import msgspec

from lab.core.checks import Check
from lab.lineage.contracts.contract import (
    ColumnRule,
    Contract,
    DatasetRule,
    JobRule,
    span_seconds,
)
from lab.lineage.contracts.matching import Matching, closest
from lab.lineage.contracts.private import PrivateColumn
from lab.lineage.model.graph import DERIVED, Column, ColumnEdge, Name
from lab.lineage.model.sources import Lineage
from lab.lineage.model.types import same_type
from lab.lineage.questions.lookalikes import explain, lookalikes, resemblance
from lab.lineage.wording import count, listed, moment, span


class Outcome(msgspec.Struct, frozen=True):
    """An outcome is a check with the nodes of the graph that it is about."""

    check: Check
    jobs: tuple[Name, ...] = ()
    datasets: tuple[Name, ...] = ()


def check_contract(contract: Contract, lineage: Lineage, retired: Collection[Name] = ()) -> list[Check]:
    """`retired` are the jobs of pipelines that the lab no longer has, which a contract must not list."""
    return [outcome.check for outcome in assess(contract, lineage, retired)]


def assess(contract: Contract, lineage: Lineage, retired: Collection[Name] = ()) -> list[Outcome]:
    return list(_Assessment(contract, contract.view_of(lineage)).outcomes(retired))


def _outcome(
    name: str, problems: Iterable[str], success: str, jobs: Iterable[Name] = (), datasets: Iterable[Name] = ()
) -> Outcome:
    failure = "\n".join(problems)
    check = Check(f"lineage.{name}", "failed" if failure else "passed", failure or success)
    return Outcome(check, tuple(jobs), tuple(datasets))


def _skipped(name: str, reason: str) -> Outcome:
    return Outcome(Check(f"lineage.{name}", "skipped", reason))


class _Assessment:
    def __init__(self, contract: Contract, lineage: Lineage) -> None:
        self._contract = contract
        self._lineage = lineage
        self._index = lineage.index
        self._matching = Matching(contract, lineage.index)

    def outcomes(self, retired: Collection[Name]) -> Iterator[Outcome]:
        for short, dataset in self._contract.datasets.items():
            yield self._dataset(short, dataset)
        yield self._identity()
        if self._lineage.reported:
            yield self._sql()
        for key, job in self._contract.jobs.items():
            yield from self._job(key, job, retired)
        if self._contract.exact:
            yield self._exact(retired)
        yield from map(self._private, self._contract.private)
        for short, dataset in self._contract.datasets.items():
            if dataset.fresh_within:
                yield self._fresh(short, span_seconds(dataset.fresh_within) or 0)

    def _dataset(self, short: str, rule: DatasetRule) -> Outcome:
        found, wanted = self._matching.datasets[short], Name(rule.namespace, rule.name)
        if not found:
            return _outcome(
                f"dataset.{short}", [f"missing dataset: nothing matches {wanted}{self._hint(wanted)}"], ""
            )
        problems = [problem for dataset in found for problem in self._field_problems(dataset, rule)]
        dropped = all(self._index.datasets[dataset].dropped for dataset in found)
        if dropped and not rule.temporary and not all(map(self._has_cleanup, found)):
            remedy = "If that is intended, give it `temporary: true`."
            problems.insert(0, f"dropped: {short} no longer exists. {remedy}")
        fields = f", with {count(len(rule.fields), 'field')} as listed" if rule.fields else ""
        return _outcome(f"dataset.{short}", problems, listed(map(str, found)) + fields, datasets=found)

    def _has_cleanup(self, dataset: Name) -> bool:
        """Tell whether the contract lists the job that dropped the dataset, and that job only cleans up."""
        timeline, index = self._lineage.timeline, self._index
        removal = timeline.removal(dataset) if timeline else None
        if not (removal and removal.run and removal.run.job in self._matching.listed_jobs):
            return False
        others = set(index.writers[dataset]) - {removal.run.job}
        return not index.inputs[removal.run.job] and bool(others or not index.datasets[dataset].fields)

    def _hint(self, wanted: Name) -> str:
        for dataset in self._index.datasets:
            if dataset not in self._matching.short_names and (why := resemblance(wanted, dataset)):
                users = listed(map(self._index.job_label, self._index.users(dataset)))
                return f"; {dataset} looks like it ({why[0]}), as reported by {users}"
        return closest(
            str(wanted),
            (str(each) for each in self._index.datasets if each not in self._matching.short_names),
        )

    def _field_problems(self, dataset: Name, rule: DatasetRule) -> Iterator[str]:
        types = {field.name: field.type for field in self._index.datasets[dataset].fields}
        label = self._matching.label(dataset)
        if rule.fields and not types:
            yield f"missing fields: no emitter reports a schema for {label}"
            return
        for written, wanted in rule.fields.items():
            field = self._matching.spelling(dataset, written)
            if field not in types:
                yield f"missing field: {label}.{field}; it has {listed(types)}"
            elif wanted and not same_type(wanted, types[field]):
                yield f"wrong type: {label}.{field} is {types[field] or 'untyped'}, not {wanted}"

    def _identity(self) -> Outcome:
        """Look-alikes fail only where the contract takes them for one: it may list both, on purpose."""
        short_names = self._matching.short_names
        problems: list[str] = []
        notes: list[str] = []
        split: list[Name] = []
        for pair in lookalikes(self._index):
            names = (pair.usual, pair.odd)
            strays = [name for name in names if name not in short_names]
            if len(strays) == 2:
                continue
            if strays:
                fails = bool(self._matching.listed_jobs.intersection(self._index.users(strays[0])))
            else:
                fails = short_names[pair.usual] == short_names[pair.odd]
            (problems if fails else notes).append(explain(pair, self._lineage, short_names))
            split += names if fails else ()
        success = "\n".join(f"note: {note}" for note in notes) or "no dataset is split in two"
        return _outcome("identity", problems, success, datasets=split)

    def _sql(self) -> Outcome:
        """A disagreement fails nothing by itself, as the graph has taken the less safe of the two words."""
        index = self._index
        jobs = [job for job in index.jobs.values() if job.id in self._matching.listed_jobs]
        derived = sum(edge.derived for job in jobs for edge in index.column_edges_of[job.id])
        notes = [
            f"note: {index.job_label(job.id)}: {each}"
            for job in jobs
            for each in (job.derived.disagreements if job.derived else ())
        ]
        return _outcome("sql", (), "\n".join([f"{count(derived, 'column edge')} {DERIVED}", *notes]))

    def _job(self, key: str, rule: JobRule, retired: Collection[Name]) -> Iterator[Outcome]:
        found = self._matching.jobs[key]
        has_columns = bool(rule.columns) or (rule.indirect, rule.unknown, rule.derived) != (None, None, None)
        if len(found) != 1:
            yield _outcome(f"job.{key}", [self._unmatched(key, rule, found)], "", found)
            for kind, is_listed in (("state", rule.state), ("columns", has_columns)):
                if is_listed:
                    yield _skipped(f"{kind}.{key}", "the job was not identified")
            return
        job = found[0]
        problems = [
            *self._edge_problems("input", rule.inputs, self._index.inputs[job]),
            *self._edge_problems("output", rule.outputs, self._index.outputs[job]),
        ]
        if job in retired:
            problems.append(
                f"removed job: the pipeline that last ran {job} has left the lab file, or no longer has it."
                " Run `lab snapshot --update`, or run the pipeline that has taken the job over."
            )
        sides = [
            f"{verb} {listed(shorts)}"
            for verb, shorts in (("reads", rule.inputs), ("writes", rule.outputs))
            if shorts
        ]
        yield _outcome(f"job.{key}", problems, "; ".join(sides) or "has no datasets", found)
        if rule.state:
            yield self._state(key, job, (rule.state,) if isinstance(rule.state, str) else rule.state)
        if has_columns and not all(self._matching.datasets[short] for short in (*rule.inputs, *rule.outputs)):
            yield _skipped(f"columns.{key}", "one of its datasets is missing")
        elif has_columns:
            yield self._columns(key, job, rule)

    def _unmatched(self, key: str, rule: JobRule, found: list[Name]) -> str:
        wanted = rule.name or key
        if found:
            return f"{wanted} must match one job, and matches {len(found)}: {listed(map(str, found))}"
        others = [job for job in self._index.jobs if job not in self._matching.listed_jobs]
        outputs = {name for short in rule.outputs for name in self._matching.datasets[short]}
        heirs = [
            str(job) for job in others if job.name == wanted or outputs.intersection(self._index.outputs[job])
        ]
        hint = f"; it may now be {listed(heirs)}" if heirs else closest(wanted, (job.name for job in others))
        where = "" if rule.namespace == "*" else f" in the namespace {rule.namespace}"
        return f"missing job: nothing matches {wanted}{where}{hint}"

    def _edge_problems(self, side: str, shorts: tuple[str, ...], actual: list[Name]) -> Iterator[str]:
        expected = {name for short in shorts for name in self._matching.datasets[short]}
        yield from (f"missing {side}: {short}" for short in shorts if not self._matching.datasets[short])
        yield from (
            f"missing {side}: {self._matching.label(name)}" for name in sorted(expected - set(actual))
        )
        yield from (f"extra {side}: {self._matching.label(name)}" for name in actual if name not in expected)

    def _state(self, key: str, job: Name, allowed: tuple[str, ...]) -> Outcome:
        state, problems = self._index.jobs[job].state, []
        if state not in allowed:
            problems.append(f"wrong state: {job.name} is {state}, not {' or '.join(allowed)}")
            timeline = self._lineage.timeline if state == "FAILED" else None
            if timeline and (run := timeline.latest_run(job)) and run.error:
                problems += run.error[1].strip().splitlines()[:1]
        return _outcome(f"state.{key}", problems, state, [job])

    def _columns(self, key: str, job: Name, rule: JobRule) -> Outcome:
        direct: dict[Column, dict[Column, ColumnEdge]] = defaultdict(dict)
        for edge in self._index.column_edges_of[job]:
            if edge.direct:
                direct[edge.target][edge.source] = edge
        problems = []
        # A contract may list one column under two spellings, each with some of its sources.
        column_rules: dict[Column, list[ColumnRule]] = defaultdict(list)
        for reference, column_rule in rule.column_rules.items():
            targets = self._matching.columns(reference)
            if not targets:
                problems.append(f"missing column: {reference}, as its dataset is missing")
            for target in targets:
                column_rules[target].append(column_rule)
        for target, rules in column_rules.items():
            problems += self._source_problems(target, rules, direct[target])
        problems += self._indirect_problems(job, rule)
        unknown = set(self._index.lineage(job).unknown_places)
        if rule.unknown is not None:
            problems += self._set_problems("unknown: ", rule.unknown, unknown)
        if rule.derived is not None:
            problems += self._set_problems("derived: ", rule.derived, self._index.lineage(job).derived_places)
        indirect = "" if rule.indirect is None else " and the indirect inputs"
        silence = f"; unknown: {listed(sorted(map(self._matching.column_label, unknown)))}" if unknown else ""
        success = f"{count(len(rule.columns), 'column')}{indirect} as listed{silence}"
        return _outcome(f"columns.{key}", problems, success, [job])

    def _source_problems(
        self, target: Column, rules: list[ColumnRule], actual: dict[Column, ColumnEdge]
    ) -> Iterator[str]:
        label = self._matching.column_label
        sources = tuple(source for rule in rules for source in rule.sources)
        if not sources and target.field not in self._index.columns(target.dataset):
            yield f"missing column: {label(target)}"
        yield from self._set_problems(f"column edge: {label(target)} <- ", sources, set(actual))
        masking = ((rule, each) for rule in rules if rule.masked is not None for each in rule.sources)
        for rule, reference in masking:
            wanted = reference in rule.masked if isinstance(rule.masked, tuple) else rule.masked
            for source in self._matching.columns(reference):
                if source in actual and actual[source].masked != wanted:
                    yield f"{'not' if wanted else 'unexpectedly'} masked: {label(target)} <- {label(source)}"

    def _indirect_problems(self, job: Name, rule: JobRule) -> Iterator[str]:
        edges = [edge for edge in self._index.column_edges_of[job] if edge.indirect]
        if isinstance(rule.indirect, tuple):
            yield from self._set_problems("indirect input: ", rule.indirect, {edge.source for edge in edges})
        elif rule.indirect is not None:
            actual = defaultdict(set)
            for edge in edges:
                actual[edge.target].add(edge.source)
            expected = {
                target: sources
                for key, sources in rule.indirect.items()
                for target in self._matching.columns(key)
            }
            for target in expected | dict.fromkeys(actual):
                what = f"indirect input: {self._matching.column_label(target)} <- "
                yield from self._set_problems(what, expected.get(target, ()), actual[target])

    def _set_problems(self, what: str, references: tuple[str, ...], actual: set[Column]) -> Iterator[str]:
        """A reference to several datasets, through a pattern, is met by a column of any of them."""
        expected = {reference: self._matching.columns(reference) for reference in references}
        yield from (
            f"missing {what}{reference}" for reference in expected if actual.isdisjoint(expected[reference])
        )
        yield from sorted(
            f"extra {what}{self._matching.column_label(each)}"
            for each in actual.difference(*expected.values())
        )

    def _exact(self, retired: Collection[Name]) -> Outcome:
        jobs = self._matching.listed_jobs
        namespaces = {job.namespace for job in jobs} | {
            rule.namespace for rule in self._contract.jobs.values()
        }
        extra = [
            job
            for job in self._index.jobs
            if job.namespace in namespaces and job not in jobs and self._index.has_datasets(job)
        ]
        gone = [job.name for job in extra if job in retired]
        extra = [job for job in extra if job not in retired]
        problems = [
            f"extra job: {job}, which reads {listed(map(self._matching.label, self._index.inputs[job]))}"
            f" and writes {listed(map(self._matching.label, self._index.outputs[job]))}"
            for job in extra
        ]
        but = f", but those of removed pipelines: {listed(gone)}" if gone else ""
        return _outcome("exact", problems, f"no other job has datasets{but}", extra)

    def _private(self, reference: str) -> Outcome:
        rule = PrivateColumn(self._contract, Matching(self._contract, self._lineage.stated_index), reference)
        steps = [visit.step for _, visit in rule.leaks]
        places = [step.place for step in steps if step.place] if steps else rule.columns
        return _outcome(
            f"private.{reference}",
            rule.problems(),
            rule.summary(),
            dict.fromkeys(step.job for step in steps if step.place is None),
            dict.fromkeys(place.dataset for place in places),
        )

    def _fresh(self, short: str, limit_s: float) -> Outcome:
        timeline, found = self._lineage.require_timeline("fresh_within"), self._matching.datasets[short]
        if found and all(self._index.datasets[dataset].dropped for dataset in found):
            return _outcome(f"fresh.{short}", [f"stale: {short} has been dropped"], "", datasets=found)
        written_s = max(filter(None, map(timeline.last_written_s, found)), default=None)
        if written_s is None:
            return _outcome(f"fresh.{short}", [f"stale: no run has written {short}"], "", datasets=found)
        age_s = max(self._lineage.now_s - written_s, 0)
        detail = (
            f"{short} was written {span(age_s)} ago, at {moment(written_s)}; the limit is {span(limit_s)}"
        )
        return _outcome(
            f"fresh.{short}", [f"stale: {detail}"] if age_s > limit_s else [], detail, datasets=found
        )
