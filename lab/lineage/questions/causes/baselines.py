"""These functions find what is usual in a series of times or sizes."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

_BASELINE_RUNS = 10


def rhythm_s(times_s: Sequence[float]) -> float | None:
    """Return the interval at which these came, if they came regularly."""
    gaps = [later - earlier for earlier, later in pairwise(times_s[-_BASELINE_RUNS:])]
    if len(gaps) < 2:
        return None
    usual = median(gaps)
    regular = sum(abs(gap - usual) <= usual / 5 for gap in gaps)
    return usual if regular >= max(2, len(gaps) * 0.7) else None


def jump(values: Sequence[float], factor: float) -> float | None:
    """Return the usual value, if the earlier ones were steady and the last is far from them."""
    earlier, last = values[-_BASELINE_RUNS - 1 : -1], values[-1] if values else 0
    if earlier and last == 0 < min(earlier):
        return median(earlier)
    if len(earlier) < 2 or not (usual := median(earlier)):
        return None
    steady = sum(usual / 1.5 <= value <= usual * 1.5 for value in earlier) >= max(2, len(earlier) * 0.7)
    return usual if steady and not usual / factor < last < usual * factor else None
