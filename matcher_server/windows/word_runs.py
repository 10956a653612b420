"""Runs of the word index's postings, and the few things that a query does with them.

A posting is one number: a row, and below it the place in which that row has a word.
"""

from array import array
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from matcher_server.runtime.arrays import Ints
from matcher_server.windows.words import PLACE_BITS, PLACES, Way

Run = tuple[int, Ints, bool]
"""The `Way` in which some postings fit a typed word, the postings, and whether they are in order."""
Piece: TypeAlias = "memoryview | array[int]"
"""The postings of one word."""
Found = Ints
"""Rows that have a typed word, each packed with its fit. A row is there once for each time that it has it."""

NOTHING = np.empty(0, np.int64)
FIT_BITS = 16
# Numpy would convert a plain number at each call.
_ROW_SHIFT, _BELOW_ROW = np.array(FIT_BITS), np.array((1 << FIT_BITS) - 1)
_WAY_BITS = [np.array(way << PLACE_BITS) for way in Way]
_REPEATS = np.arange(4)[:, None]  # a row has one word in no more fields than this


def run_of(rows: Iterable[int], field_number: int) -> Run:
    """Rows that were found by other means, as postings of a word in that field."""
    return Way.SAME, np.array([row << FIT_BITS | field_number * PLACES for row in rows], np.int64), False


def joined(way: int, pieces: Sequence[Piece]) -> Run:
    return way, np.frombuffer(b"".join(pieces), np.int64), False


def cut_to(run: Run, among: Ints) -> Run:
    """Of a run that is in order, some postings that include those of these rows."""
    way, postings, _ = run
    near = postings.searchsorted(among << _ROW_SHIFT) + _REPEATS
    return way, postings.take(near.ravel(), mode="clip"), False


def end_to_end(arrays: Sequence[Ints]) -> Ints:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays) if arrays else NOTHING


def with_ways(runs: Sequence[Run]) -> Ints:
    """All the postings, each with its way above its place."""
    return end_to_end([postings + _WAY_BITS[way] if way else postings for way, postings, _ in runs])


def with_fits(postings: Ints, to_fits: Ints) -> Found:
    """Turns each posting's way and place into its fit, by a table of `Wording.to_fits`."""
    found: Found = postings + to_fits.take(postings & _BELOW_ROW)
    return found


def rows_of(postings: Ints) -> Ints:
    rows: Ints = postings >> _ROW_SHIFT
    return rows
