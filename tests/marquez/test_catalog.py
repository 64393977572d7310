"""Paging, against a server that only lists."""

from urllib.parse import parse_qsl, urlsplit

import pytest

from lab.lineage.model.graph import Name
from lab.lineage.readers.marquez.catalog import catalog_of
from tests.journal.servers import http_server

TABLE = Name("db", "orders")


def listing(count, asked, *, reorders=False):
    """With `reorders`, versions of one time change places between two requests, as they may in PostgreSQL."""

    def answer(method, path, headers, body):
        query = {key: int(value) for key, value in parse_qsl(urlsplit(path).query)}
        asked.append(query)
        numbers = list(range(count))
        if reorders and len(asked) % 2 == 0:
            numbers[95:105] = reversed(numbers[95:105])
        page = numbers[query["offset"] :][: query["limit"]]
        return 200, {
            "versions": [{"version": str(each), "createdAt": "2025-01-01T00:00:00Z"} for each in page]
        }

    return http_server(answer)


@pytest.mark.parametrize(("count", "reorders"), [(0, False), (100, False), (250, False), (250, True)])
def test_every_version_is_read_once(count, reorders):
    with listing(count, [], reorders=reorders) as url, catalog_of(url, None) as catalog:
        assert sorted(int(each.version) for each in catalog.versions(TABLE)) == list(range(count))


def test_older_pages_are_asked_for_only_when_needed():
    asked = []
    with listing(1000, asked) as url, catalog_of(url, None) as catalog:
        next(each for each in catalog.versions(TABLE) if each.version == "150")
    assert [query["offset"] for query in asked] == [0, 100]
