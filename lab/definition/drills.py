"""The drills of a lab file: named ways to break the lab on purpose."""

import msgspec


class Drill(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`replace` gives pipelines other files, by pipeline name."""

    replace: dict[str, str] = {}
