"""Commands need no server: they run on this machine."""

from lab.components.command.engine import ENGINE
from lab.core.component import Component


class Command(Component):
    name = "command"
    engines = (ENGINE,)


COMPONENT = Command()
