"""pyiceberg 0.12 turns a null list or map of structs into an empty one, on reading and on writing."""

import functools
from collections.abc import Callable
from typing import Any

import pyarrow as pa
from pyarrow import compute
from pyiceberg.io.pyarrow import ArrowProjectionVisitor


@functools.cache
def keep_null_collections() -> None:
    """Mend pyiceberg in this process. It offers no way to hand in another projection."""
    for name in ("list", "map"):
        setattr(ArrowProjectionVisitor, name, _with_nulls(getattr(ArrowProjectionVisitor, name)))


def _with_nulls(project: Callable[..., Any]) -> Callable[..., Any]:
    def mended(visitor: Any, kind: Any, original: Any, *parts: Any) -> Any:
        projected = project(visitor, kind, original, *parts)
        if projected is None or projected.null_count == original.null_count:
            return projected
        return compute.if_else(original.is_valid(), projected, pa.scalar(None, projected.type))

    return mended
