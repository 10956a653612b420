"""Persons' names: their cleaners, and the routines for given names and surnames."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from nicknames import name_triplets

from matcher_server.values.folding import fold, words
from matcher_server.values.phonetics import sound
from matcher_server.values.spelling import edits, spelling
from matcher_server.values.word_lists import WordLists

_NONE: frozenset[str] = frozenset()
_FEMININE_ENDINGS = ("a", "e", "ne", "ina", "ine", "le", "la", "ia")


class PersonNames:
    def __init__(self, lists: WordLists) -> None:
        self._titles = lists["titles"].words
        self._generations = lists["generations"].standard
        self._only_with_dot = lists["titles"].dotted | lists["generations"].dotted
        self._degrees = [degree.split() for degree in sorted(lists["degrees"].words) if degree]
        self._additions = self._titles | self._generations.keys() | {degree[-1] for degree in self._degrees}

    def name(self, text: str) -> str:
        """Without titles, degrees and generation."""
        parts = words(text)
        return " ".join(parts if self._additions.isdisjoint(parts) else self.bare(parts, text))

    def given_name(self, text: str) -> str:
        """As `name`, but a title alone is no given name."""
        name = self.name(text)
        return "" if name in self._titles and self._is_meant(name, text) else name

    def bare(self, parts: list[str], text: str) -> list[str]:
        """The text's words without those additions, unless they are all there is: Herr is a surname too."""
        if len(parts) < 2 or self._additions.isdisjoint(parts):
            return parts
        # A first word is no generation: Junior Silva, Senior Care.
        parts = parts[:1] + [word for word in parts[1:] if not self._is_generation(word, text)]
        kept = [word for word in parts if not (word in self._titles and self._is_meant(word, text))]
        for degree in self._degrees:
            if len(kept) > len(degree) and kept[-len(degree) :] == degree:
                return kept[: -len(degree)]
        return kept or parts[-1:]

    def generation_in_name(self, text: str) -> str:
        """The Jr. or III in a name."""
        if text.isalpha():
            return ""
        found = [word for word in words(text)[1:] if self._is_generation(word, text)]
        return self._generations[found[-1]] if found else ""

    def generation(self, text: str) -> str:
        """A column that holds the generation by itself."""
        return next((self._generations[word] for word in words(text) if word in self._generations), "")

    def _is_generation(self, word: str, text: str) -> bool:
        return word in self._generations and self._is_meant(word, text)

    def _is_meant(self, word: str, text: str) -> bool:
        """Some abbreviations are names unless a full stop follows: Amartya Sen, Li Jun, Arthur Dent."""
        return word not in self._only_with_dot or f"{word}." in text.lower()


@cache
def _english_nicknames() -> list[tuple[str, str]]:
    rows = (row for row in name_triplets() if row.relationship == "has_nickname")
    return [(fold(row.name1), fold(row.name2)) for row in rows]


def nickname_pairs(lists: WordLists) -> list[tuple[str, str]]:
    """Each full name with each of its nicknames."""
    listed = [
        (fold(full), fold(nickname)) for full, *others in lists["nicknames"].entries for nickname in others
    ]
    return _english_nicknames() + listed


def known_given_names(lists: WordLists) -> set[str]:
    return {name for pair in nickname_pairs(lists) for name in pair}


class GivenNames:
    def __init__(self, lists: WordLists) -> None:
        full_names: dict[str, set[str]] = defaultdict(set)
        for full, nickname in nickname_pairs(lists):
            full_names[nickname].add(full)
        self._full_names = dict(full_names)
        self._known = known_given_names(lists)

    def knows(self, one: str, other: str) -> bool:
        return one in self._known and other in self._known and len(one) > 1

    def score(self, left: str, right: str) -> float:
        """90 for a nickname or a slip, 78 for a likely variant, 65 for an initial."""
        if " " not in left and " " not in right:
            return self.one_word(left, right)
        if left.replace(" ", "") == right.replace(" ", ""):
            return 100
        lefts, rights = left.split(), right.split()
        first = self.one_word(lefts[0], rights[0])
        if left[0] != right[0] and set(self.clues(left)).isdisjoint(self.clues(right)):
            first = 0  # alike only in spelling, where batch runs go by the whole value
        if len(lefts) > 1 and len(rights) > 1 and self.one_word(lefts[1], rights[1]) < 65:
            first = min(first, 78)  # Hans-Peter and Hans-Jürgen
        shared = any(len(word) > 1 and word in rights for word in lefts)
        return max(min(first, 92), 78 * shared, min(spelling(left, right), 78))

    def one_word(self, left: str, right: str) -> float:
        if left == right:
            return 100
        if len(left) > len(right):
            left, right = right, left
        if len(left) == 1:
            return 65 if left == right[0] else 0
        if right.startswith(left) and right[len(left) :] in _FEMININE_ENDINGS and len(left) > 2:
            return 78  # Daniel and Daniela are more often two people than one
        left_fulls, right_fulls = self._full_names.get(left, _NONE), self._full_names.get(right, _NONE)
        if right in left_fulls or left in right_fulls:
            return 90
        slips = edits(left, right)
        if slips == 1 and len(right) > 3:
            return 78 if _may_be_two_names(left, right) else 90
        if right.startswith(left) or not left_fulls.isdisjoint(right_fulls):
            return 78 if len(left) > 2 else 65
        if (
            slips == 2
            and len(right) > 4
            and (left[0] == right[0] or left[-2:] == right[-2:])
            and sound(left) == sound(right)
        ):
            return 78
        alike = 100 * (len(right) - slips) / len(right)
        return min(alike, 78 if len(right) > 7 else 60)

    def clues(self, text: str) -> Sequence[str]:
        """A slip in the first letter leaves the ending; every other likeness leaves an initial."""
        if " " not in text and text not in self._full_names:
            return text[0], text[-2:]
        words = text.split()
        return words[0][-2:], *[name[0] for name in (*words, *self._full_names.get(words[0], ()))]


def _may_be_two_names(left: str, right: str) -> bool:
    """For names one slip apart: Mario and Maria, Julia and Julian, Lena and Lina, Jason and Mason."""
    if len(left) == len(right) == 4 and sorted(left) != sorted(right):
        return True
    if left[-1] != right[-1]:
        return left[:-1] == right[:-1] or ("a" in (left[-1], right[-1]) and "h" not in (left[-1], right[-1]))
    return left[0] != right[0] and left[1:] == right[1:] and sound(left) != sound(right)


def name(left: str, right: str) -> float:
    """Spelling; 85 for one half of a double name, 82 for the same sound, 65 for a beginning."""
    alike = spelling(left, right)
    if " " in left or " " in right:
        if left.replace(" ", "") == right.replace(" ", ""):
            return 100
        fewer, more = sorted((set(left.split()), set(right.split())), key=len)
        if fewer <= more and len(max(fewer, key=len)) > 2:
            return max(alike, 95 if fewer == more else 85)
    if 60 <= alike < 82 and left[-1] == right[-1] and sound(left) == sound(right):
        return 82
    if alike < 65 and (left.startswith(right) or right.startswith(left)) and min(len(left), len(right)) > 2:
        return 65
    return alike


def name_clues(text: str) -> Sequence[str]:
    if " " not in text:
        return text[:3], sound(text)
    return text.replace(" ", "")[:3], sound(text), *[word[:3] for word in text.split()]
