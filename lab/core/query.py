"""SQL runs in a DuckDB of its own, which reaches no file or network and holds only what the query names."""

import re
from collections.abc import Callable, Collection, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from lab.core.errors import InputError

# Returns a dataset's content as a `pyarrow.Table`.
Load = Callable[[str], Any]

_SETTINGS: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    # It would take an unknown name for one of this program's variables.
    "python_enable_replacements": False,
    "temp_directory": "",
}
_SESSION = "SET TimeZone = 'UTC'; SET enable_progress_bar = false; SET lock_configuration = true"
# DuckDB splits a PIVOT into several statements.
_READING = ("SELECT", "MULTI")
_MISSING_TABLE = re.compile(r'Table with name "?(.+?)"? does not exist')
_SHOW_TABLES = re.compile(r"\s*show\s+(all\s+)?tables[\s;]*", re.IGNORECASE)
_ONLY_READS = "A query only reads the lab's datasets: give one SELECT, DESCRIBE or SUMMARIZE."


class Result(NamedTuple):
    """A result has the type of each column by its name, as DuckDB spells it, and rows of Python values."""

    columns: dict[str, str]
    rows: list[dict[str, Any]]


def run_query(sql: str, names: Collection[str], load: Load, parameters: Sequence[object] = ()) -> Result:
    import duckdb

    if _SHOW_TABLES.fullmatch(sql):
        return Result({"name": "VARCHAR"}, [{"name": name} for name in names])
    if sql.encode(errors="replace").decode() != sql or "\0" in sql:
        raise InputError("The query is not text in UTF-8.", "Check its encoding.")
    with duckdb.connect(config=_SETTINGS) as database:
        database.execute(_SESSION)
        try:
            kinds = [each.type.name for each in database.extract_statements(sql)]
            if len(kinds) != 1:
                raise InputError(f"The query has {len(kinds)} statements.", _ONLY_READS)
            if kinds[0] not in _READING:
                raise InputError(f"The statement is of the kind {kinds[0]}.", _ONLY_READS)
            return _answer(database, sql, parameters, names, load)
        except duckdb.PermissionException:
            raise InputError("A query cannot reach files or the network.", _choice(names)) from None
        except duckdb.Error as error:
            raise _explained(str(error).rstrip(), sql, names) from None
        except RuntimeError as error:
            # DuckDB takes Ctrl-C for itself.
            if "interrupted" in str(error):
                raise KeyboardInterrupt from None
            raise


def _explained(message: str, sql: str, names: Collection[str]) -> InputError:
    if re.search(r"^INSTALL \w+;", message, re.MULTILINE):
        return InputError(message.partition("\n")[0], "A query cannot load extensions.")
    for name in names:
        if not name.isidentifier() and re.search(rf'(?<![\w"]){name}', sql):
            return InputError(message, f'Put the name in double quotes: "{name}".')
    return InputError(message, "The dialect is DuckDB's. `describe DATASET` lists a dataset's columns.")


def first_or_last_rows(name: str, names: Collection[str], load: Load, limit: int, *, last: bool) -> Result:
    table = load(dataset_named(name, names))
    some = table.slice(max(table.num_rows - limit, 0) if last else 0, limit)
    return run_query("FROM shown", ["shown"], lambda _: some)


def dataset_named(name: str, names: Collection[str]) -> str:
    found = [name] if name in names else [each for each in names if each.lower() == name.lower()]
    if len(found) != 1:
        raise InputError(f"The lab has no dataset {name!r}.", _choice(names))
    return found[0]


def _choice(names: Collection[str]) -> str:
    return f"Name one of the lab file's datasets: {', '.join(names) or 'it has none'}."


def _answer(
    database: Any, sql: str, parameters: Sequence[object], names: Collection[str], load: Load
) -> Result:
    """Load each dataset when DuckDB misses it, since only its binder knows what a name stands for."""
    import duckdb

    loaded = set()
    while True:
        try:
            relation = database.sql(sql, params=list(parameters) or None)
            if relation is None:
                raise InputError("The statement gives no rows.", _ONLY_READS)
            return _result(list(map(str, relation.types)), relation.to_arrow_table())
        except duckdb.CatalogException as error:
            missing = _MISSING_TABLE.search(str(error))
            if not missing or (name := dataset_named(missing[1], names)) in loaded:
                raise
        if twins := [each for each in names if each != name and each.lower() == name.lower()]:
            raise InputError(f"SQL cannot tell the datasets {name} and {twins[0]} apart.", "Rename one.")
        loaded.add(name)
        database.register(name, load(name))


def _result(types: list[str], table: Any) -> Result:
    columns: dict[str, str] = {}
    values = []
    for name, kind, column in zip(table.column_names, types, table.columns, strict=True):
        unique, number = name, 0
        while unique in columns:
            unique = f"{name}_{(number := number + 1)}"
        columns[unique] = kind
        try:
            cells = column.to_pylist(maps_as_pydicts="strict")
        except (ValueError, OverflowError, TypeError):
            raise InputError(
                f"Python cannot hold a value of {name}.", "Cast the column to VARCHAR."
            ) from None
        convert = _CONVERSIONS.get(kind)
        values.append([each if each is None else convert(each) for each in cells] if convert else cells)
    return Result(columns, [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)])


def _duration(interval: Any) -> timedelta:
    """A month counts as 30 days, as it does where DuckDB compares intervals."""
    return timedelta(days=30 * interval.months + interval.days, microseconds=interval.nanoseconds // 1000)


# Arrow has no type for the sum of whole numbers, and Python none for Arrow's interval.
_CONVERSIONS: dict[str, Callable[[Any], object]] = {"HUGEINT": int, "INTERVAL": _duration}
