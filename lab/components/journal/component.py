"""This module declares the journal as a part of a lab."""

from lab.components.journal.server import journal
from lab.core.component import Component, Plan
from lab.core.server import Service
from lab.definition.documents import mistake
from lab.definition.lab import Lab


class Journal(Component):
    name = "journal"
    servers = (journal(),)

    def plan_servers(self, plan: Plan) -> list[Service]:
        lab = plan.lab
        return [
            journal(lab.contract, plan.settings.api_key, lab.file.journal, in_container=plan.in_containers)
        ]

    def check_lab(self, lab: Lab) -> None:
        if not (entry := lab.file.journal):
            return
        host, _, port = entry.listen.partition(":")
        if not 0 < int(port) < 2**16:
            raise mistake(lab.path, ["journal", "listen"], f"{port} is no port", "Give one from 1 to 65535.")
        if host == "0.0.0.0" and not entry.url:
            cause = "0.0.0.0 is no address that another machine could send to"
            raise mistake(lab.path, ["journal", "listen"], cause, "Say as `url` how the journal is reached.")


COMPONENT = Journal()
