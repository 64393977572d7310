"""Evidence is what the runs have shown, in the lab file's names and apart from any graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lab.definition.proving import Change
from lab.experiments.proving.effects import Effect, Outputs, Row, compare, last_of_each_key
from lab.experiments.proving.rules import Place


@dataclass(frozen=True)
class Trial:
    place: Place
    change: Change
    # The changed column's new values.
    values: Sequence[object]
    outputs: Outputs
    # In a run that changed several columns: the columns of each dataset that are copies of this one.
    copies: Mapping[str, frozenset[str]] | None = None


@dataclass
class Evidence:
    # Every value of the unchanged sources, as rows spell it.
    input_values: set[str] = field(default_factory=set)
    baselines: list[Outputs] = field(default_factory=list)
    # The datasets that are compared.
    keys: dict[str, tuple[str, ...]] = field(default_factory=dict)
    last_counts: list[str] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    # Each with its reason.
    untested: dict[Place, str] = field(default_factory=dict)
    # Whether columns are compared whole where a change has left no rows to match.
    looks_past_keys: bool = True

    def rows(self, outputs: Outputs, name: str) -> list[Row]:
        return last_of_each_key(outputs[name], self.keys[name]) if name in self.last_counts else outputs[name]

    def baseline(self, name: str) -> list[Row]:
        return self.rows(self.baselines[0], name)

    def noise(self, name: str) -> Effect:
        """Return how the baselines differ from each other."""
        effects = [
            compare(self.baseline(name), self.rows(each, name), self.keys[name])
            for each in self.baselines[1:]
        ]
        return Effect(
            frozenset(column for each in effects for column in each.values),
            any(each.rows_came_or_went for each in effects),
        )

    def effect(self, outputs: Outputs, name: str, noise: Effect) -> Effect:
        after = self.rows(outputs, name)
        return compare(self.baseline(name), after, self.keys[name], self.input_values, noise.values)
