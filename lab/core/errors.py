"""An error that a user sees has a cause, a remedy and an exit code, and never a traceback."""

from pathlib import Path


class LabError(Exception):
    """This is the base of every error that comes from the user or the machine, and not from a bug."""

    exit_code = 3

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}\n{self.remedy}" if self.remedy else self.cause


class CheckError(LabError):
    """A check failed, or one of the user's jobs did."""

    exit_code = 1


class InputError(LabError):
    """The command was used wrongly, or a file cannot be taken as it is."""

    exit_code = 2


class ServiceError(LabError):
    """A server, a download or the machine failed."""

    exit_code = 3


def error_at(path: Path, line: int, cause: str, remedy: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}", remedy)
