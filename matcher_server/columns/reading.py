"""Recognises what each column holds: from its name if the rules know it, else from its values."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from matcher_server.columns.guessing import IGNORE, Guesser
from matcher_server.columns.sampling import sample_rows
from matcher_server.columns.vocabulary import Vocabulary
from matcher_server.model.column_names import column_key
from matcher_server.model.errors import InputError, unknown
from matcher_server.rules.models import RECORD_FIELDS
from matcher_server.values.folding import words

OTHER_KINDS = ("text", "code", "category", "date")
"""For a column that is none of the rules' fields."""

_SAMPLE = 3000
_COMPARED = 300  # rows, to see whether one column repeats others


@dataclass(frozen=True, slots=True)
class Reading:
    """What a column is taken for."""

    column: str
    field: str
    """The field that it feeds; empty if it is not matched."""
    kind: str
    """A field of the rules, one of OTHER_KINDS, or IGNORE."""
    reason: str


Readings = dict[str, Reading]


def read_columns(table: pl.DataFrame, base: Vocabulary, stated: Mapping[str, str]) -> list[Reading]:
    """A reading for every column. `stated` gives the kinds of some."""
    sample = sample_rows(table, _SAMPLE)
    readings = _as_stated(base, stated)
    _read_names(readings, table, sample, base)
    _read_values(readings, table, sample, base)
    for column in (column for column in table.columns if column not in stated):
        readings[column] = _in_company(readings[column], readings, sample)
    return [readings[column] for column in table.columns]


def _as_stated(base: Vocabulary, stated: Mapping[str, str]) -> Readings:
    choices = [*base.settings.fields, *RECORD_FIELDS, *OTHER_KINDS, IGNORE]
    for column, kind in stated.items():
        if kind not in choices:
            raise InputError(f"column {column!r}: {unknown('kind', kind, choices)}")
    return {column: _reading(column, kind, "as you said") for column, kind in stated.items()}


def _read_names(readings: Readings, table: pl.DataFrame, sample: pl.DataFrame, base: Vocabulary) -> None:
    ignored = set(map(column_key, base.settings.ignored_columns))
    for column in (column for column in table.columns if column_key(column) in ignored):
        readings.setdefault(column, _reading(column, IGNORE, "the rules ignore it"))
    unread = [name for name in table.columns if name not in readings and table[name].str.len_bytes().max()]
    for field, columns, _ in base.mapping.sources(tuple(unread)):
        if field not in _fields(readings) and _suits(base, field, sample[columns[0]]):
            for column in columns:
                readings.setdefault(column, _reading(column, field, "by its name"))


def _read_values(readings: Readings, table: pl.DataFrame, sample: pl.DataFrame, base: Vocabulary) -> None:
    guesser = Guesser(base)
    for place, column in enumerate(table.columns):
        if column not in readings:
            values = _filled(sample[column]) or _filled(table[column].unique().sort().tail(_SAMPLE))
            guess = guesser.guess(table[column], values, _fields(readings), is_first=not place)
            readings[column] = _reading(column, *guess)


def _in_company(reading: Reading, readings: Readings, sample: pl.DataFrame) -> Reading:
    """The reading, corrected by what the other columns are."""
    column = reading.column
    if reading.kind == "text":
        others = [name for name, each in readings.items() if name != column and each.field not in ("", "id")]
        if _share_repeated(sample, column, others) >= 0.9:
            return _reading(column, IGNORE, "it repeats other columns")
    given_names = [name for name, each in readings.items() if each.field == "first_name"]
    may_be_surname = reading.field == "name" and given_names and "last_name" not in _fields(readings)
    if may_be_surname and _share_repeated(sample, given_names[0], [column]) < 0.5:
        return _reading(column, "last_name", "a name beside the given name")
    return reading


def _share_repeated(sample: pl.DataFrame, column: str, others: list[str]) -> float:
    """How often its words all stand in the row's other columns, as a full name's do."""
    rows = zip(*(sample[name].head(_COMPARED) for name in (column, *others)), strict=True)
    repeated = [set(words(own)) <= set(words(" ".join(filter(None, rest)))) for own, *rest in rows if own]
    return sum(repeated) / max(len(repeated), 1)


def _suits(base: Vocabulary, field: str, column: pl.Series) -> bool:
    """A "birth day" of 1 to 31 is no birth date: the field's cleaner makes nothing of it."""
    if field in RECORD_FIELDS:
        return True
    values = list(dict.fromkeys(_filled(column)))[:200]
    cleaner = base.cleaners[base.settings.fields[field].cleaner]
    return len(values) < 5 or sum(map(bool, map(cleaner, values))) * 5 > len(values)


def _filled(column: pl.Series) -> list[str]:
    return [text for text in column.str.strip_chars() if text]


def _fields(readings: Readings) -> set[str]:
    return {reading.field for reading in readings.values() if reading.kind not in OTHER_KINDS}


def _reading(column: str, kind: str, reason: str) -> Reading:
    if kind in OTHER_KINDS:
        return Reading(column, "_".join(words(column)) or "column", kind, reason)
    return Reading(column, "" if kind == IGNORE else kind, kind, reason)
