"""Read the seed files of a lab, load each once, and tell whether the datasets were given today's files."""

import functools
import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from lab.core.checks import Check
from lab.core.columns import Tabular
from lab.core.errors import InputError, error_at
from lab.core.progress import Progress
from lab.core.rows import Row, as_json
from lab.core.store import Store
from lab.definition.documents import mistake
from lab.definition.lab import Lab
from lab.lifecycle.home import Seeding
from lab.lifecycle.session import Session
from lab.lineage.wording import count
from lab.resources import make_emitters_importable


class Seed(NamedTuple):
    rows: list[Row]
    # Of the rows, so that a file which is only saved in another way stays the same seed.
    digest: str
    warnings: list[str]


def seeded(lab: Lab) -> dict[str, Tabular]:
    return {name: each for name, each in lab.file.datasets.items() if isinstance(each, Tabular) and each.seed}


def read_seeds(lab: Lab, progress: Progress) -> None:
    """Refuse a seed that does not fit its columns, before anything is started, loaded or deleted."""
    for name in seeded(lab):
        for warning in seed_of(lab, name).warnings:
            progress.warn(warning)


def seed_of(lab: Lab, name: str) -> Seed:
    spec = seeded(lab)[name]
    path, keys = lab.folder / str(spec.seed), ["datasets", name, "seed"]
    if not path.is_file():
        raise mistake(lab.path, keys, f"there is no file {path}", "Paths are relative to the lab file.")
    status, columns = path.stat(), msgspec.json.encode(spec.columns)
    try:
        return _read(path, (status.st_ctime_ns, status.st_size), columns, spec.key, lab.store_of(name))
    except ValueError as error:
        raise mistake(lab.path, keys, "a seed cannot fill these columns", f"To read it, {error}.") from None


@functools.lru_cache(maxsize=64)
def _read(path: Path, version: object, columns: bytes, key: tuple[str, ...], store: type[Store[Any]]) -> Seed:
    """One command needs a seed several times, and parses it once."""
    make_emitters_importable()
    from lineage_seeds import SeedError, read_rows

    rows: list[Row] = []
    warnings: list[str] = []
    types, unique = msgspec.json.decode(columns) or None, () if store.ordered else key
    try:
        for line, row in read_rows(path, types, required=key, key=unique, warn=warnings.append):
            if refusal := store.row_mistake(row):
                raise error_at(path, line, *refusal)
            rows.append(row)
    except SeedError as error:
        cause, _, remedy = str(error).rpartition("\n")
        raise InputError(cause, remedy) from None
    return Seed(rows, hashlib.sha256(as_json(rows)).hexdigest(), warnings)


def load_seed(session: Session, name: str, identity: str, *, may_delete: bool) -> None:
    """Load the seed, unless the dataset has had one or holds other rows. `seed_check` reports both."""
    home, store = session.home, session.context.datasets[name]
    earlier = home.state.seeds.get(identity)
    if earlier and earlier.complete:
        return
    if not store.is_empty():
        if earlier and store.loads_atomically:
            home.remember_seed(identity, Seeding(earlier.digest, complete=True))
        if not earlier or store.loads_atomically or not may_delete:
            return
        session.context.progress.say(f"Emptying {name}, whose seed was loaded only in part")
        store.delete()
        store.create(session.context.workers)
    seed = seed_of(session.lab, name)
    home.remember_seed(identity, Seeding(seed.digest, complete=False))
    if seed.rows:
        try:
            store.load(seed.rows)
        except InputError as error:
            # `lab reset` needs the servers that an error would keep from starting.
            home.remember_seed(identity, None)
            session.context.progress.warn(f"The seed of {name} was not loaded: {error}")
            return
    home.remember_seed(identity, Seeding(seed.digest, complete=True))
    session.context.progress.say(f"Seeded {name} with {count(len(seed.rows), 'row')}")


def seed_check(session: Session, name: str, identity: str, *, may_delete: bool) -> Check:
    file, loaded = seeded(session.lab)[name].seed, session.home.state.seeds.get(identity)
    try:
        seed = seed_of(session.lab, name)
    except InputError as error:
        return Check(f"seed.{name}", "failed", str(error))
    if loaded and loaded.complete and loaded.digest == seed.digest:
        return Check(f"seed.{name}", "passed", f"was given the {count(len(seed.rows), 'row')} of {file}")
    remedy = (
        "`lab reset` empties every dataset and loads the seeds again; then run `lab up`."
        if may_delete
        else "The lab did not create it on the outside server. Delete it there, and run `lab up`."
    )
    if not loaded:
        cause = f"{file} is not loaded. `lab up` loads it only into an empty {name} that has its columns."
    elif loaded.complete:
        cause = f"{file} has changed since it was loaded, and {name} was given its earlier rows."
    else:
        cause = f"The loading of {file} was interrupted."
    return Check(f"seed.{name}", "failed", f"{cause}\n{remedy}")
