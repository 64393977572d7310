"""Refine an effect by the changed values themselves, and by the rows that their keys could not match."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from decimal import Decimal

from lab.definition.proving import Change
from lab.experiments.proving.changes import is_numeral
from lab.experiments.proving.effects import (
    Effect,
    Row,
    cells_of,
    columns_of,
    compare,
    counted,
    is_content,
    plain,
)
from lab.experiments.proving.evidence import Evidence, Trial

# So many numbers or rows do not agree by chance.
_SEVERAL = 3


def closer_look(
    evidence: Evidence, trial: Trial, name: str, effect: Effect, noise: Effect, looked_up: Collection[str]
) -> Effect:
    """`looked_up` are the columns in which a join may put numbers equal to the changed ones."""
    before, after, key = evidence.baseline(name), evidence.rows(trial.outputs, name), evidence.keys[name]
    if not effect.values and not effect.rows_came_or_went:
        return effect
    columns = columns_of([*before, *after])
    differing = {each for each in columns if counted(before, [each]) != counted(after, [each])}
    inputs, given = set(map(plain, evidence.input_values)), set(map(str, trial.values))
    arrived, let_in = set(), set()
    for column in filter(is_content, differing):
        old, new = ({plain(row[column]) for row in rows if column in row} for rows in (before, after))
        gained = new - old
        if gained and gained <= inputs - given:
            let_in.add(column)
        if (text := trial.change.append or trial.change.prepend) and not text.isdigit():
            has_arrived = bool((gained & given) - inputs)
        else:
            has_arrived = (
                gained <= given and column not in looked_up and _has_shifted(old, gained, trial.change)
            )
        if has_arrived:
            arrived.add(column)
    rewritten = _rewritten(before, after, key, evidence.input_values, noise) | arrived.intersection(key)
    return replace(
        effect,
        # Where rows have only traded keys, a key column that holds what it held has had no part in that.
        keys=effect.keys & differing,
        rewritten_keys=effect.rewritten_keys | rewritten,
        arrived=frozenset(arrived),
        let_in=frozenset(let_in),
        not_traded=frozenset(() if effect.rows_came_or_went else differing),
    )


def _has_shifted(old: set[str], gained: set[str], change: Change) -> bool:
    """A count may grow into the range of the new values, but hardly several by the change's own step."""
    if change.add and all(map(is_numeral, old | gained)):
        step = Decimal(str(change.add))
        return len({Decimal(each) + step for each in old} & set(map(Decimal, gained))) >= _SEVERAL
    return change.is_shift and len(gained) >= _SEVERAL


def _rewritten(
    before: Sequence[Row], after: Sequence[Row], key: Sequence[str], inputs: Collection[str], noise: Effect
) -> frozenset[str]:
    """Return the key columns under whose new values some rows came back, as one branch of a union does."""
    old_keys, new_keys = counted(before, key), counted(after, key)
    went = [row for row in before if cells_of(row, key) not in new_keys]
    came = [row for row in after if cells_of(row, key) not in old_keys]
    if len(went) != len(came) or len(came) < _SEVERAL:
        return frozenset()
    known = {*inputs, *(row[column] for row in before for column in key if column in row)}
    return compare(went, came, key, known, noise.values).rewritten_keys
