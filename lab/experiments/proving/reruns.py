"""Run again only what a change can reach. The lab file and the data tell that, and never the lineage."""

from collections.abc import Collection, Mapping

from lab.core.progress import Progress
from lab.definition.lab import Lab
from lab.experiments.proving.effects import Outputs, same_rows
from lab.experiments.proving.samples import Sample, rows_in
from lab.experiments.proving.scratch import Scratch, TrialFailedError
from lab.lineage.wording import listed


def downstream(
    lab: Lab, changed: Collection[str], writes: Mapping[str, set[str]]
) -> tuple[set[str], set[str]]:
    """Return the pipelines to run and the datasets to empty. One without `reads` may read anything."""
    pipelines: set[str] = set()
    datasets = set(changed)
    while further := [
        name
        for name in writes.keys() - pipelines
        if not (reads := lab.file.pipelines[name].reads)
        or not writes[name]
        or datasets & {*reads, *writes[name]}
        or pipelines.intersection(lab.file.pipelines[name].after)
    ]:
        pipelines.update(further)
        datasets.update(*(writes[name] for name in further))
    return pipelines, datasets


class Reruns:
    def __init__(
        self, lab: Lab, scratch: Scratch, baseline: Mapping[str, Sample], progress: Progress
    ) -> None:
        self._lab, self._scratch, self._baseline, self._progress = lab, scratch, baseline, progress
        # Streams run side by side, so the data does not show which of them wrote a dataset.
        has_streams = any(each.is_streaming for each in lab.file.pipelines.values())
        self._watch = not has_streams and len(baseline) > 1 and len(scratch.pipelines) > 1
        # The sources that hold changed values, or None if the datasets are not those of a whole run.
        self._changed: set[str] | None = None
        self._written: Outputs = {}
        self._sparing: dict[str, bool] = {}

    def run(self, changed: Mapping[str, Sample]) -> None:
        """Bring the datasets to what the pipelines make of the baseline with these samples in it."""
        scratch, pipelines, kept = self._scratch, set(self._scratch.pipelines), set[str]()
        if self._watch and changed:
            # Asked first, since finding it out uses the datasets.
            stale = {*changed, *(self._changed or ())}
            if all([self._spares_some(each) for each in sorted(stale)]) and self._changed is not None:  # noqa: C419
                pipelines, emptied = downstream(self._lab, stale, scratch.writes)
                kept = scratch.datasets.keys() - emptied
        self._changed = None
        scratch.load({**self._baseline, **changed}, kept)
        scratch.run(pipelines, watch=self._watch)
        self._changed = set(changed)
        if self._watch and not changed:
            self._written = self._read(scratch.writes)

    def _spares_some(self, source: str) -> bool:
        """`reads` may be incomplete, so the pipelines to be spared must do the same without the source."""
        if source not in self._sparing:
            scratch = self._scratch
            spared = set(scratch.pipelines) - downstream(self._lab, [source], scratch.writes)[0]
            self._sparing[source] = False
            if spared:
                self._progress.say(f"Testing whether {listed(sorted(spared))} can do without {source}")
                self._changed = None
                scratch.load({name: each for name, each in self._baseline.items() if name != source})
                try:
                    scratch.run(spared, watch=True)
                except TrialFailedError:
                    return False
                self._sparing[source] = all(
                    rows and same_rows(rows, self._written.get(name, ()))
                    for name, rows in self._read(spared).items()
                )
        return self._sparing[source]

    def _read(self, pipelines: Collection[str]) -> Outputs:
        names = {name for each in pipelines for name in self._scratch.writes[each]}
        return {name: rows_in(self._scratch.datasets[name], name) for name in names}
