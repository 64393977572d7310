"""Every server runs in one image: a Debian base with the artifacts copied onto it."""

import shutil
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from lab.artifacts.cache import Cache
from lab.artifacts.pins import digest_of
from lab.artifacts.recipes import Packages, Program, Requirements
from lab.core.files import link_or_copy, open_to_all
from lab.core.progress import Progress
from lab.runtimes.compose import engine
from lab.runtimes.templates import render

INSTALL_ROOT = "/opt/lab"
# Debian's `nobody`. Some servers insist on a user who has a name.
USER_ID = 65534
USER = f"{USER_ID}:{USER_ID}"
# Only a compiler would read these.
_NOT_NEEDED = shutil.ignore_patterns("jmods", "src.zip", "conda-meta", "*.a")


@dataclass(frozen=True)
class Image:
    cache: Cache
    base: str
    artifacts: Collection[str]
    volumes: tuple[str, ...]

    @property
    def tag(self) -> str:
        return self._stages()[-1]._own_tag()

    def build(self, progress: Progress) -> None:
        if engine.has_image(self.tag):
            return
        for stage in self._stages():
            if not engine.has_image(tag := stage._own_tag()):
                progress.say(f"Building the image {tag} from {', '.join(stage.artifacts)}")
                with tempfile.TemporaryDirectory(prefix=".image-", dir=self.cache.root) as context:
                    stage.write_context(Path(context))
                    engine.docker(
                        *("build", "--quiet", "--platform", "linux/amd64", "--tag", tag, context),
                        timeout_s=3600,
                        remedy=f"If {self.base} cannot be pulled, name another Debian in LAB_BASE_IMAGE.",
                    )

    def write_context(self, folder: Path) -> None:
        ordered = [name for layer in self._layers() for name in layer]
        (folder / "empty").mkdir(parents=True)
        (folder / "empty" / ".keep").touch()
        (folder / "Dockerfile").write_text(self._dockerfile(ordered))
        for name in ordered:
            source = self.cache.path(name)
            shutil.copytree(
                source, folder / name, symlinks=True, ignore=_NOT_NEEDED, copy_function=link_or_copy
            )
            # Clients run as the user, not as the files' owner.
            open_to_all(folder / name)

    def _layers(self) -> tuple[list[str], list[str]]:
        """Split the artifacts into the large ones, which seldom change, and the rest."""
        recipes = self.cache.recipes
        large = sorted(name for name in self.artifacts if isinstance(recipes[name], Program | Packages))
        for_host = (
            name for name, each in recipes.items() if isinstance(each, Requirements) and not each.beside
        )
        return large, sorted(set(self.artifacts).difference(large, for_host))

    def _stages(self) -> tuple["Image", "Image"]:
        """With two images, a changed jar does not send the gigabytes beneath it to the engine again."""
        large, small = self._layers()
        lower = replace(self, artifacts=large)
        return lower, replace(self, base=lower._own_tag(), artifacts=small)

    def _own_tag(self) -> str:
        # A warm-up fits only the very files that it was made from, so their times count too.
        stamps = [(each.name, each.stat().st_mtime_ns) for each in map(self.cache.path, self.artifacts)]
        return f"lineage-lab:{digest_of(self._dockerfile(self.artifacts), stamps)}"

    def _dockerfile(self, names: Collection[str]) -> str:
        return render(
            "compose/Dockerfile",
            base=self.base,
            artifacts=names,
            volumes=self.volumes,
            root=INSTALL_ROOT,
            user=USER,
        )
