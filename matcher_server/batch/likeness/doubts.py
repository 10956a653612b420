"""What sends a pair of alike names to review: alike is not yet safe to merge."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from rapidfuzz.fuzz import ratio

from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.runtime.arrays import Column, Flags, Ints
from matcher_server.scoring.batch_scorer import BatchScorer
from matcher_server.scoring.graders import Graded
from matcher_server.tuning.guards import conflicts, is_guard
from matcher_server.tuning.roles import fields_with_role, name_fields

_WHOLESALE_PAIRS = 12
_STEM = 5  # letters
_SLIP = 75  # alike in spelling; Bank and Bahn are just not
_COMMON = 0.02  # of one side's names
_WHOLESALE = 0.03  # a guard that more of the surest links break is about a field too garbled to go by


def break_a_guard(rulebook: Rulebook, scorer: BatchScorer, graded: Graded, is_sure: Flags) -> Flags:
    """Of those about something other than the name, which the likeness has judged already."""
    names, breaking = set(name_fields(rulebook.settings)), np.zeros(len(is_sure), bool)
    identifiers = set(fields_with_role(rulebook.settings, "own"))
    for at, guard in enumerate(scorer.model.patterns.patterns):
        if is_guard(guard) and conflicts(guard) - names:
            fits = scorer.masks.fitting(graded, 1 << at) != 0
            is_garbled = fits[is_sure].sum() >= max(_WHOLESALE * is_sure.sum(), _WHOLESALE_PAIRS)
            if not is_garbled or not identifiers.isdisjoint(conflicts(guard)):
                breaking |= fits
    return breaking


def name_two_firms(
    rulebook: Rulebook, names: Column, sides: Sequence[Ints], left: Ints, right: Ints
) -> Flags:
    siblings = rulebook.vocabulary.lists["sibling_words"].words - _usual_words(names, sides)
    pairs = zip(names.texts(left), names.texts(right), strict=True)
    return np.array([_are_sisters(*pair, siblings) or _swap_a_word(*pair) for pair in pairs], bool)


def _usual_words(names: Column, sides: Sequence[Ints]) -> set[str]:
    """The runners-up show well enough what a difference in one of these means."""
    usual: set[str] = set()
    for rows in sides:
        counts = Counter(word for name in names.texts(rows) for word in set(name.split()))
        usual |= {word for word, count in counts.items() if count > max(_COMMON * len(rows), 5)}
    return usual


def _swap_a_word(one: str, other: str) -> bool:
    """Whether each has a word that the other has nothing like, as General Foods and General Motors do."""
    return (one + other).isascii() and bool(_own_words(one, other) and _own_words(other, one))


def _own_words(name: str, other: str) -> list[str]:
    """Not those that are the other's with a slip, another ending or other spaces, or its initials."""
    theirs = other.split()
    glued, initials = "".join(theirs), "".join(word[0] for word in theirs)
    return [
        word
        for word in name.split()
        if word not in glued
        and word not in initials
        and not any(
            word[:_STEM] == each[:_STEM] or word.startswith(each) or ratio(word, each) > _SLIP
            for each in theirs
        )
    ]


def _are_sisters(one: str, other: str, siblings: frozenset[str]) -> bool:
    return any(word in siblings or word.isdigit() for word in set(one.split()) ^ set(other.split()))
