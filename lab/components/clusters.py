"""The components whose jobs can run on an outside cluster share this code. It is no component itself."""

from collections.abc import Iterator
from itertools import chain
from urllib.parse import urlsplit

from lab.core.access import Access
from lab.core.component import Component, Plan
from lab.core.endpoints import Endpoint
from lab.core.engine import Mistake
from lab.core.http import is_loopback
from lab.definition.clusters import Cluster, ClusterEntry
from lab.definition.documents import mistake
from lab.definition.lab import ENVIRONMENT_REFERENCE, Lab


class ClusterComponent(Component):
    """Its `outside_model` is a ClusterEntry."""

    def outside(self, plan: Plan) -> Cluster | None:
        lab = plan.lab
        entry = lab.outside_services().get(self.name)
        if not isinstance(entry, ClusterEntry):
            return None
        for keys, cause, remedy in chain(_entry_mistakes(lab, entry), self.cluster_mistakes(lab, entry)):
            raise mistake(lab.path, ["services", self.outside_key, *keys], cause, remedy)
        written = getattr(lab.file.services, self.outside_key)
        reference = ENVIRONMENT_REFERENCE.fullmatch(written.password or written.token or "")
        variable = reference[1] if reference else None
        access = Access(**entry.files(lab.folder), user=entry.user, secret_variable=variable)
        checkpoints = getattr(entry, "checkpoints", None) or ""
        return Cluster(entry.url.rstrip("/"), access, f"lab-{plan.lab_id}", checkpoints.rstrip("/"))

    def outside_endpoint(self, outside: Cluster) -> Endpoint:
        return outside.endpoint

    def check_lab(self, lab: Lab) -> None:
        for key in ("password", "token"):
            secret = getattr(getattr(lab.file.services, self.outside_key), key, None)
            if secret and not ENVIRONMENT_REFERENCE.fullmatch(secret):
                cause = f"the {key} must come from a variable, since `lab down` needs it and stores no secret"
                remedy = f"Export it, and write `{key}: ${{env:NAME}}`."
                raise mistake(lab.path, ["services", self.outside_key, key], cause, remedy)

    def cluster_mistakes(self, lab: Lab, entry: ClusterEntry) -> Iterator[Mistake]:
        """Yield what keeps this lab's jobs from working there, as far as the lab file shows."""
        if is_on_this_machine(entry.url):
            return
        outside = lab.outside_services()
        for each in lab.used_components(outside=outside):
            # Jobs are told of a server through variables, and any job may use any such server.
            is_for_jobs = bool(each.servers and each.own_endpoint("", 0, from_container=False).variables)
            if is_for_jobs and (each.name not in outside or is_on_this_machine(outside[each.name].url)):
                key = each.outside_key or each.name
                cause = f"this cluster cannot reach `{key}`, which is on this machine's loopback"
                yield (), cause, f"Name a server that it can reach as services.{key}."


def is_on_this_machine(url: str) -> bool:
    return is_loopback(urlsplit(f"//{url.rpartition('//')[2].split(',')[0]}").hostname or "")


def _entry_mistakes(lab: Lab, entry: ClusterEntry) -> Iterator[Mistake]:
    try:
        url = urlsplit(entry.url)
        is_plain = bool(url.hostname) and url.port != 0 and not {"@", "?", "#"}.intersection(entry.url)
    except ValueError:
        is_plain = False
    if not is_plain:
        remedy = "Write https://HOST:PORT, and give credentials as `user` and `password`."
        yield ("url",), "this is not a plain address", remedy
    files = entry.files(lab.folder)
    for key, path in files.items():
        if not (lab.folder / path).is_file():
            yield (key,), f"there is no file {path}", "Paths are relative to the lab file."
    for first, second in (("cert", "key"), ("user", "password")):
        if bool(getattr(entry, first)) != bool(getattr(entry, second)):
            yield (), f"`{first}` and `{second}` go together", "Give both, or neither."
    if entry.token and entry.password:
        yield ("token",), "a request carries a token or a password, not both", "Take one of them out."
    if entry.url.startswith("http:"):
        if files:
            yield ("url",), "certificates are of no use without TLS", "Write https://."
        if (entry.password or entry.token) and not is_on_this_machine(entry.url):
            yield ("url",), "the credentials would cross the network unencrypted", "Write https://."
