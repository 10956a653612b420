"""A description or a list in one cell. Two are compared by the rare words that they share."""

from collections.abc import Iterable
from math import hypot

from matcher_server.values.folding import words
from matcher_server.values.functions import Frequencies

_NO_DATA = Frequencies()


def long_text(text: str) -> str:
    """Each word once, in alphabetical order."""
    return " ".join(sorted(set(words(text))))


def distinct_words(text: str) -> list[str]:
    """A function of its own, so that these words are not counted with those of names."""
    return list(dict.fromkeys(text.split()))


def shared_words(left: str, right: str, frequencies: Frequencies = _NO_DATA) -> float:
    """The cosine of the two sets of words, each weighted by its rarity."""
    ours, theirs = left.split(), right.split()
    if not (shared := set(ours).intersection(theirs)):
        return 0

    def weight(some: Iterable[str]) -> float:
        return hypot(*map(frequencies.rarity, some))

    return min(100 * weight(sorted(shared)) ** 2 / (weight(ours) * weight(theirs)), 100)
