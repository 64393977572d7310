"""Run the pinned Maven on the pinned JDK: `python -m tools.mvn ARGUMENTS`."""

import os
import subprocess
import sys

from lab.artifacts.cache import Cache
from lab.artifacts.fetching import fetch
from lab.artifacts.maven import user_arguments
from lab.artifacts.platforms import host_platform
from lab.artifacts.recipes import pinned_recipes
from lab.artifacts.trust import TRUST_STORE_PASSWORD, java_trust_store
from lab.core.files import write_atomically
from lab.core.progress import Progress
from lab.definition.settings import read_settings


def maven_command() -> list[str]:
    """Maven's launcher is started directly, as its shell script splits options at spaces."""
    cache = Cache(read_settings().cache, pinned_recipes(), host_platform())
    fetch(cache, ["jdk", "maven"], Progress())
    launcher = next(cache.path("maven").rglob("plexus-classworlds*.jar"))
    maven_home = launcher.parent.parent
    trust_store = cache.folder("maven") / "trust.jks"
    write_atomically(trust_store, java_trust_store())
    return [
        str(cache.path("jdk") / "bin" / "java"),
        "-XX:TieredStopAtLevel=1",
        f"-Djavax.net.ssl.trustStore={trust_store}",
        f"-Djavax.net.ssl.trustStorePassword={TRUST_STORE_PASSWORD}",
        f"-Dmaven.home={maven_home}",
        f"-Dclassworlds.conf={maven_home / 'bin' / 'm2.conf'}",
        f"-Dmaven.multiModuleProjectDirectory={os.curdir}",
        *("-cp", str(launcher), "org.codehaus.plexus.classworlds.launcher.Launcher"),
        *("--batch-mode", "--no-transfer-progress", *user_arguments()),
    ]


if __name__ == "__main__":
    sys.exit(subprocess.call([*maven_command(), *sys.argv[1:]]))
