"""This module declares the journal as a part of a lab."""

from lab.components.journal.server import journal
from lab.core.component import Component, Plan
from lab.core.server import Service


class Journal(Component):
    name = "journal"
    servers = (journal(),)

    def plan_servers(self, plan: Plan) -> list[Service]:
        return [journal(plan.lab.contract, plan.settings.api_key, in_container=plan.in_containers)]


COMPONENT = Journal()
