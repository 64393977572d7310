"""Shelf as a part of a lab."""

from lab.core.component import Component
from lab.core.endpoints import Endpoint

from .engine import ShoutEngine
from .server import SHELF
from .store import WordsStore


class Shelf(Component):
    name = "shelf"
    servers = (SHELF,)
    engines = (ShoutEngine(),)
    stores = (WordsStore,)
    withheld_variables = ("SHELF_",)

    def own_endpoint(self, host: str, port: int, *, from_container: bool) -> Endpoint:
        url = f"http://{host}:{port}"
        return Endpoint(url, variables={"SHELF_URL": url})


COMPONENT = Shelf()
