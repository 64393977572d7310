"""An outside cluster runs the lab's jobs beside other people's, and outlives the lab."""

from pathlib import Path

from lab.core.access import Access
from lab.core.endpoints import Endpoint
from lab.core.engine import Text
from lab.definition.lab_file import HttpUrl, Outside


class ClusterEntry(Outside, frozen=True):
    """These are the keys that every cluster has under `services`. Paths are relative to the lab file."""

    url: HttpUrl
    ca: Text | None = None
    cert: Text | None = None
    key: Text | None = None
    user: Text | None = None
    password: Text | None = None
    token: Text | None = None

    def files(self, folder: Path) -> dict[str, str]:
        named = {"ca": self.ca, "cert": self.cert, "key": self.key}
        return {key: str(folder / path) for key, path in named.items() if path}


class Cluster(Outside, frozen=True):
    """A home remembers this of a cluster, so that it can stop its jobs there without the lab file."""

    access: Access
    # Starts the name of whatever the lab makes there.
    owner: str
    # Where its streams keep their place, if the lab file has to say so.
    checkpoints: str = ""

    def container_obstacle(self) -> str | None:
        return "they submit no jobs to a cluster"

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint(self.url, {"owner": self.owner, "checkpoints": self.checkpoints}, access=self.access)
