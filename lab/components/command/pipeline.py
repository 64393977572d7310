"""These are the keys of a `command` pipeline."""

import os
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self

import msgspec

from lab.core.engine import Mistake, Pipeline, Scalar, as_text, require_file


class CommandPipeline(Pipeline, frozen=True, tag="command"):
    """A program on this machine. `python` is the lab's own, which has the Kafka and OpenLineage clients."""

    run: Annotated[tuple[Scalar, ...], msgspec.Meta(min_length=1)]

    def program_files(self, folder: Path) -> list[Path]:
        words = list(map(str, self.run))
        script = next((word for word in words[1:] if not word.startswith("-")), "")
        if script and words[words.index(script, 1) - 1] == "-m":
            package = script.partition(".")[0]
            return [path for path in (folder / f"{package}.py", folder / package) if path.exists()]
        return [folder / name for name in (words[0], script) if _is_file(folder, name)]

    def words(self, folder: Path) -> list[str]:
        words = list(map(as_text, self.run))
        modules = [word.partition(".")[0] for flag, word in pairwise(words) if flag == "-m"]
        # dbt takes the project in its working folder without being told.
        is_dbt = any(Path(word).name in ("dbt", "dbt-ol") for word in " ".join(words).split())
        project = [".", "seeds"] if is_dbt and _is_file(folder, "dbt_project.yml") else []
        return [*words, *modules, *(f"{module}.py" for module in modules), *project]

    def with_file(self, folder: Path, file: str) -> Self | None:
        """Replace the first `-m MODULE` or file with the same suffix, else the program's own file."""
        words = list(map(as_text, self.run))

        for index, word in enumerate(words):
            if word == "-m" and file.endswith(".py"):
                return self._replacing(index, index + 2, file)
            option, equals, value = word.rpartition("=") if word.startswith("-") else ("", "", word)
            if Path(value).suffix == Path(file).suffix and _is_file(folder, value):
                return self._replacing(index, index + 1, f"{option}{equals}{file}")
        scripts = [index for index, word in enumerate(words[:2]) if _is_file(folder, word)]
        return self._replacing(scripts[-1], scripts[-1] + 1, file) if scripts else None

    def _replacing(self, start: int, end: int, word: str) -> Self:
        # A program with no folder in its name would be looked for on the PATH.
        word = f"./{word}" if start == 0 and "/" not in word else word
        return msgspec.structs.replace(self, run=(*self.run[:start], word, *self.run[end:]))

    def mistakes(self, folder: Path) -> Iterator[Mistake]:
        if self.run[0] == "python" and len(self.run) > 1 and str(self.run[1]).endswith(".py"):
            yield from require_file(folder, str(self.run[1]), "run", 1)


def _is_file(folder: Path, word: str) -> bool:
    # Unlike Path.is_file, this takes a word that is too long for a file's name.
    return os.path.isfile(folder / word)  # noqa: PTH113
