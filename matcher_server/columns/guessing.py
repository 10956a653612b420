"""Guesses the kind of a column that the rules do not know by name."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from math import ceil
from typing import NamedTuple

import polars as pl

from matcher_server.columns.readings import BLANK, IGNORE
from matcher_server.columns.vocabulary import Vocabulary
from matcher_server.rules.kinds import LONGEST_TEXT
from matcher_server.values.addresses.countries import country_code
from matcher_server.values.folding import digits, words
from matcher_server.values.names import known_given_names

Test = Callable[[str], object]

_TESTED = 300  # values
_LEAST_KEYS = 20  # fewer values may all differ by chance
_MOST_CATEGORIES = 40
_POSTCODE = re.compile(
    r"\d{5}(-\d{4})?|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{4} ?[a-z]{2}", re.I
)
_PHONE = re.compile(r"\+?[\d ()./-]{7,20}")
_MONEY_OR_TIME = re.compile(r"-?[\d,.]*[.,]\d{1,2}|-?\d+\.\d{4,}|.*\d\d:\d\d:\d\d.*")
_SERIAL = re.compile(r".{,5}|\d{5}[.,]\d+").fullmatch  # a spreadsheet's date, but only under such a heading
_NAME_PIECES = re.compile(r"[A-ZÄÖÜ]?[a-zäöüß]+|[A-ZÄÖÜ]+(?![a-z])|\d+")
_COMPOUND_END = re.compile(r"(?<=\w{3})(?=(?:nummer|nr)$)")  # Kundennummer, Telefonnr
_KEY_WORDS = frozenset(["id", "key", "no", "nr", "number", "nummer", "row", "ref", "code"])
_PARTNERS = frozenset(
    ["vendor", "supplier", "customer", "cust", "account", "partner", "kunden", "lieferanten"]
)
_BIRTH_WORDS = ("birth", "born", "geb", "dob")
_ENTRY_WORDS = (
    "creat",
    "updat",
    "chang",
    "modif",
    "angelegt",
    "geändert",
    "erdat",
    "aedat",
    "crdat",
    "chdat",
)
# What a column of these says is about the entry, not the partner: "e-mail verified", "address type".
_ABOUT = frozenset(
    ["type", "flag", "verified", "status", "id", "count", "date", "source", "valid", "birth", "of"]
)
_ABOUT_ONLY = frozenset(["type", "flag", "verified", "status", "valid"])
# A second column of phones is the partner's too, but not "Sales Rep Phone" or "Bank Phone".
_OTHERS = frozenset(
    [
        "owner",
        "rep",
        "clerk",
        "agent",
        "buyer",
        "manager",
        "bank",
        "parent",
        "assistant",
        "asst",
        "fax",
        "user",
        "by",
    ]
)
# NO, in capitals, is as likely to be Norway, and SI to be Slovenia.
_ANSWERS = frozenset(["Yes", "yes", "No", "no", "Sí", "sí", "Sì", "sì", "Si", "si"])
_SHORT_TEXT = 100  # characters; longer texts are alike by their words, and not by their spelling
_WHOLE_NAMES = frozenset(["company", "name"])


class Guess(NamedTuple):
    kind: str
    reason: str


class Guesser:
    def __init__(self, base: Vocabulary) -> None:
        self._mapping = base.mapping
        self._longest = base.settings.max_field_length
        self._cleaners = base.cleaners
        self._fields = base.settings.fields
        lists = base.lists
        self._generic, self._street_types = lists["generic_words"].words, lists["street_types"].words
        self._countries, self._lists = lists["countries"].words, lists

    @cached_property
    def _given_names(self) -> set[str]:
        return known_given_names(self._lists)

    def guess(self, column: pl.Series, values: Sequence[str], taken: set[str], is_first: bool) -> Guess:
        """`values` are a sample of the column's, and `taken` the fields that other columns feed."""
        if not values:
            return Guess(IGNORE, BLANK)
        pieces = heading_words(column.name)
        if (lengths := column.str.len_chars()).gt(self._longest).any():
            is_too_long = lengths.gt(LONGEST_TEXT).any()
            return (
                Guess(IGNORE, "its values are too long")
                if is_too_long
                else Guess("long_text", "by its values")
            )
        is_of_birth = any(each.startswith(_BIRTH_WORDS) for each in pieces)
        may_be_serial = (is_of_birth or "date" in pieces) and self._named_in(pieces) in (None, "birth_date")
        if _share(lambda text: (may_be_serial or not _SERIAL(text)) and self._is_date(text), values) > 0.8:
            return self._guess_date(pieces, is_of_birth, taken)
        field = self._named_in(pieces)
        if field and not _ABOUT.isdisjoint(pieces):
            if len(set(values)) <= _MOST_CATEGORIES and not _ABOUT_ONLY.isdisjoint(pieces):
                return Guess(IGNORE, f"it only describes the {field}")
        elif field and (field not in taken or (self._fields[field].several and _OTHERS.isdisjoint(pieces))):
            return Guess(field, "by a part of its name")
        if _ANSWERS.issuperset(values):
            return Guess("category", "it has few values")
        if _share(_MONEY_OR_TIME.fullmatch, values) > 0.8:
            return Guess(IGNORE, "amounts and times identify nobody")
        is_code = _share(_is_code, values) > 0.8
        is_numbered = pieces[-1:] == ["id"] or (
            _KEY_WORDS.intersection(pieces[-1:]) and _PARTNERS.intersection(pieces)
        )
        if (
            is_code
            and (is_first or is_numbered or len(values) >= _LEAST_KEYS)
            and _is_key(column, values, pieces)
        ):
            return Guess(IGNORE if "id" in taken else "id", "every row has its own")
        if not taken.isdisjoint(_WHOLE_NAMES):  # a second name is a parent's, a bank's or an owner's
            taken = taken | _WHOLE_NAMES
        if "fax" in column.name.lower():
            taken = taken | {"phone"}
        for field, (test, least) in self._tests().items():
            if field in self._fields and field not in taken and _reaches(test, values, least):
                return Guess(field, "by its values")
        if len(set(values)) <= min(_MOST_CATEGORIES, len(values) / 5):
            return Guess("category", "it has few values")
        is_long = _share(lambda text: len(text) > _SHORT_TEXT, values) > 0.5
        return Guess("code" if is_code else "long_text" if is_long else "text", "by its values")

    def _guess_date(self, pieces: list[str], is_of_birth: bool, taken: set[str]) -> Guess:
        if is_of_birth and "birth_date" in self._fields.keys() - taken:
            return Guess("birth_date", "by its name and values")
        if any(each.startswith(_ENTRY_WORDS) for each in pieces):
            return Guess(IGNORE, "it dates the entry, not the partner")
        return Guess("date", "by its values")

    def _tests(self) -> dict[str, tuple[Test, float]]:
        """For each field, a test of a value and the share of values that must pass it."""
        return {
            "email": (lambda text: "@" in text, 0.7),
            "phone": (lambda text: _PHONE.fullmatch(text) and 7 <= len(digits(text)) < len(text), 0.5),
            "postcode": (_POSTCODE.fullmatch, 0.8),
            "country": (self._is_country, 0.95),
            "street": (self._is_street, 0.5),
            "company": (lambda text: self._cleaners["legal_form_in_name"](text) or self._is_trade(text), 0.3),
            "first_name": (lambda text: " ".join(words(text)) in self._given_names, 0.4),
            "name": (lambda text: " " in text and not self._given_names.isdisjoint(words(text)), 0.4),
        }

    def _is_country(self, text: str) -> bool:
        """Of two letters only the listed codes count, since most states' codes are countries' too."""
        name = " ".join(words(text))
        return name in self._countries or (name[:1].isalpha() and len(name) > 3 and bool(country_code(name)))

    def _is_street(self, text: str) -> bool:
        """A kind at the start could be a doctor's or a saint's, so there it takes a house number too."""
        parts = self._cleaners["street"](text).split()
        has_kind = not self._street_types.isdisjoint(parts)
        return has_kind and (
            not self._street_types.isdisjoint(parts[1:])
            or bool(self._cleaners["house_number_in_street"](text))
        )

    def _is_trade(self, text: str) -> bool:
        parts = self._cleaners["company"](text).split()
        return len(parts) > 1 and any(len(word) > 3 and word in self._generic for word in parts)

    def _is_date(self, text: str) -> bool:
        date = self._cleaners["date"](text)
        year, month, day = date[:4], date[5:7], date[8:]
        return len(text) >= 5 and "1500" <= year < "2200" and "01" <= month <= "12" and "01" <= day <= "31"

    def _named_in(self, pieces: list[str]) -> str | None:
        """The field that some run of the name's words names, as in "Billing Zip Code"."""
        for size in range(len(pieces) - 1, 0, -1):
            for start in range(len(pieces) - size, -1, -1):
                feeds = self._mapping.feeds(("".join(pieces[start : start + size]),))
                if feeds and feeds[0].field not in (*self._mapping.key_fields, "name"):
                    return feeds[0].field
        return None


def heading_words(name: str) -> list[str]:
    return [part for piece in _NAME_PIECES.findall(name) for part in _COMPOUND_END.split(piece.lower())]


def _share(test: Test, values: Sequence[str]) -> float:
    some = values[:_TESTED]
    return sum(map(bool, map(test, some))) / len(some)


def _reaches(test: Test, values: Sequence[str], least: float) -> bool:
    """Whether at least this share passes. It stops as soon as too many have failed."""
    some = values[:_TESTED]
    failures = (value for value in some if not test(value))
    return next(islice(failures, len(some) - ceil(least * len(some)), None), None) is None


def _is_code(text: str) -> bool:
    return " " not in text and "@" not in text and any(map(str.isdigit, text))


def _is_key(column: pl.Series, values: Sequence[str], pieces: list[str]) -> bool:
    """Whether every row has its own, and it is called a key or counts the rows."""
    if len(set(values)) < len(values):
        return False
    texts = column.str.strip_chars().replace("", None)
    if texts.has_nulls() or texts.n_unique() < len(texts):
        return False
    return not _KEY_WORDS.isdisjoint(pieces) or _is_running_number(texts)


def _is_running_number(texts: pl.Series) -> bool:
    """As evidence, those that lie close together would pass for slips of each other."""
    numbers = texts.str.extract(r"^\D*(\d{1,18})$").cast(pl.Int64).sort()
    return not numbers.has_nulls() and bool(numbers.diff().median() == 1)
