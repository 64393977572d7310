"""These are the keys of a `command` pipeline."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self

import msgspec

from lab.core.engine import PROCESS_KEYS, Mistake, Pipeline, Scalar, as_text, require_file
from lab.core.files import is_source

# Tools that read these files and folders without being told.
_IMPLIED = {
    "make": ("Makefile", "makefile"),
    "uv": ("pyproject.toml", "src"),
    "poetry": ("pyproject.toml", "src"),
}
_TOKEN = re.compile(r"""[^\s=;&|()"'`]+""")
_COMMENT = re.compile(r"(^|\s)#.*")
_SHEBANG = re.compile(rb"#!.*\b(ba|da|z)?sh\b")


class CommandPipeline(Pipeline, frozen=True, tag="command"):
    """A program on this machine. `python` is the lab's own, which has the Kafka and OpenLineage clients."""

    run: Annotated[tuple[Scalar, ...], msgspec.Meta(min_length=1)]
    process_keys = PROCESS_KEYS

    def program_files(self, folder: Path) -> list[Path]:
        folder, words = self.working_folder(folder), list(map(str, self.run))
        script = next((word for word in words[1:] if not word.startswith("-")), "")
        if script and words[words.index(script, 1) - 1] == "-m":
            package = script.partition(".")[0]
            return [path for path in (folder / f"{package}.py", folder / package) if path.exists()]
        return [folder / name for name in (words[0], script) if _is_file(folder, name)]

    def words(self, folder: Path) -> list[str]:
        """Return the command's words, the code that its shell scripts name, and what its tools imply."""
        folder, words = self.working_folder(folder), list(map(as_text, self.run))
        tokens = _tokens(" ".join(words))
        words += tokens
        unread, scripts = list(tokens), set()
        while unread:
            name = os.path.normpath(unread.pop())
            if name not in scripts and _is_shell_script(folder, name):
                scripts.add(name)
                found = _script_tokens(folder, name)
                tokens += found
                unread += found
                # Pipelines that share a script would otherwise take each other's outputs for their code.
                words += filter(is_source, found)
        modules = [
            each.partition(".")[0] for key, each in pairwise(tokens) if key in ("-m", "import", "from")
        ]
        is_dbt = any(Path(each).name in ("dbt", "dbt-ol") for each in tokens)
        projects = [each for each in (".", *tokens) if is_dbt and _is_file(folder, f"{each}/dbt_project.yml")]
        # Seeds are named apart, since a project's folder often holds its database too.
        seeds = [f"{project}/seeds" for project in projects]
        return [*words, *scripts, *modules, *(f"{module}.py" for module in modules), *projects, *seeds]

    def with_file(self, folder: Path, file: str) -> Self | None:
        """Replace the first `-m MODULE` or file with the same suffix, else the program's own file."""
        words = list(map(as_text, self.run))
        if self.cwd:
            file, folder = str(folder / file), self.working_folder(folder)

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
            yield from require_file(self.working_folder(folder), str(self.run[1]), "run", 1)


def _tokens(text: str) -> list[str]:
    found = _TOKEN.findall(text)
    return found + [name for each in found for name in _IMPLIED.get(Path(each).name, ())]


def _script_tokens(folder: Path, script: str) -> list[str]:
    """Add the files that a script finds after a `cd`, or beside itself as `$HERE/load.py`."""
    found = _tokens(_COMMENT.sub("", (folder / script).read_text("utf-8", "replace")))
    places = {str(Path(script).parent), *(each for key, each in pairwise(found) if key == "cd")}
    names = {re.sub(r"^[$][^/]*", "", each) for each in found}
    paths = (f"{place}/{name}" for place in places for name in names)
    return found + [path for path in paths if _is_file(folder, path)]


def _is_shell_script(folder: Path, word: str) -> bool:
    path = folder / word
    if not (_is_file(folder, word) and path.is_relative_to(folder) and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        has_shebang = bool(_SHEBANG.match(file.readline(200)))
    return has_shebang or path.suffix in (".sh", ".bash", ".mk") or path.name.lower() == "makefile"


def _is_file(folder: Path, word: str) -> bool:
    # Unlike Path.is_file, this takes a word that is too long for a file's name.
    return os.path.isfile(folder / word)  # noqa: PTH113
