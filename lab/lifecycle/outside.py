"""Ask each outside server one real question, so that a wrong address or password is named at once."""

import functools

from lab.core.component import Component, Plan
from lab.core.endpoints import Endpoints
from lab.core.errors import ServiceError
from lab.core.steps import Step, run_steps


def check_outside_servers(plan: Plan, endpoints: Endpoints) -> None:
    outside = [each for each in plan.lab.components if each.outside(plan)]
    run_steps({each.name: Step(functools.partial(_ask, each, plan, endpoints)) for each in outside})


def _ask(component: Component, plan: Plan, endpoints: Endpoints) -> None:
    try:
        component.check_outside(plan, endpoints)
    except ServiceError as error:
        key = component.outside_key
        also = f", or {component.outside_variable}" if component.outside_variable else ""
        raise ServiceError(
            f"The outside server `{key}` is unreachable or refuses the credentials. {error.cause}",
            f"Check services.{key} in the lab file{also}. No job was submitted.",
        ) from None
