"""A cell that holds a JSON list: a field's several values, or a joined export's rows folded into one."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from matcher_server.model.records import Record


def listed(cell: str) -> list[Any] | None:
    """The cell's list of texts, numbers and nulls; None if it is anything else, such as "[closed] Acme"."""
    if cell.startswith("["):
        with suppress(orjson.JSONDecodeError):
            items = orjson.loads(cell)
            if not any(isinstance(item, list | dict) for item in items):
                return list(items)
    return None


def texts_in(cell: str) -> list[str]:
    items = listed(cell)
    return [cell] if items is None else ["" if item is None else str(item) for item in items] or [""]


def versions(record: Record) -> Iterator[Record]:
    """A record for each place in its lists, so that the first bank goes with the first account number."""
    lists = {column: texts_in(cell) for column, cell in record.items() if listed(cell) is not None}
    if not lists:
        yield record
    for place in range(max(map(len, lists.values()), default=0)):
        yield from versions(
            record | {column: "".join(texts[place : place + 1]) for column, texts in lists.items()}
        )


def with_lists(record: Record) -> dict[str, Any]:
    """For a JSON reply, in which a list is a list again."""
    try:
        if "[" not in "".join(record.values()):
            return record
    except TypeError:  # an exit may have put a number in
        pass
    return {
        column: cell if (items := listed(str(cell))) is None else items for column, cell in record.items()
    }
