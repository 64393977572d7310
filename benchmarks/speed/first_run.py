"""A newcomer's `make lab-up`: a fresh tree, and nothing in any cache."""

import tempfile
from pathlib import Path

from benchmarks.commits import export_checkout, export_commit
from benchmarks.speed.sides import NATIVE, Figures, Side, scratch
from benchmarks.speed.start import PROGRESS_LINE, Lines, start

_CACHES = ("LAB_CACHE", "PIP_CACHE_DIR", "UV_CACHE_DIR", "XDG_CACHE_HOME")


def first_run(commit: str | None) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder, "tree")
        tree.mkdir()
        if commit:
            export_commit(commit, tree)
        else:
            export_checkout(tree)
        # HOME stays, since the settings of mirrors are there.
        caches = {name: str(Path(folder, name.lower())) for name in _CACHES}
        with scratch(Side(tree, tree / ".venv" / "bin" / "python", commit), caches) as lab:
            figures, lines = start(lab, ["make", "-C", str(tree), "lab-up", f"ARGS={' '.join(NATIVE)}"])
    return figures | {"spans": spans(lines, figures["seconds"])}


def spans(lines: Lines, seconds: float) -> dict[str, tuple[float, float]]:
    """Return when each phase began and ended, as far as the lines tell. Phases may overlap."""
    said = [(at, match) for at, line in lines if (match := PROGRESS_LINE.match(line))]

    def moments(words: str) -> list[float]:
        return [at for at, match in said if words in match[2]]

    ready, cached, verifying = moments("is ready"), moments("is in the cache"), moments("Verifying")
    # The lab's lines carry its own clock, which starts when the installation is over.
    installed = said[0][0] - float(said[0][1][1])
    found = {"install": (0.0, installed), "fetch": (installed, max(cached, default=installed))}
    # No line tells when the archives are done, so the first server's start is in this span.
    if (preparing := moments("Preparing quicker starts")) and preparing[0] < ready[0]:
        found["archives"] = (preparing[0], ready[0])
    found["servers ready"] = (ready[0], ready[-1])
    return found | {"jobs": (ready[-1], verifying[0]), "checks": (verifying[0], seconds)}
