"""Column names: finding the one that a user means, and making new ones that do not clash."""

from collections.abc import Collection, Iterable
from itertools import count

from matcher_server.model.column_names import column_key
from matcher_server.model.errors import InputError, unknown


def find_column(columns: Iterable[str], name: str) -> str:
    """The column called `name`, however that is spelt."""
    choices = list(columns)
    if name in choices:
        return name
    found = [column for column in choices if column_key(column) == column_key(name)]
    if not found:
        raise InputError(unknown("column", name, choices))
    if len(found) > 1:
        raise InputError(f"column {name!r} could mean {' or '.join(map(repr, found))}; spell it exactly")
    return found[0]


def _literal(name: str) -> str:
    """Polars takes `^...$` for a pattern. An underscore stops that, and is ignored when names are matched."""
    return f"{name}_" if name.startswith("^") and name.endswith("$") else name


def free_name(name: str, taken: Collection[str]) -> str:
    """`name`, or if that is taken the first free one of `name_2`, `name_3` and so on."""
    name = _literal(name)
    if name not in taken:
        return name
    return next(numbered for number in count(2) if (numbered := f"{name}_{number}") not in taken)


def free_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """A free name for each of `names`, none the same as another."""
    used = set(taken)
    result = []
    for name in names:
        result.append(free_name(name, used))
        used.add(result[-1])
    return result
