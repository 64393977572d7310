"""Run a drill's `sql`, and its `undo`, in the lab's source database."""

from typing import Protocol, runtime_checkable

from lab.core.endpoints import Endpoints
from lab.core.errors import InputError
from lab.definition.documents import mistake
from lab.definition.lab import Lab
from lab.lifecycle.session import Session


@runtime_checkable
class Alterable(Protocol):
    """A drill can run statements in such a component's server."""

    outside_key: str

    def alter(self, endpoints: Endpoints, statements: str, *, drilled: bool) -> None:
        """Run all statements or none, unless the server is `drilled`, or is not, as they would leave it."""


def own_database(lab: Lab) -> Alterable | None:
    found = (each for each in lab.components if isinstance(each, Alterable))
    return next((each for each in found if not lab.names_outside(each.outside_key)), None)


def forget_statements(session: Session) -> None:
    """`lab reset` ends a drill without its `undo`, so the database may still count as drilled."""
    if database := own_database(session.lab):
        database.alter(session.context.endpoints, "SELECT", drilled=False)


def run_statements(session: Session, name: str | None, *, undo: bool) -> None:
    lab, database = session.lab, own_database(session.lab)
    drill = lab.file.drills.get(name or "")
    if not (name and drill and drill.sql and database):
        return
    try:
        database.alter(session.context.endpoints, drill.undo if undo else drill.sql, drilled=not undo)
    except InputError as error:
        cause = f"none of these statements has run. {error.cause}"
        remedy = f"Mend them, and run `lab drill {'--undo' if undo else name}` again."
        raise mistake(lab.path, ["drills", name, "undo" if undo else "sql"], cause, remedy) from None
