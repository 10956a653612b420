"""Comparison routines for streets and house numbers."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from matcher_server.scoring.spelling import edits, spelling
from matcher_server.text.word_lists import WordLists

_HOUSE = re.compile(r"(\d{1,9})(?:-(\d{1,9})|([a-z]))?").fullmatch
_LONGEST_RANGE = 100


class Street(NamedTuple):
    """A street's name proper, apart from its kind and direction."""

    name: str
    words: frozenset[str]
    numbers: frozenset[str]
    kinds: frozenset[str]
    directions: frozenset[str]


class Streets:
    def __init__(self, lists: WordLists) -> None:
        self._kinds = frozenset(lists["street_types"].standard.values())
        self._directions = frozenset(lists["directions"].standard.values())
        self._parse = lru_cache(maxsize=1 << 14)(self._split)

    def score(self, left: str, right: str) -> float:
        """96 if one lacks only the kind or direction, 72 if they contradict each other there."""
        one, other = self._parse(left), self._parse(right)
        if one.name == other.name:
            score = 96.0
        elif one.numbers and other.numbers and one.numbers.isdisjoint(other.numbers):
            return 0  # 78th and 79th Street are alike only in spelling
        elif one.words <= other.words or other.words <= one.words:
            score = 85
        elif one.name[:3] != other.name[:3]:
            alike = spelling(left, right)
            return alike if edits(left, right) == 1 else min(alike, spelling(one.name, other.name))
        elif edits(left, right) == 1:
            return 88
        elif one.name.startswith(other.name) or other.name.startswith(one.name):
            score = 78
        else:
            score = spelling(one.name, other.name)
        if _contradict(one.kinds, other.kinds) or _contradict(one.directions, other.directions):
            return min(score, 72)
        return score

    def clues(self, text: str) -> Sequence[str]:
        street = self._split(text)
        return street.name[:3], *(word[:3] for word in street.words)

    def _split(self, text: str) -> Street:
        parts = text.split()
        kinds, directions = self._kinds.intersection(parts), self._directions.intersection(parts)
        proper = [word for word in parts if word not in kinds and word not in directions] or parts
        numbers = frozenset(filter(str.isdigit, proper))
        return Street("".join(proper), frozenset(proper), numbers, kinds, directions)


def _contradict(one: frozenset[str], other: frozenset[str]) -> bool:
    return bool(one and other) and one.isdisjoint(other)


def house_number(left: str, right: str) -> float:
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
