"""A lab file's drills are named ways to break the lab on purpose."""

import msgspec


class Drill(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a drill does to the lab. docs/drills.md describes each key."""

    about: str = ""
    # Other files to run, by pipeline.
    replace: dict[str, str] = {}
    # Streaming pipelines to stop.
    stop: tuple[str, ...] = ()
    # Pipelines that are meant to fail.
    fails: tuple[str, ...] = ()
    # The producer's arguments, for one more batch.
    produce: tuple[str | int, ...] | None = None
    # Tables that are filled again from the start, with the further columns that each has meanwhile.
    rebuild: dict[str, dict[str, str]] = {}
    # Statements for the source database, and those that take them back.
    sql: str = ""
    undo: str = ""
    # Streaming pipelines that get a new run at undo, since a run keeps every edge that it has reported.
    restart: tuple[str, ...] = ()
    # What to look at: commands, each with what it shows.
    look: dict[str, str] = {}
