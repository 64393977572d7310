"""Run the functions of a lab's `checks` file, and report their results as lineage."""

import inspect
import sys
import traceback
import types
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from lab.core.checks import Check
from lab.core.datasets import Data, Datasets
from lab.core.errors import InputError, LabError
from lab.core.store import UnreadableError
from lab.definition.lab import Lab
from lab.journal.client import JournalClient
from lab.journal.own_events import quality_report
from lab.lineage.model.graph import Graph

DataCheck = Callable[[Data], object]
_PREFIX = "check_"


def load_data_checks(lab: Lab) -> dict[str, DataCheck]:
    """Return the checks by the names of their results: `data.` and what follows `check_`."""
    if lab.file.checks is None:
        return {}
    path = lab.folder / lab.file.checks
    module = types.ModuleType(f"lab_checks_{path.stem}")
    module.__file__ = str(path)
    # Dataclasses look their module up.
    sys.modules[module.__name__] = module
    try:
        exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - the user's own code
        raise InputError(_described(error, path), "Mend the lab's checks file.") from None
    checks: dict[str, DataCheck] = {
        f"data.{name.removeprefix(_PREFIX)}": value
        for name, value in vars(module).items()
        if name.startswith(_PREFIX) and inspect.isfunction(value)
    }
    if not checks:
        raise InputError(
            f"{path} has no function named {_PREFIX}*.", "Add one, or take `checks` out of the lab file."
        )
    return checks


def run_data_check(name: str, check: DataCheck, data: Data) -> Check:
    try:
        detail = check(data)
    except (UnreadableError, InputError) as error:
        return Check(name, "failed", str(error))
    except LabError:
        # A server that fails is no verdict on the data.
        raise
    except (Exception, SystemExit) as error:  # noqa: BLE001 - the user's own code
        said = str(error) if isinstance(error, AssertionError) else ""
        return Check(name, "failed", said or _described(error, Path(check.__code__.co_filename)))
    # `return total == 7`, `yield` and `async def` are easy mistakes, and none of them may pass.
    if not (detail is None or detail is True or isinstance(detail, str)):
        if inspect.iscoroutine(detail):
            detail.close()
        return Check(
            name, "failed", f"It returned {detail!r:.80}. A check that passes returns a text or nothing."
        )
    return Check(name, "passed", detail if isinstance(detail, str) else "")


def _described(error: BaseException, path: Path) -> str:
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
    ]
    line = error.lineno if isinstance(error, SyntaxError) else lines[-1] if lines else 1
    return f"{path}:{line}: {type(error).__name__}: {error}"


def report_quality(
    journal: JournalClient,
    datasets: Datasets,
    graph: Graph,
    checks: Sequence[Check],
    row_counts: Mapping[str, int],
) -> None:
    """Report `check_lake` and `check_lake__prices` as assertions about the dataset `lake`."""
    for name, store in datasets.items():
        results = [check for check in checks if check.name.partition("__")[0] == f"data.{name}"]
        if results and (nodes := store.nodes(graph)):
            journal.post(quality_report(nodes[0], results, row_counts.get(name)))
