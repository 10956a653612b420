"""Recognises what each column holds: from its name if the rules know it, else from its values."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from matcher_server.engine.rulebook import Rulebook
from matcher_server.model.errors import InputError, unknown
from matcher_server.rules.mapping import column_key
from matcher_server.rules.models import RECORD_FIELDS
from matcher_server.scoring.person_names import known_given_names
from matcher_server.text.folding import digits, words
from matcher_server.text.word_lists import WordLists

IGNORE = "ignore"
BLANK = "it is blank"
OTHER_KINDS = ("text", "code", "category", "date")
"""For a column that is none of the rules' fields."""

_SAMPLE = 3000
_POSTCODE = re.compile(
    r"\d{5}(-\d{4})?|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{4} ?[a-z]{2}", re.I
)
_PHONE = re.compile(r"\+?[\d ()./-]{7,20}")
_MONEY_OR_TIME = re.compile(r"-?[\d,.]*[.,]\d{1,2}|-?\d+\.\d{4,}|.*\d\d:\d\d:\d\d.*")
_NAME_PIECES = re.compile(r"[A-ZÄÖÜ]?[a-zäöüß]+|[A-ZÄÖÜ]+(?![a-z])|\d+")
# What a column of these says is about the entry, not the partner: "e-mail verified", "address type".
_ABOUT = frozenset(
    ["type", "flag", "verified", "status", "id", "count", "date", "source", "valid", "birth", "of"]
)


@dataclass(frozen=True, slots=True)
class Reading:
    """What a column is taken for."""

    column: str
    field: str
    """The field that it feeds; empty if it is not matched."""
    kind: str
    """A field of the rules, one of OTHER_KINDS, or IGNORE."""
    reason: str


def read_columns(table: pl.DataFrame, base: Rulebook, stated: Mapping[str, str]) -> list[Reading]:
    """A reading for every column. `stated` gives the kinds of some."""
    fields = base.settings.fields
    readings: dict[str, Reading] = {}
    for column, kind in stated.items():
        if kind not in (choices := [*fields, *RECORD_FIELDS, *OTHER_KINDS, IGNORE]):
            raise InputError(f"column {column!r}: {unknown('kind', kind, choices)}")
        readings[column] = _reading(column, kind, "as you said")
    sample = sample_rows(table, _SAMPLE)
    filled = [column for column in table.columns if table[column].str.len_bytes().max()]
    for field, columns, _ in base.mapping.sources(tuple(name for name in filled if name not in stated)):
        if not any(reading.field == field for reading in readings.values()) and _suits(
            base, field, sample[columns[0]]
        ):
            readings |= {
                name: _reading(name, field, "by its name") for name in columns if name not in readings
            }
    guesser = _Guesser(base)
    for column in table.columns:
        if column not in readings:
            values = [text for text in sample[column].drop_nulls().str.strip_chars() if text]
            values = values or [
                text for text in table[column].drop_nulls().str.strip_chars().unique().sort() if text
            ]
            taken = {reading.field for reading in readings.values()}
            readings[column] = _reading(column, *guesser.guess(table[column], values[:_SAMPLE], taken))
    for column in table.columns:
        if (
            column not in stated
            and readings[column].kind == "text"
            and _repeats_others(column, readings, sample)
        ):
            readings[column] = _reading(column, IGNORE, "it repeats other columns")
    return [readings[column] for column in table.columns]


def sample_rows(table: pl.DataFrame, count: int) -> pl.DataFrame:
    """Some rows, the same ones in whatever order the table has them."""
    if table.height <= count or not table.width:
        return table
    return table[
        pl.DataFrame({"key": table.hash_rows(seed=1)}).with_row_index().bottom_k(count, by="key")["index"]
    ]


def _suits(base: Rulebook, field: str, column: pl.Series) -> bool:
    """A "birth day" of 1 to 31 is no birth date: the field's cleaner makes nothing of it."""
    if field in RECORD_FIELDS:
        return True
    values = column.drop_nulls().unique().sort().head(200).to_list()
    cleaner = base.plugins.cleaners[base.settings.fields[field].cleaner]
    return len(values) < 5 or sum(map(bool, map(cleaner, values))) * 5 > len(values)


def _reading(column: str, kind: str, reason: str) -> Reading:
    own_field = "_".join(words(column)) or "column"
    return Reading(column, "" if kind == IGNORE else own_field if kind in OTHER_KINDS else kind, kind, reason)


def _repeats_others(column: str, readings: Mapping[str, Reading], sample: pl.DataFrame) -> bool:
    """Whether its words nearly always stand in the row's other matched columns, as a full name's do."""
    others = [
        name for name, reading in readings.items() if name != column and reading.field not in ("", "id")
    ]
    repeated = [
        set(words(own)) <= set(words(" ".join(filter(None, rest))))
        for own, *rest in sample[[column, *others]].head(300).iter_rows()
        if own
    ]
    return bool(repeated) and sum(repeated) >= 0.9 * len(repeated)


class _Guesser:
    def __init__(self, base: Rulebook) -> None:
        self._mapping = base.mapping
        self._longest = base.settings.max_field_length
        self._cleaners = base.plugins.cleaners
        lists = WordLists(base.rules.words)
        self._generic, self._street_types = lists["generic_words"].words, lists["street_types"].words
        self._countries, self._given_names = lists["countries"].words, known_given_names(lists)

    def guess(self, column: pl.Series, values: Sequence[str], taken: set[str]) -> tuple[str, str]:
        """The kind, and the reason for it."""
        if not values:
            return IGNORE, BLANK

        def share(test: Callable[[str], object]) -> float:
            some = values[:: len(values) // 300 + 1]
            return sum(map(bool, map(test, some))) / len(some)

        is_code = share(lambda text: " " not in text and any(map(str.isdigit, text))) > 0.8
        is_date = share(self._is_date) > 0.8
        pieces = [piece.lower() for piece in _NAME_PIECES.findall(column.name)]
        if (
            is_date
            and "birth_date" not in taken
            and any(piece.startswith(("birth", "born", "geb", "dob")) for piece in pieces)
        ):
            return "birth_date", "by its name and values"
        if not is_date and (field := self._named_in(pieces)) and field not in taken:
            return field, "by a part of its name"
        if column.str.len_chars().gt(self._longest).any():
            return IGNORE, "its values are too long"
        if share(_MONEY_OR_TIME.fullmatch) > 0.8 and not is_date:
            return IGNORE, "amounts and times identify nobody"
        if is_date:
            return "date", "by its values"
        distinct = len(set(values))
        if (
            is_code
            and "@" not in values[0]
            and distinct == len(values) >= 20
            and self._is_key(column, pieces)
        ):
            return ("id", "every row has its own") if "id" not in taken else (IGNORE, "every row has its own")
        for field, (test, least) in self._tests().items():
            if field not in taken and share(test) >= least:
                return field, "by its values"
        if distinct <= 40 and distinct * 5 <= len(values):
            return "category", "it has few values"
        return "code" if is_code else "text", "by its values"

    def _tests(self) -> dict[str, tuple[Callable[[str], object], float]]:
        """For each field, a test of a value and the share of values that must pass it."""
        return {
            "email": (lambda text: "@" in text, 0.7),
            "phone": (lambda text: _PHONE.fullmatch(text) and 7 <= len(digits(text)) < len(text), 0.5),
            "postcode": (_POSTCODE.fullmatch, 0.8),
            "country": (lambda text: " ".join(words(text)) in self._countries, 0.95),
            "street": (
                lambda text: not self._street_types.isdisjoint(self._cleaners["street"](text).split()[1:]),
                0.5,
            ),
            "company": (lambda text: self._cleaners["legal_form_in_name"](text) or self._is_trade(text), 0.3),
            "first_name": (lambda text: " ".join(words(text)) in self._given_names, 0.4),
            "name": (lambda text: " " in text and not self._given_names.isdisjoint(words(text)), 0.4),
        }

    def _is_trade(self, text: str) -> bool:
        parts = self._cleaners["company"](text).split()
        return len(parts) > 1 and any(len(word) > 3 and word in self._generic for word in parts)

    def _is_date(self, text: str) -> bool:
        date = self._cleaners["date"](text)
        return (
            len(text) >= 6
            and "1500" < date < "2200"
            and "01" <= date[5:7] <= "12"
            and "01" <= date[8:] <= "31"
        )

    def _named_in(self, pieces: list[str]) -> str | None:
        """The field that some run of the name's words names, as in "Billing Zip Code"."""
        if not _ABOUT.isdisjoint(pieces):
            return None
        for size in range(len(pieces) - 1, 0, -1):
            for start in range(len(pieces) - size, -1, -1):
                sources = self._mapping.sources((column_key("".join(pieces[start : start + size])),))
                if sources and sources[0].field not in (*RECORD_FIELDS, "name"):
                    return sources[0].field
        return None

    @staticmethod
    def _is_key(column: pl.Series, pieces: list[str]) -> bool:
        named_so = not {"id", "key", "no", "nr", "number", "nummer", "row", "ref", "code"}.isdisjoint(pieces)
        return named_so and not column.has_nulls() and column.str.strip_chars().n_unique() == len(column)
