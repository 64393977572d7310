"""The lab's processes inherit only a part of the user's environment."""

import os
import sys
from collections.abc import Iterable

from lab.core.component import Component

# These would point a job at the user's own Python or lineage backend. Components add their own.
_WITHHELD = ("OPENLINEAGE", "PYTHON", "VIRTUAL_ENV", "CONDA_", "LC_", "LANG")


def proxy_exemptions() -> dict[str, str]:
    """Return the user's NO_PROXY with loopback added, in both spellings that clients read."""
    named = (os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "").split(",")
    hosts = (
        "*" if named == ["*"] else ",".join(dict.fromkeys(filter(None, [*named, "127.0.0.1", "localhost"])))
    )
    return {"NO_PROXY": hosts, "no_proxy": hosts}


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
