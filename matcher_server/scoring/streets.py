"""Comparison routines for streets and house numbers."""

import re
from collections.abc import Sequence, Set
from itertools import filterfalse

from matcher_server.scoring.spelling import edits, spelling
from matcher_server.text.word_lists import WordLists

_HOUSE = re.compile(r"(\d{1,9})(?:-(\d{1,9})|([a-z]))?").fullmatch
_LONGEST_RANGE = 100


class Streets:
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
