"""These folders ship with the package. They are inside it in a wheel, and beside it in a checkout."""

import sys
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent

CONNECTORS = ROOT / "connectors"
EMITTERS = ROOT / "emitters"
JOBS = ROOT / "jobs"
STACKS = ROOT / "stacks"


def make_emitters_importable() -> None:
    """Let the lab share code with its jobs. The packages are not installed, but shipped as a folder."""
    if str(EMITTERS) not in sys.path:
        sys.path.insert(0, str(EMITTERS))
