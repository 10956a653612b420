"""Similarity in spelling, on which the other routines fall back."""

from collections.abc import Sequence

from rapidfuzz.distance import OSA, LCSseq

edits = OSA.distance
"""Letters added, dropped, changed, or swapped with their neighbour."""
letters_in_order = LCSseq.similarity
"""How many letters the two have in common, in the same order."""


def spelling(left: str, right: str) -> float:
    longest = len(left) if len(left) > len(right) else len(right)
    return 100 * (longest - edits(left, right)) / longest


def no_clues(_text: str) -> Sequence[str]:
    """For a routine that never scores above `spelling`."""
    return ()
