"""How long steps tell the user what they are doing. This base is silent; the CLI's prints."""


class Progress:
    def say(self, message: str) -> None:
        """A step has begun or ended."""

    def warn(self, message: str) -> None:
        """Something that the user should know, though the command goes on."""

    def downloading(self, *, expected_bytes: int = 0, received_bytes: int = 0) -> None:
        """Add to the totals of all downloads."""
