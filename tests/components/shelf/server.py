"""How a shelf is started."""

import sys

from lab.core.probes import HttpProbe
from lab.core.server import Launch, Service, Site


def _launch(site: Site) -> Launch:
    program = f"{site.lab_code}/lab/components/shelf/program.py"
    return Launch(command=(sys.executable, program, site.bind, str(site.port("shelf"))))


SHELF = Service(
    name="shelf",
    launch=_launch,
    probe=HttpProbe("shelf", "/"),
    artifacts=(),
    memory_limit_mib=128,
    memory_usual_mib=20,
    ports={"shelf": 8000},
    name_in_lineage="shelf:8000",
    pages={"shelf": "shelf"},
)
