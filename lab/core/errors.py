"""The errors that a user sees: a cause, a remedy and an exit code, never a traceback."""


class LabError(Exception):
    """Base of every error that is the user's or the machine's, not a bug of ours."""

    exit_code = 3

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}\n{self.remedy}" if self.remedy else self.cause


class CheckError(LabError):
    """Something that was to be checked or run for the user turned out wrong."""

    exit_code = 1


class InputError(LabError):
    """Bad usage, or a file that cannot be taken as it is."""

    exit_code = 2


class ServiceError(LabError):
    """A server, a download or the machine failed."""

    exit_code = 3
