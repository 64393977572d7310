"""This module finds pairs of nodes that look like one dataset under two names, and the emitter to fix."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import lru_cache
from itertools import combinations, product

import msgspec

from lab.lineage.model.graph import Name
from lab.lineage.model.index import Index
from lab.lineage.model.sources import Lineage
from lab.lineage.wording import listed

_USUAL_SCHEMES = {
    "s3a": "s3",
    "s3n": "s3",
    "gcs": "gs",
    "abfs": "abfss",
    "wasb": "wasbs",
    "postgresql": "postgres",
    "plaintext": "kafka",
}
_BUCKET_SCHEMES = ("s3", "gs", "abfss", "wasbs")
_FILE_SCHEMES = (*_BUCKET_SCHEMES, "file", "hdfs", "dbfs")
_LOOPBACK = re.compile(r"localhost|127\.[\d.]+|\[?::1\]?|0\.0\.0\.0|host\.docker\.internal")
_ADDRESS = re.compile(r"[\d.]+")
# Beyond this, names that end alike are the partitions of something, and pairing them all is quadratic.
_LARGEST_GROUP = 40
_SEND_SYMLINK = "name the table by its location, with a symlinks facet for its catalog name"


class Lookalike(msgspec.Struct, frozen=True):
    """`usual` is the name to keep, as far as the names themselves tell."""

    usual: Name
    odd: Name
    reason: str
    fix: str


class _Place(msgspec.Struct, frozen=True):
    scheme: str
    servers: tuple[tuple[str, str], ...]
    path: str


@lru_cache(maxsize=4096)
def _place(name: Name) -> _Place:
    scheme, separator, rest = name.namespace.lower().removeprefix("jdbc:").partition(":")
    if not separator or rest[:1].isdigit():
        scheme, rest = ("file", "") if scheme == "file" else ("", name.namespace.lower())
    # A list of brokers may repeat the scheme before each.
    authority, _, prefix = re.sub(r",\s*\w+://", ",", rest).removeprefix("//").partition("/")
    servers = (re.fullmatch(r"(.*?)(?::(\d+))?", each.strip(), re.DOTALL) for each in authority.split(","))
    path = "/".join(part for part in f"{prefix}/{name.name.lower()}".split("/") if part)
    return _Place(scheme, tuple((each[1], each[2] or "") for each in servers if each), path)


def _words(name: Name) -> list[str]:
    return [word for word in re.split(r"[/.]", name.name.lower().replace(".db/", "/")) if word]


def _same_host(one: tuple[str, str], other: tuple[str, str]) -> bool:
    (short, short_port), (long, long_port) = sorted((one, other), key=lambda server: len(server[0]))
    if bool(_LOOPBACK.fullmatch(short)) != bool(_LOOPBACK.fullmatch(long)):
        return True
    if short_port and long_port and short_port != long_port:
        return False
    return short == long or long.startswith(f"{short}.") or bool(_LOOPBACK.fullmatch(short))


def _oddness(name: Name) -> tuple[bool, ...]:
    place = _place(name)
    return (
        "/" not in name.name and place.scheme not in _BUCKET_SCHEMES,
        place.scheme in _USUAL_SCHEMES,
        len(place.servers) > 1,
        any(_LOOPBACK.fullmatch(host) or _ADDRESS.fullmatch(host) for host, _ in place.servers),
        not all(port for _, port in place.servers),
        str(name) != str(name).lower(),
        name.name.endswith("/") or name.namespace.endswith("/"),
    )


def resemblance(one: Name, other: Name) -> tuple[str, str] | None:
    """Say why the two names may be one dataset, and what mends that."""
    if str(one).lower() == str(other).lower():
        return "the names differ only in letter case", "use the same letter case"
    here, there = _place(one), _place(other)
    if here.path == there.path and (why := _same_place(here, there)):
        return why
    location, table = sorted((one, other), key=lambda name: "/" not in name.name)
    is_table = "/" not in table.name and "." in table.name and _place(table).scheme != "kafka"
    if is_table and "/" in location.name and _words(location)[-2:] == _words(table)[-2:]:
        return "one is a table and the other its location, and no symlink joins them", _SEND_SYMLINK
    return None


def _same_place(here: _Place, there: _Place) -> tuple[str, str] | None:
    schemes = {_USUAL_SCHEMES.get(place.scheme, place.scheme) for place in (here, there)}
    if len(schemes - {""}) > 1:
        return None
    if here.servers == there.servers and here.scheme != there.scheme:
        one, other = sorted(place.scheme or "no scheme" for place in (here, there))
        return f"{one} and {other} reach the same store", "use one scheme"
    if here.servers == there.servers:
        return "the names differ only in slashes or letter case", "use one spelling"
    if set(here.servers) & set(there.servers):
        return "their broker lists overlap", "list the same broker first, or set a namespace resolver"
    if schemes.isdisjoint(("", *_BUCKET_SCHEMES)) and _same_host(here.servers[0], there.servers[0]):
        return "their hosts look like two spellings of one", "use one address, or set a namespace resolver"
    return None


def lookalikes(index: Index) -> list[Lookalike]:
    groups: dict[str, list[Name]] = defaultdict(list)
    for dataset in index.datasets:
        for name in index.names(dataset):
            groups["".join(_words(name)[-1:])].append(name)
    found: dict[frozenset[Name], Lookalike] = {}
    for names in (names for group in groups.values() for names in _small_groups(group)):
        for one, other in combinations(names, 2):
            pair = frozenset((index.main(one), index.main(other)))
            if len(pair) == 1 or pair in found:
                continue
            why = resemblance(one, other) or _same_table(index, one, other)
            if why and not _is_a_copy(index, *pair):
                usual, odd = sorted(pair, key=lambda name: (_oddness(name), -len(index.users(name)), name))
                found[pair] = Lookalike(usual, odd, *why)
    return sorted(found.values(), key=lambda each: (each.usual, each.odd))


def nested_paths(index: Index) -> Iterator[tuple[Name, Name]]:
    """Pair each folder with the datasets that lie in it, such as its partitions and its files."""
    located: dict[tuple[object, ...], set[Name]] = defaultdict(set)
    for dataset in index.datasets:
        for place in map(_place, index.names(dataset)):
            if (scheme := _USUAL_SCHEMES.get(place.scheme, place.scheme)) in _FILE_SCHEMES:
                located[scheme, place.servers, *filter(None, place.path.split("/"))].add(dataset)
    for path, datasets in located.items():
        folders = {folder for end in range(2, len(path)) for folder in located.get(path[:end], ())}
        for folder, inner in product(sorted(folders), sorted(datasets)):
            if folder != inner and not _is_a_copy(index, folder, inner):
                yield folder, inner


def _small_groups(group: list[Name]) -> list[list[Name]]:
    if len(group) <= _LARGEST_GROUP:
        return [group]
    by_path = defaultdict(list)
    for name in group:
        by_path[_place(name).path].append(name)
    return [names[:_LARGEST_GROUP] for names in by_path.values()]


def _same_table(index: Index, one: Name, other: Name) -> tuple[str, str] | None:
    """One emitter knows a table by location and by catalog, and the other calls the catalog otherwise."""
    only_one_is_an_alias = (index.main(one) != one) != (index.main(other) != other)
    if only_one_is_an_alias and one.name == other.name and "." in one.name:
        return (
            "they are the same table name under two catalogs",
            _SEND_SYMLINK,
        )
    return None


def _is_a_copy(index: Index, one: Name, other: Name) -> bool:
    """A job that reads one and writes the other knows them to be two."""
    return bool(
        {*index.readers[one]} & {*index.writers[other]} or {*index.readers[other]} & {*index.writers[one]}
    )


def explain(lookalike: Lookalike, lineage: Lineage, expected: Container[Name] = ()) -> str:
    """Describe the split and its cure. A name that a contract expects is the one to keep."""
    usual, odd = lookalike.usual, lookalike.odd
    if odd in expected and usual not in expected:
        usual, odd = odd, usual
    emitters = listed(_emitter(lineage, job) for job in lineage.index.users(odd))
    culprit = (
        f"the emitter of {emitters}" if lineage.index.users(odd) else "the emitter of its dataset events"
    )
    return (
        f"{usual} and {odd} look like one dataset split in two: {lookalike.reason}. "
        f"Fix {culprit}, which reports {odd}: {lookalike.fix}."
    )


def _emitter(lineage: Lineage, job: Name) -> str:
    producer = lineage.timeline.producers.get(job) if lineage.timeline else None
    return lineage.index.job_label(job) + (f" ({producer})" if producer else "")
