"""The experiment has a trial for each change, between two baselines."""

import time
from collections.abc import Mapping

from lab.core.errors import CheckError, InputError
from lab.core.progress import Progress
from lab.core.store import UnreadableError
from lab.definition.documents import mistake, suggestion
from lab.definition.proving import Change
from lab.experiments.proving.changes import values_by_column
from lab.experiments.proving.claims import claims_on
from lab.experiments.proving.copies import copies_in, looks_copied, moves_of
from lab.experiments.proving.effects import Outputs, columns_of, same_rows
from lab.experiments.proving.evidence import Evidence, Trial
from lab.experiments.proving.keys import found_key
from lab.experiments.proving.plans import Plan
from lab.experiments.proving.reruns import Reruns
from lab.experiments.proving.rules import Place
from lab.experiments.proving.samples import Sample, rows_in, stated_key
from lab.experiments.proving.scratch import Scratch, TrialFailedError
from lab.lineage.model.graph import Column
from lab.lineage.model.index import Index
from lab.lineage.wording import listed, span

# Halving fewer columns than this would take more runs than trying each.
_SMALLEST_HALVED = 4


class Trials:
    def __init__(self, plan: Plan, scratch: Scratch, progress: Progress) -> None:
        self._plan, self._scratch, self._progress = plan, scratch, progress
        self._reruns = Reruns(plan.lab, scratch, plan.samples, progress)
        self.evidence = Evidence(
            {cell for each in plan.samples.values() for row in each.rows() for cell in row.values()},
            untested=dict(plan.untested),
            looks_past_keys=not (plan.experiment.input and plan.experiment.keys),
        )
        # Whether a job has failed on a change that the lab file asks for.
        self.has_failed = False
        self._stated: dict[str, tuple[str, ...]] = {}
        # The columns that were meant to share a run, and needed their own.
        self._apart: set[Place] = set()
        self._runs, self._began = 0, time.monotonic()
        self._planned = 2 + sum(len(each.changes) for each in plan.choices.values())

    def run(self) -> None:
        choices = self._plan.choices
        self._baseline("the baseline")
        self._require_targets()
        if not self.evidence.keys:
            self._progress.warn("The jobs write to no dataset of the lab file, so nothing can be compared.")
            return
        groups = self._groups()
        together = [place for group in groups for place in group]
        rounds = [
            {place: change for place in group for change in choices[place].changes[number : number + 1]}
            for group in groups
            for number in (0, 1)
        ]
        self._planned -= sum(len(each) - 1 for each in rounds if each)
        for place in (each for each in choices if each not in together):
            for change in choices[place].changes:
                self._alone(place, change)
            self._follow_up(place)
        # This late, so that it also exposes what varies slowly, such as the hour of loading.
        self._baseline("the baseline again")
        decided = [self._together(each) for each in rounds if each]
        if not all(decided):
            self._planned += 1
            for place in together:
                self._follow_up(place)
            self._baseline("the baseline once more")
        for trial in () if self._plan.experiment.changes else self.evidence.trials:
            self.evidence.untested.pop(trial.place, None)

    def _groups(self) -> list[list[Place]]:
        """Guess which columns can share a run. What the lab file asks for is always run as it stands."""
        plan, evidence, graph = self._plan, self.evidence, self._scratch.lineage().graph
        index, nodes = (
            Index(graph),
            {name: self._scratch.name_in(graph, name) for name in plan.lab.file.datasets},
        )
        rows = {name: sample.rows() for name, sample in plan.samples.items()}

        # Those that the graph has nothing on go apart, since a path that is missing begins at one of them.
        groups: dict[bool, list[Place]] = {True: [], False: []}
        for place in () if plan.experiment.changes else plan.choices:
            source = Column(nodes[place.dataset].namespace, nodes[place.dataset].name, place.column)
            values = {row.get(str(place.column)) for row in rows[place.dataset]}
            claims = {name: claims_on(index, source, nodes[name]) for name in evidence.keys}
            if place.column not in plan.samples[place.dataset].spec.key and all(
                looks_copied(values, claims[name], evidence.baseline(name), key)
                for name, key in evidence.keys.items()
            ):
                groups[any(each.direct for each in claims.values())].append(place)
        return [group for group in groups.values() if len(group) > 1]

    def _alone(self, place: Place, change: Change) -> None:
        samples = self._changed({place: change})
        try:
            outputs = self._run(f"other values of {self._label(place)}", samples)
        except TrialFailedError as failure:
            self._progress.warn(f"On other values of {self._label(place)}, {failure.cause}")
            said = " ".join(failure.cause.replace("\n  |", " ").split())
            self.evidence.untested[place] = f"on other values, {said[:300].removesuffix('.')}"
            self.has_failed |= bool(self._plan.experiment.changes)
        else:
            self.evidence.trials.append(Trial(place, change, _values(samples, place), outputs))

    def _follow_up(self, place: Place) -> None:
        """Try the changes that only the column's first runs can show to be needed."""
        evidence, choice = self.evidence, self._plan.choices[place]
        filled = [name for name in evidence.keys if evidence.baselines[0][name]]
        trials = [each for each in evidence.trials if each.place == place]
        has_worked = any(all(each.outputs[name] for name in filled) for each in trials)
        has_new_keys = any(
            evidence.effect(each.outputs, name, evidence.noise(name)).keys
            for each in trials
            if each.change.append and each.copies is None
            for name in filled
        )
        for change in (None if has_worked else choice.spare, choice.for_keys if has_new_keys else None):
            if change:
                self._planned += 1
                self._alone(place, change)

    def _together(self, changes: Mapping[Place, Change]) -> bool:
        """Change the columns in one run, and return whether that was enough to tell their effects apart."""
        places = list(changes)
        if len(places) == 1:
            self._apart.update(places)
            self._alone(places[0], changes[places[0]])
            return False
        # Such a column may lead into a key, and rotated along with the others it would only reorder the rows.
        if apart := [[place] for place in places if place in self._apart]:
            self._planned -= 1
            self._in_parts(changes, [*apart, [place for place in places if place not in self._apart]])
            return False
        samples = self._changed(changes)
        rows = {name: (self._plan.samples[name].rows(), each.rows()) for name, each in samples.items()}
        moves = {place: moves_of(*rows[place.dataset], str(place.column)) for place in places}
        try:
            outputs = self._run(f"other values of {listed(map(self._label, places), 4)}", samples)
            copies = copies_in(self.evidence, outputs, moves)
        except TrialFailedError:
            copies = None
        if copies is not None:
            self.evidence.trials += [
                Trial(place, change, _values(samples, place), outputs, copies[place])
                for place, change in changes.items()
            ]
            return True
        size = (len(places) + 1) // 2 if len(places) >= _SMALLEST_HALVED else 1
        self._in_parts(changes, [places[start : start + size] for start in range(0, len(places), size)])
        return False

    def _in_parts(self, changes: Mapping[Place, Change], parts: list[list[Place]]) -> None:
        self._planned += sum(map(bool, parts))
        for part in filter(None, parts):
            self._together({place: changes[place] for place in part})

    def _changed(self, changes: Mapping[Place, Change]) -> dict[str, Sample]:
        samples = {place.dataset: self._plan.samples[place.dataset] for place in changes}
        for place, change in changes.items():
            samples[place.dataset] = samples[place.dataset].with_change(str(place.column), change)
        return samples

    def _label(self, place: Place) -> str:
        return str(place.column if self._plan.experiment.input else place)

    def _run(self, what: str, changed: Mapping[str, Sample]) -> Outputs:
        # The first run is on cold engines, and says little of the others.
        if self._runs == 1:
            self._began = time.monotonic()
        left_s = (time.monotonic() - self._began) / max(self._runs - 1, 1) * (self._planned - self._runs)
        left = f" (about {span(round(left_s))} left)" if self._runs > 1 else ""
        self._runs += 1
        # Only the baseline shows which of the chosen changes can share a run.
        planned = f" of {self._planned}" if self._runs > 1 or self._plan.experiment.changes else ""
        self._progress.say(f"Run {self._runs}{planned}: {what}{left}")
        self._reruns.run(changed)
        try:
            return {name: rows_in(self._scratch.datasets[name], name) for name in self.evidence.keys}
        except UnreadableError as error:
            # A view is computed only when it is read.
            raise TrialFailedError(error.cause) from None

    def _baseline(self, what: str) -> None:
        evidence = self.evidence
        try:
            outputs = self._run(what, {})
        except TrialFailedError as failure:
            raise CheckError(f"On {what}, {failure.cause}", "Mend the job.") from None
        evidence.baselines.append(outputs if evidence.baselines else self._first_outputs())
        # What a run of several columns has shown holds only under the keys of that moment.
        if not self._plan.experiment.keys and len(evidence.baselines) <= 2:
            for name, rows in evidence.baselines[0].items():
                evidence.keys[name] = self._stated[name] or found_key(rows, evidence.baselines[-1][name])

    def _first_outputs(self) -> Outputs:
        """Settle which datasets are compared, and read them."""
        plan, evidence, datasets = self._plan, self.evidence, self._scratch.datasets
        if keys := plan.experiment.keys:
            evidence.keys, evidence.last_counts = dict(keys), list(plan.experiment.last_counts)
            outputs = {name: rows_in(datasets[name], name) for name in keys}
            self._require_keys(outputs)
            return outputs
        outputs = {}
        for name in (each for each in datasets if each not in self._scratch.fixed):
            try:
                rows = rows_in(datasets[name], name)
            except UnreadableError as error:
                evidence.untested[Place(name)] = error.cause.removesuffix(".")
                continue
            if name in plan.samples and same_rows(rows, plan.samples[name].rows()):
                continue
            if not rows:
                evidence.untested[Place(name)] = "the baseline leaves it empty"
            outputs[name], key = rows, stated_key(datasets[name]) if rows else ()
            self._stated[name] = key if columns_of(rows).issuperset(key) else ()
            evidence.last_counts += [name] * bool(self._stated[name] and datasets[name].ordered)
        return outputs

    def _require_targets(self) -> None:
        outputs = self.evidence.baselines[0]
        known = [Place(name, each) for name, rows in outputs.items() for each in sorted(columns_of(rows))]
        for asked in self._plan.question.targets:
            if not any(map(asked.overlaps, known)):
                cause = f"{asked} is untested: the baseline leaves no value there to compare."
                raise InputError(cause, suggestion(str(asked), map(str, known)))

    def _require_keys(self, baseline: Outputs) -> None:
        for name, key in self.evidence.keys.items():
            keys, found = ["prove", "keys", name], columns_of(baseline[name])
            if not baseline[name]:
                self._progress.warn(f"The baseline leaves {name} empty, so little can be confirmed there.")
            for column in key if baseline[name] else ():
                if column not in found:
                    cause = f"no row of {name} has a column {column!r}"
                    raise mistake(self._plan.lab.path, keys, cause, suggestion(column, found))


def _values(samples: Mapping[str, Sample], place: Place) -> list[object]:
    return values_by_column(samples[place.dataset].values).get(str(place.column), [])
