"""A struct holds the values of its members, whatever quotes and letter case an emitter uses."""

from functools import lru_cache
from itertools import accumulate

from lab.lineage.model.spelling import column_key


@lru_cache(maxsize=65_536)
def enclosing(field: str) -> tuple[str, ...]:
    """List the structs that hold the field, outermost first, and then the field itself."""
    return tuple(accumulate(field.split("."), "{}.{}".format))


def holds(struct: str, field: str) -> bool:
    """Tell whether `struct` is the field, or a struct around it."""
    return column_key(struct) in enclosing(column_key(field))


def overlaps(one: str | None, other: str | None) -> bool:
    """Tell whether two fields share values. None stands for all of a dataset's fields."""
    return one is None or other is None or holds(one, other) or holds(other, one)
