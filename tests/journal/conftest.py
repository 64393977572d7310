import json
from itertools import groupby

import pytest

from lab.journal import relay
from tests.journal.servers import http_server


class Target:
    def __init__(self):
        self.accepted, self.keys, self.posts = [], set(), 0
        self.requests = 0
        self.post_status = lambda body: 201
        self.get_status, self.listing = 200, {"namespaces": []}

    def __call__(self, method, path, headers, body):
        self.requests += 1
        self.keys.add(headers["Authorization"])
        if method == "GET":
            return self.get_status, self.listing
        self.posts += 1
        status = self.post_status(body)
        if status == 201:
            self.accepted.append(json.loads(body))
        return status, "the reason"

    def jobs(self):
        """In order, without immediate duplicates."""
        return [name for name, _ in groupby(each["job"]["name"] for each in self.accepted)]


@pytest.fixture
def target(monkeypatch):
    monkeypatch.setattr(relay, "_PAUSES_S", (0.001,))
    target = Target()
    with http_server(target) as target.url:
        yield target
