"""How column names relate: a struct holds its members, whatever quotes and letter case an emitter uses."""

from functools import lru_cache
from itertools import accumulate

from lab.lineage.model.spelling import column_key as column_key


@lru_cache(maxsize=65_536)
def enclosing_keys(field: str) -> tuple[str, ...]:
    """The keys of the structs that hold the field, outermost first, and then its own."""
    return tuple(accumulate(column_key(field).split("."), "{}.{}".format))


def overlaps(one: str | None, other: str | None) -> bool:
    """Whether two fields share values. None stands for all of a dataset's fields."""
    if one is None or other is None:
        return True
    keys, other_keys = enclosing_keys(one), enclosing_keys(other)
    return keys[-1] in other_keys or other_keys[-1] in keys
