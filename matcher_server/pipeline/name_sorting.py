"""Moves a person's whole name into the person's fields, and sets one-time accounts aside."""

from collections.abc import Mapping, Sequence

import numpy as np

from matcher_server.columns.mapped_table import MappedTable
from matcher_server.model.records import SEVERAL, Fields
from matcher_server.rules.models import Settings
from matcher_server.runtime.arrays import Column, Flags
from matcher_server.values.functions import Cleaner
from matcher_server.values.names.kinds import ONE_TIME, ORGANISATION, PERSON, PartnerKinds

_BETWEEN_PARTS = "\t"


class NameSorting:
    """It knows the fields by their roles and cleaners. Beside a given name or surname, nothing is moved."""

    def __init__(self, settings: Settings, kinds: PartnerKinds, position: int) -> None:
        fields = list(settings.fields.items())
        self._kinds, self._kind = kinds, position
        self.whole_names = [
            (at, name)
            for role in ("name", "organisation")
            for at, (name, field) in enumerate(fields)
            if field.role == role
        ]
        roles, cleaners = [field.role for _, field in fields], [field.cleaner for _, field in fields]
        self._parts = [
            _position(roles, "given_name"),
            _position(roles, "family_name"),
            _position(cleaners, "generation"),
            _position(cleaners, "salutation"),
        ]
        """Where each part of a `Person` goes."""
        self._own_names = [at for at in self._parts[:2] if at is not None]
        self._salutation = self._parts[-1]

    @classmethod
    def of(cls, settings: Settings, cleaners: Mapping[str, Cleaner]) -> "NameSorting | None":
        for position, field in enumerate(settings.fields.values()):
            if isinstance(cleaner := cleaners[field.cleaner], PartnerKinds):
                return cls(settings, cleaner, position)
        return None

    def read(self, text: str, is_known: bool = False) -> str:
        """What a whole name is, as one text: a one-time account, a person's parts, or nothing."""
        if self._kinds.is_one_time(text):
            return ONE_TIME
        if SEVERAL in text or len(self._own_names) < 2:
            return ""
        person = self._kinds.person(text, is_known)
        return _BETWEEN_PARTS.join(person) if person else ""

    def record(self, given: Fields, values: list[str]) -> bool:
        """Change the cleaned values in place, and say whether the record is one partner, who may be found."""
        kind = values[self._kind]
        is_one_time = ONE_TIME in kind
        for position, field in self.whole_names:
            if not values[position] or field not in given:
                continue
            is_known = PERSON in kind or (self._salutation is not None and bool(values[self._salutation]))
            reading = self.read(given[field], is_known)
            if reading == ONE_TIME:
                is_one_time = True
            elif reading and ORGANISATION not in kind and not any(values[at] for at in self._own_names):
                values[position] = ""
                for at, part in zip(self._parts, reading.split(_BETWEEN_PARTS), strict=True):
                    if at is not None:
                        values[at] = values[at] or part
        return not is_one_time

    def table(self, records: MappedTable, columns: list[Column], readings: Mapping[str, Column]) -> Flags:
        """`record` for every row. `readings` has what `read` made of each field, knowing nothing."""
        kind = columns[self._kind]
        is_one_time = _has(kind, ONE_TIME)
        for position, field in self.whole_names:
            if field not in readings:
                continue
            reading, is_named = readings[field], columns[position].codes > 0
            is_account = _is(reading, ONE_TIME) & is_named
            is_one_time |= is_account
            is_open = is_named & ~is_account & ~_has(kind, ORGANISATION)
            for at in self._own_names:
                is_open &= columns[at].codes == 0
            is_known = _has(kind, PERSON)
            if self._salutation is not None:
                is_known |= columns[self._salutation].codes > 0
            persons = _only(reading, is_open & ~is_known).otherwise(
                self._known(records, field, is_open & is_known)
            )
            if not persons.is_blank:
                columns[position] = _only(columns[position], persons.codes == 0)
                self._fill(columns, persons)
        return ~is_one_time

    def _known(self, records: MappedTable, field: str, rows: Flags) -> Column:
        """The readings of those rows, which are known to be persons."""
        if not rows.any() or (texts := records.field(field)) is None:
            return Column.blank(len(rows))
        typed = _only(Column.of(texts), rows)
        return _mapped(typed, [text and self.read(text, is_known=True) for text in typed.values])

    def _fill(self, columns: list[Column], persons: Column) -> None:
        blank = [""] * len(self._parts)
        parts = zip(*(text.split(_BETWEEN_PARTS) if text else blank for text in persons.values), strict=True)
        for at, texts in zip(self._parts, parts, strict=True):
            if at is not None:
                columns[at] = columns[at].otherwise(_mapped(persons, texts))


def _position(items: Sequence[str], item: str) -> int | None:
    return items.index(item) if item in items else None


def _has(column: Column, text: str) -> Flags:
    return _rows_of([text in value for value in column.values], column)


def _is(column: Column, text: str) -> Flags:
    return _rows_of([text == value for value in column.values], column)


def _rows_of(chosen: list[bool], column: Column) -> Flags:
    return np.array(chosen).take(column.codes) if any(chosen) else np.zeros(len(column.codes), bool)


def _only(column: Column, rows: Flags) -> Column:
    return column if column.is_blank else Column(column.values, column.codes * rows).take(slice(None))


def _mapped(column: Column, texts: Sequence[str]) -> Column:
    """With these texts in place of its values."""
    results = Column.of(list(texts))
    return Column(results.values, results.codes.take(column.codes))
