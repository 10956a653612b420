"""Streets and house numbers. A street line may also carry the house number, the unit or a PO box."""

import re
from collections.abc import Sequence, Set
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from matcher_server.values.folding import digits, to_ascii, words
from matcher_server.values.spelling import edits, spelling
from matcher_server.values.word_lists import WordList, WordLists

_HAS_DIGIT = re.compile(r"\d").search
_NUMBER = r"\d+(?: ?[-/+&] ?\d+)?"
_NO = ("no", "nr")
_REMARK = re.compile(r"\([^()]*\)")
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th)")
# In "12 N Main St" the letter is a direction, so before the street it must touch the number.
_LEADING_NUMBER = re.compile(rf"\W*({_NUMBER}(?:-?[a-z])?)(?: 1/2| bis)?[\s,]+(?=\S)")
_TRAILING_NUMBER = re.compile(rf"(?<![\d/-])(?:\b(?:nr|no)\W*)?({_NUMBER}(?: ?[a-z])?)\s*(?:,\D*)?$")
_INNER_NUMBER = re.compile(rf"(\D{{3,}}?)({_NUMBER}[a-z]?)[\s,/-]+(.*)", re.DOTALL).fullmatch
_HOUSE_NUMBER = re.compile(r"0*(\d+)\s*(?:(?:[-/+&]|bis|to)\s*0*(\d+)|[-\s]*([a-z])\b)?")
_HOUSE = re.compile(r"(\d{1,9})(?:-(\d{1,9})|([a-z]))?").fullmatch
_LONGEST_RANGE = 100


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
        unit_word, label = f"(?:{_any_of(lists['unit_words'])})", r"((?:[a-z]-)?\w*\d[\w-]*|[a-z]\b)"
        self._unit = re.compile(  # as in "2nd Floor", "Suite 200" and "#4"
            rf"\b(?:(\d+)(?:st|nd|rd|th|\.) ?{unit_word}\b(?![\s.#]*{label})"
            rf"|{unit_word}(?![a-z])[\s.#]*{label})|#\s*{label}"
        )
        self._po_box = re.compile(rf"\b(?:{_any_of(lists['po_box_words'])})\W*(\d[\d ]*)")
        endings = sorted(lists["street_endings"].words, key=len, reverse=True)
        self._compound = re.compile(rf"(.{{3,}}?)({'|'.join(endings)})").fullmatch
        self._endings = tuple(endings)
        self._numbered = tuple(f" {self._name(road)}" for road in lists["numbered_roads"].words)
        self._parse = lru_cache(maxsize=4096)(self._split_line)

    def street(self, text: str) -> str:
        return self._parse(text).street

    def house_number_in_street(self, text: str) -> str:
        return self._parse(text).house_number if _HAS_DIGIT(text) else ""

    def unit_in_street(self, text: str) -> str:
        return self._parse(text).unit if _HAS_DIGIT(text) else ""

    def po_box_in_street(self, text: str) -> str:
        return self._parse(text).po_box if _HAS_DIGIT(text) else ""

    def unit(self, text: str) -> str:
        label = "".join(word for word in words(text) if word not in self._unit_words and word not in _NO)
        return (ordinal[1] if (ordinal := _ORDINAL.fullmatch(label)) else label).lstrip("0")

    def _split_line(self, text: str) -> StreetLine:
        if not _HAS_DIGIT(text):
            return StreetLine(self._name(text))
        line = to_ascii(text).lower().strip().replace("\n", ",")
        line, box = _cut(self._po_box, line)
        rest, unit = _cut(self._unit, line)
        if _HAS_DIGIT(rest) or "#" not in line:
            line = rest
        else:  # "Morelos #148" gives the house, not a unit
            unit = ""
        if "(" in line:
            line = _REMARK.sub(" ", line).strip()
        street, number = self._split_off_number(line)
        return StreetLine(street, house_number(number), unit and self.unit(unit), box and po_box(box))

    def _split_off_number(self, line: str) -> tuple[str, str]:
        for find in (_LEADING_NUMBER.match, _TRAILING_NUMBER.search):
            if found := find(line):
                street = self._before_town(line[: found.start()] + line[found.end() :])
                is_numbered = found.start() and f" {street}".endswith(self._numbered)
                if street and street not in self._types and not is_numbered:  # not "79 St" or "US Route 1"
                    return street, found[1]
        if inner := _INNER_NUMBER(line):
            before, number, after = inner.groups()
            if before.rstrip().endswith(","):  # "c/o Acme, 12 Main St"
                return self._before_town(after), number
            if not self._names_a_kind(after) and not f" {self._name(before)}".endswith(self._numbered):
                return self._name(before), number  # "Hauptstr. 12 Hinterhaus", but not "West 42 St"
        return self._name(line), ""

    def _before_town(self, text: str) -> str:
        """The street in "Main St, Boston, MA"."""
        first, comma, rest = text.partition(",")
        is_whole = comma and len(rest.strip(" .")) > 2 and self._names_a_kind(first)  # not "Main St, NW"
        return self._name(first if is_whole else text)

    def _names_a_kind(self, text: str) -> bool:
        return not self._types.keys().isdisjoint(words(text))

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
    """The line without the pattern's matches, and what the first one's group holds."""
    found = pattern.search(line)
    return (pattern.sub(" ", line).strip(" ,/-"), _matched_group(found)) if found else (line, "")


def _matched_group(found: re.Match[str]) -> str:
    return "".join(found.groups(""))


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


class StreetComparison:
    def __init__(self, lists: WordLists) -> None:
        self._kinds = frozenset(lists["street_types"].standard.values())
        self._directions = frozenset(lists["directions"].standard.values())
        self._is_addition = (self._kinds | self._directions).__contains__

    def score(self, left: str, right: str) -> float:
        """96 if one lacks only the kind or direction, 72 if they contradict each other there."""
        ours, theirs = self._proper_words(left), self._proper_words(right)
        one, other = "".join(ours), "".join(theirs)
        if one == other:
            score = 96.0
        elif not one.isalpha() and _contradict(
            set(filter(str.isdigit, ours)), set(filter(str.isdigit, theirs))
        ):
            return 0  # 78th and 79th Street are alike only in spelling
        elif (ours[0] in theirs and set(ours) <= set(theirs)) or (
            theirs[0] in ours and set(theirs) <= set(ours)
        ):
            score = 85
        elif one[:3] != other[:3]:
            alike = spelling(left, right)
            return alike if alike < 50 or edits(left, right) == 1 else min(alike, spelling(one, other))
        elif edits(left.replace(" ", ""), right.replace(" ", "")) <= 1:  # a slip may hide where a word ends
            return 88
        elif one.startswith(other) or other.startswith(one):
            score = 78
        else:
            score = spelling(one, other)
        for additions in (self._kinds, self._directions):
            if _contradict(additions.intersection(left.split()), additions.intersection(right.split())):
                return min(score, 72)
        return score

    def clues(self, text: str) -> Sequence[str]:
        words = self._proper_words(text)
        return "".join(words)[:3], *[word[:3] for word in words]

    def _proper_words(self, text: str) -> list[str]:
        """A street's name proper, without its kind and direction."""
        words = text.split()
        return list(filterfalse(self._is_addition, words)) or words


def _contradict(one: Set[str], other: Set[str]) -> bool:
    return bool(one and other) and one.isdisjoint(other)


def compare_house_numbers(left: str, right: str) -> float:
    """96 if one lies in the other's range (103 in 101-105), 85 for 8 and 8a, 70 for 8a and 8b."""
    if left == right:
        return 100
    if not (left.isdigit() and right.isdigit()) and not set(_numbers(left)).isdisjoint(_numbers(right)):
        letters = left[-1].isalpha() + right[-1].isalpha()
        return (96, 85, 70)[letters]
    return min(spelling(left, right), 60) if edits(left, right) == 1 else 0


def house_number_clues(text: str) -> Sequence[str]:
    return [str(number) for number in _numbers(text)]


def _numbers(text: str) -> range:
    """The houses that a number or range stands for."""
    if not (found := _HOUSE(text)):
        return range(0)
    first, last = int(found[1]), int(found[2] or 0)
    return range(first, last + 1 if first < last <= first + _LONGEST_RANGE else first + 1)
