"""A command refuses to write its result over one of its own inputs, under whatever name or link."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lab.core.errors import InputError

_STANDARD_INPUT = 0


def refuse_overwriting(output: Path | None, inputs: Iterable[Path | int | None]) -> None:
    """An input is a path or an open file's descriptor."""
    if output and output.is_file() and any(_is_same(output, each) for each in inputs):
        raise InputError(
            f"{output} is an input of this command, and would be overwritten.", "Write to another file."
        )


def protect_sources(output: Path | None, locations: Sequence[str], *others: Path | None) -> None:
    """Protect what --from names or, with no `locations`, the running lab's own files."""
    if output:
        refuse_overwriting(output, others)
        refuse_overwriting(output, _source_files(output, locations) if locations else _lab_files())


def command_inputs(command: Sequence[str]) -> Iterator[Path | int]:
    """Yield the files that a command's words may name: also in `--in=FILE`, `-m MODULE` and `sh -c`."""
    yield _STANDARD_INPUT
    for word in {*command, *" ".join(command).replace("=", " ").split()}:
        yield from (Path(word), Path(f"{word.replace('.', '/')}.py"))


def _source_files(output: Path, locations: Sequence[str]) -> Iterator[Path | int]:
    from lab.lineage.readers.event_files import files_under, holds_events

    for location in locations:
        yield _STANDARD_INPUT if location == "-" else Path(location)
        # The newest events of a journal that was killed are only in its store's write-ahead log.
        yield Path(f"{location}-wal")
        # A folder's other files, such as the last result of this same command, are not read.
        yield from (file for file in files_under(location) if _is_same(output, file) and holds_events(file))


def _lab_files() -> Iterator[Path]:
    from lab.lifecycle.home import Home, shown_settings

    home = shown_settings().home
    yield home / "state.json"
    yield from home.glob("servers/journal/data/*")
    if (state := Home(home).read()) and state.file:
        yield Path(state.file)


def _is_same(output: Path, other: Path | int | None) -> bool:
    try:
        return other is not None and os.path.samestat(output.stat(), os.stat(other))  # noqa: PTH116
    except (OSError, ValueError):
        return False
