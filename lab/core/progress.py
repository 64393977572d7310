"""Long steps tell the user what they are doing through a Progress. This base class prints nothing."""


class Progress:
    def say(self, message: str) -> None:
        """Report that a step has begun or ended."""

    def warn(self, message: str) -> None:
        """Report something that the user should know, though the command goes on."""

    def downloading(self, *, expected_bytes: int = 0, received_bytes: int = 0) -> None:
        """Add to the totals of all downloads."""
