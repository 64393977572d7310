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
    return inherited | {"PYTHONPATH": str(ROOT / "emitters"), "OPENLINEAGE_DISABLED": "true"} | settings
