"""Runs the producer as the lab does."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, str(ROOT / "jobs" / "produce_orders.py")]


def environment(**settings):
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("KAFKA_", "LAB_BATCH"))
    }
    paths = os.pathsep.join([str(ROOT / "emitters"), str(ROOT / "jobs")])
    return inherited | {"PYTHONPATH": paths, "OPENLINEAGE_DISABLED": "true"} | settings
