"""Cleaners for addresses. A street line may also carry the house number, the unit or a PO box."""

import re
from functools import lru_cache
from typing import NamedTuple

from matcher_server.text.folding import digits, letters_and_digits, to_ascii, words
from matcher_server.text.word_lists import WordList, WordLists

_HAS_DIGIT = re.compile(r"\d").search
_NUMBER = r"\d+(?: ?[-/] ?\d+)?"
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th)")
# In "12 N Main St" the letter is a direction, so before the street it must touch the number.
_LEADING_NUMBER = re.compile(rf"\W*({_NUMBER}(?:-?[a-z])?)(?: 1/2)?[\s,]+(?=\S)")
_TRAILING_NUMBER = re.compile(rf"(?<![\d/-])(?:\b(?:nr|no)\W*)?({_NUMBER}(?: ?[a-z])?)\s*(?:,\D*)?$")
_HOUSE_NUMBER = re.compile(r"0*(\d+)\s*(?:(?:-|/|bis|to)\s*0*(\d+)|[-\s]*([a-z])\b)?")
_ZIP_PLUS_FOUR = re.compile(r"(\d{4,5})-\d{4}|(\d{5}) ?\d{4}")
_COUNTRY_PREFIX = re.compile(r"[a-z]{1,3}- ?(?=\d{4,5}$)|de? (?=\d{5}$)")


class StreetLine(NamedTuple):
    street: str
    house_number: str = ""
    unit: str = ""
    po_box: str = ""


class Streets:
    def __init__(self, lists: WordLists) -> None:
        self._types = lists["street_types"].standard
        self._standard = self._types | lists["directions"].standard | lists["street_words"].standard
        self._unit_words = lists["unit_words"].words
        self._unit = re.compile(
            rf"(?:\b(?:{_any_of(lists['unit_words'])})\b[\s.#]*|#\s*)(\w*\d[\w-]*|[a-z]\b)"
        )
        self._po_box = re.compile(rf"\b(?:{_any_of(lists['po_box_words'])})\W*(\d[\d ]*)")
        endings = sorted(lists["street_endings"].words, key=len, reverse=True)
        self._compound = re.compile(rf"(.{{3,}}?)({'|'.join(endings)})").fullmatch
        self._endings = tuple(endings)
        self._parse = lru_cache(maxsize=1024)(self._split_line)

    def street(self, text: str) -> str:
        return self._parse(text).street

    def house_number_in_street(self, text: str) -> str:
        return self._parse(text).house_number if _HAS_DIGIT(text) else ""

    def unit_in_street(self, text: str) -> str:
        return self._parse(text).unit if _HAS_DIGIT(text) else ""

    def po_box_in_street(self, text: str) -> str:
        return self._parse(text).po_box if _HAS_DIGIT(text) else ""

    def unit(self, text: str) -> str:
        return "".join(word for word in words(text) if word not in self._unit_words).lstrip("0")

    def _split_line(self, text: str) -> StreetLine:
        if not _HAS_DIGIT(text):
            return StreetLine(self._name(text))
        line = to_ascii(text).lower().strip()
        line, box = _cut(self._po_box, line)
        rest, unit = _cut(self._unit, line)
        if _HAS_DIGIT(rest) or "#" not in line:
            line = rest
        else:  # "Morelos #148" gives the house, not a unit
            unit = ""
        street, number = self._split_off_number(line)
        return StreetLine(street, house_number(number), self.unit(unit), po_box(box))

    def _split_off_number(self, line: str) -> tuple[str, str]:
        for found in (_LEADING_NUMBER.match(line), _TRAILING_NUMBER.search(line)):
            if found:
                street = self._name(line[: found.start()] + line[found.end() :])
                if street and street not in self._types:  # in "79 St" and "Route 66" the number is the name
                    return street, found[1]
        return self._name(line), ""

    def _name(self, text: str) -> str:
        parts: list[str] = []
        for word in words(text):
            if word in self._standard:
                parts.append(self._standard[word])
            elif word.endswith(self._endings) and (compound := self._compound(word)):
                parts += compound[1], self._standard.get(compound[2], compound[2])
            elif word[0].isdigit() and (ordinal := _ORDINAL.fullmatch(word)):
                parts.append(ordinal[1])
            else:
                parts.append(word)
        return " ".join(parts)


def _any_of(phrases: WordList) -> str:
    """A regular expression for the phrases, with any punctuation between their words."""
    return "|".join(phrase.replace(" ", r"\W*") for phrase in sorted(phrases.words, key=len, reverse=True))


def _cut(pattern: re.Pattern[str], line: str) -> tuple[str, str]:
    """The line without the pattern's first match, and that match's group."""
    found = pattern.search(line)
    return (f"{line[: found.start()]} {line[found.end() :]}".strip(" ,"), found[1]) if found else (line, "")


def house_number(text: str) -> str:
    """As "8", "8a" or "10-14"."""
    if text.isascii() and text.isdigit():
        return text.lstrip("0")
    found = _HOUSE_NUMBER.search(to_ascii(text).lower())
    if not found or found[1] == "0":
        return ""
    return f"{found[1]}-{found[2]}" if found[2] else found[1] + (found[3] or "")


def po_box(text: str) -> str:
    return digits(text).lstrip("0")


def postcode(text: str) -> str:
    """Without a country prefix (D-60313) or the US "plus four"."""
    if not (len(text) <= 6 and text.isascii() and text.isdigit()):
        text = to_ascii(text).lower().strip()
        if found := _ZIP_PLUS_FOUR.fullmatch(text):
            text = found[1] or found[2]
        elif found := _COUNTRY_PREFIX.match(text):
            text = text[found.end() :]
        text = letters_and_digits(text)
    return text if text.strip("0") else ""


class Places:
    def __init__(self, lists: WordLists) -> None:
        self._place_words = lists["place_words"].standard
        self._cities = lists["cities"].standard
        self._regions = lists["regions"].standard
        self._countries = lists["countries"].standard

    def city(self, text: str) -> str:
        parts = words(text)
        name = " ".join(map(self._place_words.get, parts, parts))
        return self._cities.get(name, name)

    def region(self, text: str) -> str:
        name = " ".join(words(text))
        return self._regions.get(name, name)

    def country(self, text: str) -> str:
        name = " ".join(words(text))
        return self._countries.get(name, name)
