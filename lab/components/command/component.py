"""Commands need no server: they run on this machine."""

from lab.core.component import Component


class Command(Component):
    name = "command"


COMPONENT = Command()
