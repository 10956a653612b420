"""Finds the names in a table that has no column known to hold them.

Left as mere text, names are compared by their spelling alone: no guard holds, and no likeness is sought.
"""

from collections.abc import Collection, Sequence

import polars as pl

from matcher_server.columns.headings import heading_words
from matcher_server.columns.names import PERSON, WHOLE
from matcher_server.columns.readings import Reading
from matcher_server.columns.sampling import sample_rows
from matcher_server.columns.vocabulary import Vocabulary
from matcher_server.values.folding import words

_SAMPLE = 300
_SOME_FIRMS = 0.03  # of a column's values, those with a legal form
_NAME_WORDS = frozenset([
    "name", "names", "nom", "nombre", "nome", "naam", "namn", "navn", "nimi", "nazwa", "nazev", "nazvanie",
    "naimenovanie", "unvan", "razon", "razao", "ragione", "raison", "denomination", "denominacion",
    "denominazione", "company", "firm", "empresa", "entreprise", "institution", "employer", "applicant",
    "recipient", "payee",
])  # fmt: skip


def has_names(readings: Sequence[Reading], base: Vocabulary) -> bool:
    return _has_role(readings, base, *WHOLE, *PERSON)


def with_a_name(
    readings: Sequence[Reading], table: pl.DataFrame, base: Vocabulary, stated: Collection[Reading]
) -> list[Reading]:
    """The first text with a sign of names is read as the name, or else the first beside an address."""
    texts = [each for each in readings if each.kind == "text" and each not in stated]
    field = next((name for name, each in base.settings.fields.items() if each.role == "name"), None)
    if not texts or not field or has_names(readings, base):
        return list(readings)
    sample = sample_rows(table, _SAMPLE)
    with_signs = (each for each in texts if _shows_names(sample[each.column], base))
    chosen = next(with_signs, texts[0] if _has_role(readings, base, "street", "place", "country") else None)
    return [
        Reading.of(each.column, field, "no other column has names") if each == chosen else each
        for each in readings
    ]


def _has_role(readings: Sequence[Reading], base: Vocabulary, *roles: str) -> bool:
    fields = base.settings.fields
    return any(each.kind in fields and fields[each.kind].role in roles for each in readings)


def _shows_names(column: pl.Series, base: Vocabulary) -> bool:
    if not _NAME_WORDS.isdisjoint([*words(column.name), *heading_words(column.name)]):
        return True
    values = column.drop_nulls().to_list()
    return sum(map(bool, map(base.cleaners["legal_form_in_name"], values))) > _SOME_FIRMS * len(values)
