"""Each column type has one spelling here, so that engines that mean the same type compare equal."""

import re
from functools import lru_cache

# The spellings on the left are Iceberg's.
_SYNONYMS = {
    "string": ("varchar", "varchar(2147483647)", "text", "character varying", "str", "utf8"),
    "binary": ("bytes", "varbinary", "varbinary(2147483647)", "bytea"),
    "boolean": ("bool",),
    "tinyint": ("byte",),
    "smallint": ("short", "int2", "int16"),
    "int": ("integer", "int4", "int32"),
    "long": ("bigint", "int64"),
    "float": ("real", "float4", "float32"),
    "double": ("double precision", "float8", "float64"),
}
_CANONICAL = {spelling: name for name, spellings in _SYNONYMS.items() for spelling in spellings}
_RENAMED_FAMILIES = {"numeric": "decimal", "dec": "decimal", "character varying": "varchar", "list": "array"}

_NULLABILITY = re.compile(r"(?: not null| \*rowtime\*| \*proctime\*)+(?=$|[,>)])")
_SPACED_PUNCTUATION = re.compile(r" ?([(<,:]) ?| (?=[)>])")
# A bare `timestamp` has a zone in Spark and none in Iceberg, so zones cannot be told apart by spelling.
_TIMESTAMP = re.compile(r"timestamp(?:tz|_[ln]?tz)?(?:\(\d\))?(?: with(?:out)?(?: local)? time zone)?")
_ELEMENT = re.compile(r"(?<=[<,: ])[a-z][a-z0-9_]*(?:\([\d,]+\))?(?=[,>])")
_KINDS = {
    "number": re.compile(
        r"(?:u?(?:tiny|small|medium|big|huge)?int(?:eger)?\d*|long|float\d*|double|decimal|number|(?:big|small)?serial)"
        r"(?:\(.*\))?(?: unsigned)?"
    ),
    "boolean": re.compile("boolean"),
    "time": re.compile(r"(?:date|time|datetime|timestamp)(?:\(.*\))?"),
    "text": re.compile(r"(?:string|binary|n?(?:var)?char2?)(?:\(.*\))?"),
}


@lru_cache(maxsize=4096)
def canonical_type(spelling: str) -> str:
    """Return the type in Iceberg's spelling. One that is not known is only put in lower case."""
    tidy = _SPACED_PUNCTUATION.sub(r"\1", " ".join(spelling.lower().split()))
    tidy = _TIMESTAMP.sub("timestamp", _NULLABILITY.sub("", tidy))
    return _simple(_ELEMENT.sub(lambda element: _simple(element[0]), tidy))


def same_type(one: str | None, other: str | None) -> bool:
    return canonical_type(one or "") == canonical_type(other or "")


def can_hold(holder: str | None, value: str | None, *, cast_to: str | None = None) -> bool:
    """Tell whether the type `holder` could hold a value of type `value`, as it is or as it was last cast.

    A number, a boolean or a time holds only its own kind. Text, a container or a type that is not known holds
    anything, and a value of such a type, text aside, might fit anywhere.
    """
    kind = _kind(holder)
    return kind in (None, "text", _kind(cast_to)) or _kind(value) in (None, kind)


@lru_cache(maxsize=4096)
def _kind(spelling: str | None) -> str | None:
    name = canonical_type(spelling or "")
    return next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(name)), None)


def _simple(spelling: str) -> str:
    if spelling in _CANONICAL:
        return _CANONICAL[spelling]
    family = re.split(r"[(<]", spelling, maxsplit=1)[0]
    spelling = _RENAMED_FAMILIES.get(family, family) + spelling[len(family) :]
    return _CANONICAL.get(spelling) or re.sub(r"^(decimal\(\d+)\)$", r"\1,0)", spelling)
