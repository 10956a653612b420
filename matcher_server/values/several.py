"""A field with several values, which are held as one text with a mark between them."""

import re
from collections.abc import Iterable

from matcher_server.model.records import SEVERAL

_BETWEEN_VALUES = re.compile(rf"[{SEVERAL};|\r\n]|:::")
# These also stand inside one value, as in "0711 / 5550 12" and "555 0123, ext. 4".
_MAYBE_BETWEEN = re.compile(r"(,|/|\s(?:&|or|and|oder|und|ou|o)\s|(?<=\d)\s+(?=\+)|\s+(?=\S+@))")
_WHOLE_NUMBER = 8  # digits; an area code and a local number may each have seven


def may_hold_several(text: str) -> bool:
    """A quick test, which nearly all cells fail, of whether `values_in_cell` could split it."""
    if len(text) > 2 * _WHOLE_NUMBER and (
        text.count("@") > 1 if "@" in text else _MAYBE_BETWEEN.search(text)
    ):
        return True
    return _BETWEEN_VALUES.search(text) is not None


def singles(value: str) -> list[str]:
    return value.split(SEVERAL)


def as_one(values: Iterable[str]) -> str:
    """Each once and in order, so that the same values always give the same text."""
    return SEVERAL.join(sorted(set(filter(None, values))))


def values_in_cell(text: str) -> list[str]:
    """The phone numbers, e-mail addresses or identifiers that somebody has typed into one cell."""
    return [value.strip() for part in _BETWEEN_VALUES.split(text) for value in _whole_values(part)]


def _whole_values(text: str) -> list[str]:
    first, *rest = _MAYBE_BETWEEN.split(text)
    values = [first]
    for between, piece in zip(rest[::2], rest[1::2], strict=True):
        if _is_whole(values[-1]) and _is_whole(piece):
            values.append(piece)
        else:
            values[-1] += between + piece
    return values


def _is_whole(text: str) -> bool:
    return "@" in text or sum(map(str.isdigit, text)) >= _WHOLE_NUMBER
