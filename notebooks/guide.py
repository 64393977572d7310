"""Gives the notebooks the `lab` command, the lab's data and events, and ways to show them."""

import html
import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from IPython.display import HTML, display

from lab.report.page import page_frame
from lab.testing import Data, Lab

# Jupyter runs a notebook in its own folder, and `make lab-up` runs in the one above.
_lab = Lab(os.environ.get("LAB_HOME") or Path(__file__).resolve().parent.parent / ".lab")


def lab(*arguments: str | Path, exit_code: int = 0) -> None:
    """Run a `lab` command and print its answer. Any other exit code is an error."""
    result = _lab.cli(*arguments, exit_code=exit_code)
    print(result.stdout or result.stderr, end="")


def ask(*arguments: str | Path) -> Any:
    """Return the answer of a `lab` command, from its JSON."""
    return json.loads(_lab.cli(*arguments, "--json").stdout)


def _is_running(service: str) -> bool:
    return bool(ask("status")["services"].get(service, {}).get("state") == "running")


def need_lineage() -> None:
    """Use the lab or the replay that is running. With neither, replay the recording of the demo."""
    if not _is_running("journal"):
        _lab.cli("replay", "--lineage", "journal", "--speed", "inf")
    print("Reading the running lab." if _is_running("kafka") else "Reading a replay. `lab down` ends it.")


def need_data() -> Data:
    if not _is_running("kafka"):
        raise RuntimeError("This notebook reads the lab's data, which a replay has not. Run `make lab-up`.")
    return _lab.data


def events() -> list[dict[str, Any]]:
    """Return the OpenLineage events that the jobs have sent, oldest first."""
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder, "recording.json")
        _lab.cli("record", recording)
        return list(json.loads(recording.read_bytes())["events"])


def draw(*options: str | Path) -> None:
    """Show the graph page. The options go to `lab graph`."""
    display(HTML(data=f"<div>{page_frame(_lab.cli('graph', '--format', 'html', *options).stdout)}</div>"))


def table(rows: Iterable[Mapping[str, object]], limit: int = 10) -> None:
    shown = list(islice(rows, limit))
    columns = list(dict.fromkeys(column for row in shown for column in row))

    def line(tag: str, cells: Iterable[object]) -> str:
        return "".join(f'<{tag} style="text-align: left">{html.escape(str(cell))}</{tag}>' for cell in cells)

    lines = [line("th", columns), *(line("td", (row.get(each, "") for each in columns)) for row in shown)]
    display(HTML(data=f"<table>{''.join(f'<tr>{each}</tr>' for each in lines)}</table>"))


def show(value: object) -> None:
    """Print JSON, without the two keys that every facet repeats."""

    def short(members: dict[str, object]) -> dict[str, object]:
        return {key: each for key, each in members.items() if key not in ("_producer", "_schemaURL")}

    print(json.dumps(json.loads(json.dumps(value), object_hook=short), indent=2, ensure_ascii=False))
