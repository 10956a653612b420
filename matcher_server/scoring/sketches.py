"""A few bits per value that bound how high two values can score, without looking at their text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from matcher_server.model.records import SEVERAL
from matcher_server.runtime.arrays import Column, Ints, flatten
from matcher_server.runtime.digests import Digests, digest, digests
from matcher_server.values.spelling import no_clues

Clues = Callable[[str], Sequence[str]]

_BLOCK = 10_000  # values at a time, as each character takes eight bytes meanwhile
_UNKNOWN_LENGTH = -1
"""Marks a value that may score anything, as a list of several does."""
_ONE = np.uint64(1)
_scatter = np.random.default_rng(0).integers(64, size=(128, 128), dtype=np.uint8)
_BIGRAM_BITS = (_ONE << np.pad(np.triu(_scatter) + np.triu(_scatter, 1).T, ((0, 0), (0, 128)))).ravel()
"""The same for "ab" and "ba", so that no slip, not even a swap, removes more than two of a value's bits."""


@dataclass(frozen=True, slots=True)
class Sketch:
    """Of one column's distinct values, for a routine that has promised `clues`."""

    lengths: Ints
    bigrams: Digests
    clues: Digests

    @classmethod
    def of(cls, column: Column, clues: Clues) -> Self:
        values = column.values
        lengths = np.fromiter(map(len, values), np.int32, len(values))
        bigrams, bits = np.zeros((2, len(values)), np.uint64)
        for block in (slice(start, start + _BLOCK) for start in range(0, len(values), _BLOCK)):
            bigrams[block] = _bigrams(values[block], lengths[block])
            if clues is not no_clues:
                bits[block] = _clue_bits(values[block], clues)
        lengths[column.lists] = _UNKNOWN_LENGTH
        return cls(lengths, bigrams, bits)

    @classmethod
    def of_record(cls, values: Sequence[str], clues: Sequence[Clues | None]) -> Self:
        """Of one record's values, each with its routine's clues. Without them nothing is known of it."""
        lengths, bits = list(map(len, values)), [0] * len(values)
        bigrams = _bigrams(values, np.array(lengths, np.int32))
        for at, (value, of_value) in enumerate(zip(values, clues, strict=True)):
            if value and (not of_value or SEVERAL in value):
                lengths[at] = _UNKNOWN_LENGTH
            elif value and of_value:
                for clue in of_value(value):
                    bits[at] |= 1 << (digest((clue,)) & 63)
        return cls(np.array(lengths, np.int32), bigrams, np.array(bits, np.uint64))

    def best_scores(self, codes: Ints, other: "Sketch", other_codes: Ints) -> Ints:
        """No lower than the routine's score for each pair of codes, rounded down."""
        ours, theirs = self.bigrams.take(codes), other.bigrams.take(other_codes)
        unshared = np.maximum(np.bitwise_count(ours), np.bitwise_count(theirs)) - np.bitwise_count(
            ours & theirs
        )
        our_lengths, their_lengths = self.lengths.take(codes), other.lengths.take(other_codes)
        shortest, longest = np.minimum(our_lengths, their_lengths), np.maximum(our_lengths, their_lengths)
        most_kept = np.minimum(longest - ((unshared + 1) >> 1), shortest)
        scores: Ints = np.maximum(100 * most_kept // np.maximum(longest, 1), 0)
        shares_a_clue = self.clues.take(codes) & other.clues.take(other_codes) != 0
        scores[shares_a_clue | (shortest == _UNKNOWN_LENGTH)] = 100
        return scores


def _bigrams(values: Sequence[str], lengths: Ints) -> Digests:
    characters = "\0".join(["", *values, ""]).encode("ascii", "replace")
    pairs = np.ndarray(len(characters) - 1, "<u2", characters, strides=(1,))  # each overlaps the next
    sizes = lengths + 1
    return np.bitwise_or.reduceat(_BIGRAM_BITS.take(pairs), sizes.cumsum() - sizes)


def _clue_bits(values: list[str], clues: Clues) -> Digests:
    texts, sizes = flatten([clues(value) if value else () for value in values])
    bits = np.zeros(len(values), np.uint64)
    np.bitwise_or.at(bits, np.repeat(np.arange(len(values)), sizes), _ONE << (digests(texts) & np.uint64(63)))
    return bits
