"""A proof is the result of `lab prove`. Its JSON form is printed, and saved for the graph page."""

import hashlib
from pathlib import Path
from typing import Any, Literal

import msgspec

from lab.core.errors import InputError
from lab.lineage.model.graph import Column, Graph, Name

PROOF_FILE = "proof.json"
Verdict = Literal["confirmed", "unconfirmed", "missing"]
Kind = Literal["direct", "indirect"]


class Break(msgspec.Struct, frozen=True, rename={"sources": "from", "target": "to"}):
    """A job's lineage is wrong about the way from one of these columns to the target."""

    # None if no job reports that it writes the target.
    job: Name | None
    sources: tuple[Column, ...]
    target: Column


class Untested(Column, frozen=True):
    reason: str = ""


class Pair(msgspec.Struct, frozen=True, rename={"source": "from", "target": "to"}):
    """A target with no field stands for the dataset's rows."""

    source: Column
    target: Column
    verdict: Verdict
    kind: Kind = "direct"
    # The graph has only masked paths, and the raw values arrived.
    unmasked: bool = False
    # The graph has the path only from the jobs' SQL.
    derived: bool = False
    # Where a missing path breaks off. Of several, the experiment cannot tell which.
    breaks: tuple[Break, ...] = ()


class Proof(msgspec.Struct, frozen=True, kw_only=True):
    version: Literal[1] = 1
    ok: bool
    lineage: Literal["journal"] = "journal"
    # Tells a later graph from the one that was tested.
    graph_digest: str
    pairs: tuple[Pair, ...]
    # What differed between the two baselines.
    varies: tuple[Column, ...] = ()
    # Input columns that were not changed, and datasets that were not compared.
    untested: tuple[Untested, ...] = ()
    # The `prove` section that repeats the experiment, if the lab chose any of it.
    chosen: dict[str, Any] | None = None


def graph_digest(graph: Graph) -> str:
    ends = sorted(msgspec.json.encode((each.source, each.target, each.direct)) for each in graph.column_edges)
    return hashlib.sha256(b"".join(ends)).hexdigest()[:16]


def read_proof(path: Path) -> Proof | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Proof)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        raise InputError(
            f"{path.name} is damaged, or was written by a newer lineage-lab.", "Run `lab prove` again."
        ) from None
