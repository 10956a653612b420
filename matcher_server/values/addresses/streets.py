"""The names of streets: their standard spelling, and their comparison."""

import re
from collections.abc import Sequence, Set
from functools import lru_cache
from itertools import filterfalse

from matcher_server.values.addresses.phrases import Phrases, single_words
from matcher_server.values.folding import words
from matcher_server.values.spelling import edits, spelling
from matcher_server.values.word_lists import WordLists

_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th|er|e|eme|o)").fullmatch
_SHORT_FORM = re.compile(r"\W*([a-z]{1,3})[./]").match
_SAINT = re.compile(r"^[\d ]*(?:st|saint|sankt)\W+(?=[a-z]{3})")
_SHORTEST_STEM = 3  # letters before an ending


class StreetNames:
    def __init__(self, lists: WordLists) -> None:
        self.kinds = frozenset(lists["street_types"].standard.values())
        self.directions = frozenset(lists["directions"].standard.values())
        standard = lists["street_types"].standard | lists["directions"].standard
        self._standard = standard | lists["street_words"].standard
        self._phrases = Phrases.of_several_words(self._standard)
        self._leading = single_words(lists, "leading_street_types")
        self._endings = tuple(sorted(single_words(lists, "street_endings"), key=len, reverse=True))
        self._word = lru_cache(maxsize=1 << 14)(self._standard_word)
        self._numbered = tuple(f" {self.name(road)}" for road in lists["numbered_roads"].words)

    def name(self, text: str) -> str:
        name = " ".join(map(self._word, self._phrases.replaced(words(text))))
        if (
            ("." in text or "/" in text)
            and (short := _SHORT_FORM(text.lower()))
            and short[1] in self._leading
        ):
            first, *rest = name.split()
            if rest and self.kinds.isdisjoint(rest) and (first == short[1] or first not in self.kinds):
                return " ".join([self._word(self._leading[short[1]]), *rest])  # but "R. Frost Lane" stays
        return name

    def names_a_kind(self, text: str) -> bool:
        """The saint in "St Albans" is none."""
        parts = self.name(_SAINT.sub("", text)).split()
        return not self.kinds.isdisjoint(parts)

    def lacks_its_number(self, name: str) -> bool:
        """Whether a number after it would be part of it, as after "Calle" or "County Road"."""
        return not name or name in self.kinds or f" {name}".endswith(self._numbered)

    def _standard_word(self, word: str) -> str:
        if word in self._standard:
            return self._standard[word]
        for ending in self._endings if word.endswith(self._endings) else ():
            if word.endswith(ending) and len(word) >= len(ending) + _SHORTEST_STEM:
                return f"{word.removesuffix(ending)} {self._standard.get(ending, ending)}"
        return without_ordinal(word)


def without_ordinal(word: str) -> str:
    return ordinal[1] if word[:1].isdigit() and (ordinal := _ORDINAL(word)) else word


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
