"""A verification gives a verdict, which holds the result of each check."""

from typing import Literal

import msgspec

Status = Literal["passed", "failed", "skipped"]
Store = Literal["marquez", "journal", "events"]


class Check(msgspec.Struct, frozen=True):
    """A check's `name` is stable across releases. Its `detail` is for people, and may span lines."""

    name: str
    status: Status
    detail: str


class Verdict(msgspec.Struct, frozen=True):
    """A verdict holds all checks of one verification, and the store that the lineage was read from."""

    lineage: Store
    checks: tuple[Check, ...]

    @property
    def ok(self) -> bool:
        return all(check.status != "failed" for check in self.checks)

    def as_json(self) -> dict[str, object]:
        return {"ok": self.ok, "lineage": self.lineage, "checks": msgspec.to_builtins(self.checks)}
