"""How long a large graph takes to draw, and its page to open and to answer, in Chromium at 1280x720.

Usage, from the project's root: python -m benchmarks.page [--datasets N] [--runs N] [--stale]
Each run has a new browser. The figures are medians of wall time.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from tests.report.browser import Screen, chromium
from tests.report.graphs import warehouse

TIMES_S: dict[str, list[float]] = defaultdict(list)


@contextmanager
def timed(step: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    TIMES_S[step].append(time.perf_counter() - began)


def run_once(folder: Path, datasets: int) -> None:
    for form in ("svg", "html"):
        options = ["--from", "events.jsonl", "--format", form, "--output", f"graph.{form}"]
        with timed(f"lab graph --format {form}"):
            subprocess.run([sys.executable, "-m", "lab", "graph", *options], cwd=folder, check=True)
    with chromium() as browser:
        screen = Screen(browser.new_page(viewport={"width": 1280, "height": 720}))
        with timed("open the page, until it is drawn"):
            screen.open((folder / "graph.html").as_uri())
        with timed("search for a dataset, and go there"):
            screen.find(f"table_{datasets - 1}")
        with timed("light a column's path through every layer"):
            screen.find(f"table_{datasets - 1}.column_3")
        screen.press("Escape", "c", "c")
        with timed("show all nodes"):
            screen.click(screen.page.get_by_role("button", name="Show all"))
        if screen.errors or screen.page.locator("#canvas .dataset").count() != datasets:
            raise SystemExit(f"The page did not draw all datasets. {screen.errors}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=500, help="50 or more")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--stale", action="store_true", help="Run the jobs in reverse, so that most are stale"
    )
    options = parser.parse_args()
    events = warehouse(options.datasets)
    if options.stale:
        events = [
            event | {"eventTime": other["eventTime"]}
            for event, other in zip(events, events[::-1], strict=True)
        ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "events.jsonl").write_text("\n".join(map(json.dumps, events)))
        for _ in range(options.runs):
            run_once(folder, options.datasets)
        print(
            f"{options.datasets} datasets; the page is {(folder / 'graph.html').stat().st_size / 1e6:.1f} MB"
        )
    for step, times_s in TIMES_S.items():
        print(f"{median(times_s):6.2f} s  {step}")


if __name__ == "__main__":
    main()
