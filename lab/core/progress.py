"""Long steps tell the user what they are doing through a Progress. This base class prints nothing."""

from typing import Literal

Kind = Literal["package", "server", "job"]
State = Literal["waiting", "fetching", "starting", "ready", "running", "catching up", "caught up", "done"]


class Progress:
    def say(self, message: str) -> None:
        """Report that a step has begun or ended."""

    def warn(self, message: str) -> None:
        """Report something that the user should know, though the command goes on."""

    def downloading(self, *, expected_bytes: int = 0, received_bytes: int = 0) -> None:
        """Add to the totals of all downloads."""

    def status(self, kind: Kind, name: str, state: State) -> None:
        """Report what a package from PyPI, a server or a job is doing now. Only a live view shows it."""
