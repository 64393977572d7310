"""Read the seed files of a lab, load each once, and tell whether the datasets were given today's files."""

import functools
import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from lab.core.checks import Check
from lab.core.columns import Tabular
from lab.core.errors import InputError, error_at
from lab.core.progress import Progress
from lab.core.rows import Row, as_json
from lab.core.store import Store
from lab.definition.documents import mistake
from lab.definition.lab import Lab
from lab.lifecycle.home import Home, Seeding
from lab.lifecycle.session import Session
from lab.lineage.wording import count
from lab.resources import make_emitters_importable


class Seed(NamedTuple):
    rows: list[Row]
    warnings: list[str]
    # What the home remembers once it is loaded.
    loaded: Seeding


def seeded(lab: Lab) -> dict[str, Tabular]:
    return {name: each for name, each in lab.file.datasets.items() if isinstance(each, Tabular) and each.seed}


def read_seeds(lab: Lab, home: Home, progress: Progress) -> None:
    """Refuse a seed that does not fit its columns, before anything is started, loaded or deleted."""
    state = home.read()
    fitting = {each.source for each in state.seeds.values()} if state else set()
    for name in seeded(lab):
        if _source(lab, name) not in fitting:
            for warning in _seed(lab, name).warnings:
                progress.warn(warning)


def _source(lab: Lab, name: str) -> str:
    spec = seeded(lab)[name]
    if not (path := lab.folder / str(spec.seed)).is_file():
        keys = ["datasets", name, "seed"]
        raise mistake(lab.path, keys, f"there is no file {path}", "Paths are relative to the lab file.")
    rules = as_json([lab.store_of(name).key, spec.columns, spec.key])
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.sha256(rules)).hexdigest()


def _seed(lab: Lab, name: str) -> Seed:
    spec = seeded(lab)[name]
    try:
        return _read(lab.folder / str(spec.seed), _source(lab, name), as_json(spec), lab.store_of(name))
    except ValueError as error:
        keys = ["datasets", name, "seed"]
        raise mistake(lab.path, keys, "a seed cannot fill these columns", f"To read it, {error}.") from None


@functools.lru_cache(maxsize=64)
def _read(path: Path, source: str, declared: bytes, store: type[Store[Any]]) -> Seed:
    """One command needs a seed several times, and parses it once."""
    make_emitters_importable()
    from lineage_seeds import SeedError, read_rows

    rows: list[Row] = []
    warnings: list[str] = []
    spec: Any = msgspec.json.decode(declared, type=store.model)
    types, unique = spec.columns or None, () if store.ordered else spec.key
    try:
        for line, row in read_rows(path, types, required=spec.key, key=unique, warn=warnings.append):
            if refusal := store.row_mistake(spec, row):
                raise error_at(path, line, *refusal)
            rows.append(row)
    except SeedError as error:
        cause, _, remedy = str(error).rpartition("\n")
        raise InputError(cause, remedy) from None
    digest = hashlib.sha256(as_json(rows)).hexdigest()
    return Seed(rows, warnings, Seeding(digest, complete=True, source=source, rows=len(rows)))


def load_seed(session: Session, name: str, identity: str, *, may_delete: bool) -> None:
    """Load the seed, unless the dataset has had one or holds other rows. `seed_check` reports both."""
    home, store = session.home, session.context.datasets[name]
    earlier = home.state.seeds.get(identity)
    if earlier and earlier.complete:
        return
    if not store.is_empty():
        if earlier and store.loads_atomically:
            home.remember_seed(identity, replace(earlier, complete=True))
        if not earlier or store.loads_atomically or not may_delete:
            return
        session.context.progress.say(f"Emptying {name}, whose seed was loaded only in part")
        store.delete()
        store.create(session.context.workers)
    seed = _seed(session.lab, name)
    home.remember_seed(identity, replace(seed.loaded, complete=False))
    if seed.rows:
        try:
            store.load(seed.rows)
        except InputError as error:
            # `lab reset` needs the servers that an error would keep from starting.
            home.remember_seed(identity, None)
            session.context.progress.warn(f"The seed of {name} was not loaded: {error}")
            return
    home.remember_seed(identity, seed.loaded)
    session.context.progress.say(f"Seeded {name} with {count(len(seed.rows), 'row')}")


def seed_check(session: Session, name: str, identity: str, *, may_delete: bool) -> Check:
    file, loaded = seeded(session.lab)[name].seed, session.home.state.seeds.get(identity)
    try:
        untouched = loaded and loaded.source == _source(session.lab, name)
        now = loaded if loaded and untouched else _seed(session.lab, name).loaded
    except InputError as error:
        return Check(f"seed.{name}", "failed", str(error))
    if loaded and loaded.complete and loaded.digest == now.digest:
        return Check(f"seed.{name}", "passed", f"was given the {count(now.rows, 'row')} of {file}")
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
