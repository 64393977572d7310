"""These folders ship with the package. They are inside it in a wheel, and beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent

CONNECTORS = ROOT / "connectors"
EMITTERS = ROOT / "emitters"
JOBS = ROOT / "jobs"
STACKS = ROOT / "stacks"
