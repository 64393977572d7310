"""The lab's processes inherit only a part of the user's environment."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from lab.core.component import Component
from lab.core.engine import Context
from lab.core.files import write_atomically
from lab.core.lineage_clients import AIRFLOW_VARIABLES, CLIENT_FILE, client_settings, client_variables
from lab.resources import EMITTERS

# These would point a job at the user's own Python or lineage backend. Components add their own.
_WITHHELD = (
    "LAB_INTERNAL_",
    "OPENLINEAGE",
    "PYTHON",
    "VIRTUAL_ENV",
    "CONDA_",
    "LC_",
    "LANG",
    *AIRFLOW_VARIABLES,
)


def proxy_exemptions() -> dict[str, str]:
    """Return the user's NO_PROXY with loopback added, in both spellings that clients read."""
    named = (os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "").split(",")
    hosts = (
        "*" if named == ["*"] else ",".join(dict.fromkeys(filter(None, [*named, "127.0.0.1", "localhost"])))
    )
    return {"NO_PROXY": hosts, "no_proxy": hosts}


def python_path(lab_folder: Path) -> str:
    paths = [str(EMITTERS), str(lab_folder), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    return os.pathsep.join(dict.fromkeys(filter(None, paths)))


def job_variables(context: Context) -> dict[str, str]:
    """Return what a job on this machine needs, run by the lab or by hand, and write its client's file."""
    url, folder = context.endpoints.journal, context.lab.folder
    file = context.home.absolute() / "run" / CLIENT_FILE
    write_atomically(file, client_settings(url, [folder / CLIENT_FILE]))
    own = client_variables(url, file) | proxy_exemptions() | {"PYTHONPATH": python_path(folder)}
    return context.endpoints.environment() | own


def inherited_environment(components: Iterable[Component]) -> dict[str, str]:
    withheld = (*_WITHHELD, *(prefix for each in components for prefix in each.withheld_variables))
    kept = {name: value for name, value in os.environ.items() if not name.startswith(withheld)}
    # The lab's own Python may have been installed with `pip install --user`.
    kept |= {name: os.environ[name] for name in ("PYTHONUSERBASE",) if name in os.environ}
    ours = {
        # A JVM in the C locale cannot open a path with other letters than ASCII's.
        "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
        "PYTHONUNBUFFERED": "1",
        "AWS_EC2_METADATA_DISABLED": "true",
        # glibc would keep an arena of freed memory for nearly every thread.
        "MALLOC_ARENA_MAX": "2",
    }
    return kept | ours | proxy_exemptions()
