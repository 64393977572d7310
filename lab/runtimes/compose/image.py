"""The image that every server runs in: a Debian base with the artifacts copied onto it."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from lab.artifacts.cache import Cache
from lab.artifacts.pins import digest_of
from lab.artifacts.recipes import Packages, Program
from lab.core.files import link_or_copy
from lab.core.programs import run_program
from lab.core.progress import Progress
from lab.runtimes.compose import engine
from lab.runtimes.templates import render
from lab.runtimes.unprivileged import open_to_all

INSTALL_ROOT = "/opt/lab"
# Debian's `nobody`. PostgreSQL and Hadoop insist on a user who has a name.
USER_ID = 65534
USER = f"{USER_ID}:{USER_ID}"
# Only a compiler would read these.
_NOT_NEEDED = shutil.ignore_patterns("jmods", "src.zip", "conda-meta", "*.a")


def _layers(cache: Cache, names: Iterable[str]) -> tuple[list[str], list[str]]:
    """The large artifacts, which seldom change, and the rest."""
    large = sorted(name for name in names if isinstance(cache.recipes[name], Program | Packages))
    return large, sorted(set(names) - set(large))


def _tag(cache: Cache, base: str, names: list[str]) -> str:
    # A start-up archive fits only the very files that it was made from, so their times count too.
    folders = [cache.path(name) for name in names]
    stamps = [(each.name, each.stat().st_mtime_ns) for each in folders]
    return f"lineage-lab:{digest_of(_dockerfile(base, names), stamps)}"


def _dockerfile(base: str, names: list[str]) -> str:
    return render("compose/Dockerfile", base=base, artifacts=names, root=INSTALL_ROOT, user=USER)


def image_tag(cache: Cache, base: str, names: Iterable[str]) -> str:
    large, small = _layers(cache, names)
    return _tag(cache, _tag(cache, base, large), small)


def ensure_image(cache: Cache, base: str, names: Iterable[str], progress: Progress) -> None:
    """In two steps, so that a changed jar does not send the gigabytes beneath it to the engine again."""
    if engine.has_image(image_tag(cache, base, names)):
        return
    for layer in _layers(cache, names):
        tag = _tag(cache, base, layer)
        if not engine.has_image(tag):
            progress.say(f"Building the image {tag} from {', '.join(layer)}")
            with tempfile.TemporaryDirectory(prefix=".image-", dir=cache.root) as context:
                write_context(cache, base, layer, Path(context))
                run_program(
                    ["docker", "build", "--quiet", "--platform", "linux/amd64", "--tag", tag, context],
                    timeout_s=3600,
                    remedy=f"If {base} cannot be pulled, set LAB_BASE_IMAGE to a Debian image that can.",
                )
        base = tag


def write_context(cache: Cache, base: str, names: Iterable[str], folder: Path) -> None:
    ordered = [name for layer in _layers(cache, names) for name in layer]
    (folder / "empty").mkdir(parents=True)
    (folder / "empty" / ".keep").touch()
    (folder / "Dockerfile").write_text(_dockerfile(base, ordered))
    for name in ordered:
        shutil.copytree(
            cache.path(name), folder / name, symlinks=True, ignore=_NOT_NEEDED, copy_function=link_or_copy
        )
        # Clients run as the user, not as the files' owner.
        open_to_all(folder / name)
