"""Decides how the bounds and the values of an interval match are read, and refuses to guess."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from matcher_server.columns.cells import trimmed
from matcher_server.jobs import readings
from matcher_server.jobs.inputs import JobInput
from matcher_server.jobs.readings import Reading, unread
from matcher_server.model.errors import InputError, unknown

READINGS: dict[str, Reading] = {
    "decimal-point": readings.decimal_point,
    "decimal-comma": readings.decimal_comma,
    "day-first": readings.day_first,
    "month-first": readings.month_first,
    "ip": readings.addresses,
    "text": readings.text,
}
KINDS = {
    "number": ["decimal-point", "decimal-comma"],
    "date": ["day-first", "month-first"],
    "ip": ["ip"],
    "text": ["text"],
}
TYPES = {*KINDS, *READINGS}
NOUNS = {
    "decimal-point": "a number such as 1234.5",
    "decimal-comma": "a number such as 1234,5",
    "day-first": "a date such as 2024-01-31 or 31/01/2024",
    "month-first": "a date such as 2024-01-31 or 01/31/2024",
    "ip": "an IP address",
}

SAMPLE_SIZE = 200
# Bounds such as `$5` or `10 kg` are meant as quantities. As text, 10 would silently come before 5.
QUANTITY = r"^(?:\W*|[A-Z]{3} )\d"


class Cells:
    """The cells of one table that must all be read in the same way, one column after the other."""

    def __init__(self, source: JobInput, names: list[str]) -> None:
        self.source = source
        self.columns = [source.column(name) for name in names]
        self.texts = trimmed(pl.concat(self.columns, rechunk=True))
        self._read: dict[str, pl.Series] = {}

    def read(self, reading: str) -> pl.Series:
        if reading not in self._read:
            self._read[reading] = READINGS[reading](self.texts)
        return self._read[reading]

    def fitting(self, choices: list[str]) -> list[str]:
        """Those of the readings that leave the fewest cells unread."""
        sample = self.texts.gather_every(self.texts.len() // SAMPLE_SIZE + 1)
        unread_in_sample = {reading: unread(sample, READINGS[reading](sample)).len() for reading in choices}
        likeliest = min(choices, key=unread_in_sample.__getitem__)
        if unread(self.texts, self.read(likeliest)).is_empty():
            # What fails on a few cells need not be tried on all.
            choices = [reading for reading in choices if not unread_in_sample[reading]]
        fewest = min(self.read(reading).null_count() for reading in choices)
        return [reading for reading in choices if self.read(reading).null_count() == fewest]

    def error(self, position: int, problem: str) -> InputError:
        place, row = divmod(position, self.source.table.height)
        where = f"{self.source.name}: row {row + 1}, column {self.columns[place].name!r}"
        return InputError(f"{where}: {self.texts[position]!r} {problem}")


@dataclass(frozen=True)
class Ordered:
    """Cells as values that can be put in order. Blank and unreadable ones are null."""

    cells: Cells
    reading: str

    @property
    def values(self) -> pl.Series:
        return self.cells.read(self.reading)

    @cached_property
    def unreadable(self) -> pl.Series:
        return unread(self.cells.texts, self.values)

    def check(self, advice: str) -> None:
        if count := self.unreadable.len():
            rows = (self.unreadable[1:6] % self.cells.source.table.height + 1).cast(pl.String).str.join(", ")
            others = (
                f", nor can {count - 1:,} more (row {rows[0]}{' ...' * (count > 6)})" if count > 1 else ""
            )
            raise self.cells.error(
                self.unreadable[0], f"cannot be read as {NOUNS[self.reading]}{others}; {advice}"
            )


def ordered(bounds: Cells, values: Cells, type_name: str | None) -> tuple[Ordered, Ordered]:
    if type_name is not None and type_name not in TYPES:
        raise InputError(unknown("type", type_name, TYPES))
    type_name = type_name or _kind_of(bounds.texts)
    return _settled(bounds, type_name), _settled(values, type_name)


def _kind_of(bounds: pl.Series) -> str:
    given = bounds.drop_nulls()
    sample = given.gather_every(given.len() // SAMPLE_SIZE + 1)
    if sample.is_empty():
        return "text"
    # 20240131 reads as a date too, and 1.100.100.100 as a number with its thousands marked.
    for kind in ("ip", "number", "date"):
        if any(READINGS[name](sample).null_count() * 2 <= sample.len() for name in KINDS[kind]):
            return kind
    return "number" if sample.str.contains(QUANTITY).sum() * 2 >= sample.len() else "text"


def _settled(cells: Cells, type_name: str) -> Ordered:
    """Each table's own cells say how it is spelt. Only where they leave it open must the user say."""
    fitting = cells.fitting(next(choices for kind, choices in KINDS.items() if type_name in (kind, *choices)))
    if type_name in fitting:
        return Ordered(cells, type_name)
    first, last = cells.read(fitting[0]), cells.read(fitting[-1])
    if first.equals(last):
        return Ordered(cells, fitting[0])
    advice = " or ".join(f"--type {name}" for name in fitting)
    raise cells.error(first.ne_missing(last).arg_true()[0], f"could be read in two ways; say {advice}")
