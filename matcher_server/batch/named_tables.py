"""The tables and stores that a user gives to one run, and what each is called."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias, cast

from matcher_server.model.errors import InputError
from matcher_server.model.records import NO_SOURCE
from matcher_server.tables import TableLike


class NamedTable(NamedTuple):
    source: str | None
    table: TableLike


Data: TypeAlias = TableLike | Sequence[TableLike | NamedTable] | Mapping[str, TableLike]
"""A table or a store, several of them, or several by the names of their sources."""
_NO_FILE = re.compile(r"-$|\w{2,}:/")  # standard input, or a URL, which may hold a password


def named_tables(data: Data) -> list[NamedTable]:
    """A list of dicts is one table, and so is an empty list."""
    if isinstance(data, Mapping):
        if not data or not all(
            isinstance(name, str) and name.strip() not in ("", NO_SOURCE) for name in data
        ):
            raise InputError("each source needs a name and a table")
        return [NamedTable(name.strip(), table) for name, table in data.items()]
    if isinstance(data, list | tuple) and not all(isinstance(each, Mapping) for each in data):
        return [each if isinstance(each, NamedTable) else NamedTable(None, each) for each in data]
    return [NamedTable(None, cast("TableLike", data))]


def titles_of(given: list[NamedTable]) -> list[str]:
    """A file goes by its name, with its folder's if another has that too."""
    paths = {
        place: Path(data)
        for place, (_, data) in enumerate(given)
        if isinstance(data, str | Path) and not _NO_FILE.match(str(data))
    }
    stems = Counter(path.stem for path in paths.values())
    called = {
        place: path.stem if stems[path.stem] == 1 else f"{path.resolve().parent.name}-{path.stem}"
        for place, path in paths.items()
    }
    titles = [name or called.get(place, f"table-{place + 1}") for place, (name, _) in enumerate(given)]
    for title, count in Counter(titles).items():
        if count > 1:
            raise InputError(f"two inputs would both be the source {title!r}; name them, as in NAME=FILE")
    return titles
