"""Events that could not be sent are kept in a folder, if a lab has named one and will send them."""

import os
import time
from pathlib import Path

from openlineage.client.event_v2 import RunEvent
from openlineage.client.serde import Serde

_VARIABLE = "LAB_UNSENT_EVENTS"


def are_waiting() -> bool:
    folder = os.environ.get(_VARIABLE)
    return bool(folder and any(Path(folder).glob("*.json")))


def keep(event: RunEvent) -> bool:
    if not (folder := os.environ.get(_VARIABLE)):
        return False
    partial = Path(folder, f"{time.time_ns():020}-{os.getpid()}.part")
    try:
        partial.parent.mkdir(exist_ok=True)
        with partial.open("w", encoding="utf-8") as stream:
            stream.write(Serde.to_json(event))
            stream.flush()
            os.fsync(stream.fileno())
        partial.rename(partial.with_suffix(".json"))
    except OSError:
        return False
    return True
