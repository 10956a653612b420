"""Finds every pair of texts within a few edits of each other, without comparing every pair.

If two texts are within k edits, deleting at most k characters from each leaves the same remnant, and the
same holds for their beginnings. So texts that share a remnant are the candidates, and rapidfuzz has the
last word on each. A remnant is never built: its hash is a weighted sum of the characters that stay, so
one matrix product gives all the hashes of thousands of texts.
"""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz import process

from matcher_server.jobs.arrays import batches, owned_spans
from matcher_server.runtime.arrays import Ints, sorted_distinct

Distance = Callable[..., int]

# By number of edits, how long a beginning is indexed: a text then has 300 remnants at most.
# With more edits than these, a remnant says too little, and comparing every pair is quicker.
BEGINNING = {0: 64, 1: 64, 2: 23, 3: 12, 4: 9}
INDEXED_REMNANTS = 16_000_000
PROBED_REMNANTS = 1_000_000
PAIRS_AT_ONCE = 4_000_000
# How many pairs rapidfuzz compares in bulk in the time that one candidate takes.
CANDIDATE_COST = 20

OWNER_BITS = 23
HASH_BITS = 40


def pairs_within(left: pl.Series, right: pl.Series, edits: int, distance: Distance) -> Iterator[pl.DataFrame]:
    """In chunks, each pair once: the positions `left` and `right`, and their `distance`."""
    if left.len() > right.len():
        for pairs in pairs_within(right, left, edits, distance):
            yield pairs.select(left="right", right="left", distance="distance")
    elif edits not in BEGINNING:
        yield from _compare_all(_Texts(left), _Texts(right), edits, distance)
    else:
        for indexed in _parts(left, edits, INDEXED_REMNANTS):
            index = _RemnantIndex(indexed, edits)
            for probes in _parts(right, edits, PROBED_REMNANTS):
                candidates = index.candidates(probes)
                if candidates is None:
                    yield from _compare_all(indexed, probes, edits, distance)
                else:
                    yield _compare(indexed, probes, candidates, edits, distance)


class _Texts:
    """Some texts, and their positions in the series that they came from."""

    def __init__(self, texts: pl.Series, positions: Ints | None = None) -> None:
        self.positions = np.arange(texts.len()) if positions is None else positions
        self.texts = np.array(texts.gather(self.positions).to_list(), dtype=object)
        self.lengths = texts.gather(self.positions).str.len_chars().to_numpy()

    def __len__(self) -> int:
        return len(self.texts)

    def remnants(self, edits: int) -> Iterator[tuple[Ints, NDArray[np.int64]]]:
        """For the texts of each length: which they are, and a row of hashes for each."""
        lengths = np.minimum(self.lengths, BEGINNING[edits])
        for length in np.unique(lengths).tolist():
            owners = np.flatnonzero(lengths == length)
            characters = self.texts[owners].astype(f"U{length}").view(np.uint32).reshape(-1, length)
            # Small enough that the sums stay exact in floating point.
            small = (characters % 127 + 1).astype(np.float64)
            yield owners, (small @ _weights(length, edits)).astype(np.int64) & ((1 << HASH_BITS) - 1)


def _parts(texts: pl.Series, edits: int, remnants: int) -> Iterator[_Texts]:
    lengths = np.minimum(texts.str.len_chars().to_numpy(), BEGINNING[edits])
    by_length = np.argsort(lengths, kind="stable")
    # A text with few remnants still takes room of its own.
    costs = np.array([_weights(length, edits).shape[1] + 8 for length in range(lengths.max(initial=0) + 1)])
    return (_Texts(texts, by_length[part]) for part in batches(costs[lengths[by_length]], remnants))


@cache
def _weights(length: int, edits: int) -> NDArray[np.float64]:
    """A column per remnant: 0 for a deleted character, and for the others the weight of their new place."""
    of_place = np.random.default_rng(0).integers(1 << HASH_BITS, size=max(BEGINNING.values()))
    remnants = [
        list(kept)
        for size in range(max(length - edits, 0), length + 1)
        for kept in combinations(range(length), size)
    ]
    weights = np.zeros((length, len(remnants)))
    for column, kept in enumerate(remnants):
        weights[kept, column] = of_place[: len(kept)]
    return weights


class _RemnantIndex:
    def __init__(self, texts: _Texts, edits: int) -> None:
        self.size, self.edits = len(texts), edits
        entries = [
            (hashes << OWNER_BITS | owners[:, None]).ravel() for owners, hashes in texts.remnants(edits)
        ]
        self.hashes, self.owners = _unpacked(sorted_distinct(np.concatenate(entries)))
        # Most probes find nothing. One look at this table says so for less than a binary search costs.
        self.slot_mask = (8 << len(self.hashes).bit_length()) - 1
        self.occupied = np.zeros(self.slot_mask + 1, dtype=bool)
        self.occupied[self.hashes & self.slot_mask] = True

    def candidates(self, probes: _Texts) -> tuple[Ints, Ints] | None:
        """Which of our texts share a remnant with which probes, or None if too many do to be of help."""
        entries = []
        for owners, hashes in probes.remnants(self.edits):
            places = np.flatnonzero(self.occupied.take(hashes & self.slot_mask))
            entries.append(hashes.take(places) << OWNER_BITS | owners[places // hashes.shape[1]])
        sought, seekers = _unpacked(sorted_distinct(np.concatenate(entries)))
        starts = np.searchsorted(self.hashes, sought)
        found = np.searchsorted(self.hashes, sought, side="right") - starts
        if found.sum() > min(self.size * len(probes) // CANDIDATE_COST, INDEXED_REMNANTS):
            return None
        remnant, entry = owned_spans(starts, found)
        return _unpacked(sorted_distinct(self.owners[entry] << OWNER_BITS | seekers[remnant]))


def _unpacked(entries: Ints) -> tuple[Ints, Ints]:
    return entries >> OWNER_BITS, entries & ((1 << OWNER_BITS) - 1)


def _compare(
    left: _Texts, right: _Texts, candidates: tuple[Ints, Ints], edits: int, distance: Distance
) -> pl.DataFrame:
    ours, theirs = candidates
    distances = process.cpdist(left.texts[ours], right.texts[theirs], scorer=distance, score_cutoff=edits)
    near = distances <= edits
    return _pairs(left.positions[ours[near]], right.positions[theirs[near]], distances[near])


def _compare_all(left: _Texts, right: _Texts, edits: int, distance: Distance) -> Iterator[pl.DataFrame]:
    choices = process.Matcher(right.texts, distance)
    for part in batches(np.full(len(left), len(right)), PAIRS_AT_ONCE):
        near = choices.within(left.texts[part], score_cutoff=edits, workers=-1)
        yield _pairs(left.positions[part][near.query_indices], right.positions[near.indices], near.scores)


def _pairs(left: Ints, right: Ints, distances: Ints) -> pl.DataFrame:
    return pl.DataFrame({"left": left, "right": right, "distance": distances}).cast(pl.UInt32)
