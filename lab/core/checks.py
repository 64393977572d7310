"""The result of one check, and of a whole verification."""

from typing import Literal

import msgspec

Status = Literal["passed", "failed", "skipped"]
Store = Literal["marquez", "journal", "events"]


class Check(msgspec.Struct, frozen=True):
    """`name` is stable across releases; `detail` is for people and may span lines."""

    name: str
    status: Status
    detail: str


class Verdict(msgspec.Struct, frozen=True):
    """All checks of one verification, and the store that the lineage was read from."""

    lineage: Store
    checks: tuple[Check, ...]

    @property
    def ok(self) -> bool:
        return all(check.status != "failed" for check in self.checks)

    def as_json(self) -> dict[str, object]:
        return {"ok": self.ok, "lineage": self.lineage, "checks": msgspec.to_builtins(self.checks)}
