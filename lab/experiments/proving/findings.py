"""Set the evidence of all runs against a graph."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import msgspec

from lab.experiments.proving.breaks import Breaks
from lab.experiments.proving.claims import Claims, claimed_places, claims_on
from lab.experiments.proving.closer import closer_look
from lab.experiments.proving.effects import Effect, columns_of, is_content, past_keys
from lab.experiments.proving.evidence import Evidence, Trial
from lab.experiments.proving.masks import arrives, masked_paths
from lab.experiments.proving.rules import Place
from lab.experiments.proving.verdicts import judge
from lab.lineage.model.columns import overlaps
from lab.lineage.model.gaps import columns_to_explain
from lab.lineage.model.graph import Column, Name, column_order
from lab.lineage.model.index import Index
from lab.lineage.model.nodes import Node
from lab.lineage.questions.proof import Break, Pair, Untested
from lab.lineage.questions.walk import Walk

_WEIGHT = {"unconfirmed": 0, "confirmed": 1, "missing": 2}


class Findings:
    """`nodes` has the graph's name for each dataset of the lab file."""

    def __init__(self, evidence: Evidence, index: Index, nodes: Mapping[str, Name]) -> None:
        self._evidence, self._index, self._nodes = evidence, index, nodes
        self._noise = {name: evidence.noise(name) for name in evidence.keys}

    def column(self, place: Place) -> Column:
        node = self._nodes[place.dataset]
        return Column(node.namespace, node.name, place.column)

    def pairs(self, reported: Index | None = None) -> list[Pair]:
        """`reported` is the graph without what the jobs' SQL has added, if it has."""
        pairs: list[Pair] = []
        for place in dict.fromkeys(each.place for each in self._evidence.trials):
            stated = claimed_places(reported, self.column(place)) if reported else None
            for pair in self._pairs_from(place):
                derived = stated is not None and pair.verdict != "missing" and pair.target not in stated
                pairs.append(msgspec.structs.replace(pair, derived=derived))
        return sorted(pairs, key=lambda pair: (column_order(pair.target), column_order(pair.source)))

    def varying(self) -> Iterator[Place]:
        for name, noise in self._noise.items():
            yield from (Place(name, column) for column in sorted(noise.values))
            if noise.rows_came_or_went:
                yield Place(name)

    def left_out(self, source: str) -> Iterator[Place]:
        """Yield the columns that the graph has for a source, and that nothing else accounts for."""
        known = [*(each.place for each in self._evidence.trials), *self._evidence.untested]
        places = (
            Place(source, each) for each in columns_to_explain(self._index.columns(self._nodes[source]), ())
        )
        return (place for place in places if not any(map(place.overlaps, known)))

    def unexplained(self, pairs: Sequence[Pair]) -> Iterator[Place]:
        """Yield the output columns that differ from row to row, for a reason that no run has found."""
        evidence = self._evidence
        for name in evidence.keys:
            baseline, dataset = evidence.baselines[0][name], self._nodes[name]
            judged = [each.target.field for each in pairs if each.target.dataset == dataset]
            known = [*filter(None, judged), *self._noise[name].values]
            for column in sorted(filter(is_content, columns_of(baseline))):
                if any(overlaps(column, each) for each in known):
                    continue
                old = {row.get(column) for row in baseline}
                new = {row.get(column) for trial in evidence.trials for row in trial.outputs[name]}
                if len(old) > 1 and new <= old:
                    yield Place(name, column)

    def not_compared(self, sources: Sequence[str]) -> Iterator[Untested]:
        """Yield the datasets that the graph has downstream of the sources, and that no run has read."""
        starts = [self._nodes[each] for each in sources]
        walks = (
            Walk(self._index, Node("dataset", each.namespace, each.name), downstream=True) for each in starts
        )
        downstream = {place.dataset for walk in walks for place in walk.places}
        known = [*self._evidence.keys, *(each.dataset for each in self._evidence.untested if not each.column)]
        for name in sorted(downstream - {*starts, *(self._nodes[each] for each in known)}):
            section = "keys" if name in self._nodes.values() else "datasets"
            yield Untested(name.namespace, name.name, None, f"it is not under `{section}`")

    def _pairs_from(self, place: Place) -> list[Pair]:
        source, evidence = self.column(place), self._evidence
        trials = [each for each in evidence.trials if each.place == place]
        judged = [pair for name in evidence.keys for pair in self._judged(source, trials, name)]
        # One effect is enough, and one that has no path outweighs all.
        pairs = {pair.target: pair for pair in sorted(judged, key=lambda pair: _WEIGHT[pair.verdict])}
        pairs.pop(source, None)
        breaks = Breaks(self._index, source, pairs.values(), [self._nodes[each] for each in evidence.keys])
        for target, pair in pairs.items():
            if pair.verdict == "missing":
                pairs[target] = msgspec.structs.replace(pair, breaks=breaks.before(target))
        return list((pairs | {pair.target: pair for pair in self._unmasked(source, trials)}).values())

    def _judged(self, source: Column, trials: Sequence[Trial], name: str) -> Iterator[Pair]:
        evidence, dataset, noise = self._evidence, self._nodes[name], self._noise[name]
        key, claims = evidence.keys[name], self._claims(source, dataset)
        reaches_key = claims_key = any(overlaps(each, column) for each in claims.direct for column in key)
        for trial in trials:
            if trial.copies is not None:
                effect = Effect(trial.copies[name])
            elif trial.change.rotate and reaches_key:
                # Rows that have traded keys differ in every column, which would confirm any edge.
                effect = Effect()
            else:
                effect = evidence.effect(trial.outputs, name, noise)
                if evidence.looks_past_keys and not noise.rows_came_or_went:
                    effect = closer_look(evidence, trial, name, effect, noise, claims.looked_up)
            reaches_key = reaches_key or bool(effect.rewritten_keys)
            yield from judge(source, dataset, key, claims, effect, noise)
            if evidence.looks_past_keys and effect.rows_came_or_went and not noise.rows_came_or_went:
                whole = past_keys(evidence.baseline(name), evidence.rows(trial.outputs, name), key)
                yield from judge(source, dataset, (), claims, whole, noise) if claims_key else ()

    def _claims(self, source: Column, dataset: Name) -> Claims:
        claims = claims_on(self._index, source, dataset)
        if source.dataset == dataset and source.field:
            # A job writes to this source, where the changed values are no effect of it.
            return replace(claims, direct=claims.direct | {source.field})
        return claims

    def _unmasked(self, source: Column, trials: Sequence[Trial]) -> Iterator[Pair]:
        evidence, names = self._evidence, {self._nodes[name]: name for name in self._evidence.keys}
        for target, edges in masked_paths(self._index, source).items():
            name = names.get(target.dataset)
            if (
                name
                and target != source
                and any(
                    arrives(each, evidence.baselines[0][name], each.outputs[name], target.field)
                    for each in trials
                    if each.copies is None or any(overlaps(target.field, copy) for copy in each.copies[name])
                )
            ):
                edges.sort(key=lambda edge: (edge.job, column_order(edge.target), column_order(edge.source)))
                breaks = tuple(Break(edge.job, (edge.source,), edge.target) for edge in edges)
                yield Pair(source, target, "missing", unmasked=True, breaks=breaks)
