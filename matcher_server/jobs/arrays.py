"""Array steps for pairing things up in bounded memory."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Integers = NDArray[np.integer[Any]]


def runs(starts: Integers, lengths: Integers) -> tuple[Integers, Integers]:
    """Spells out runs of consecutive numbers: for each number, the index of its run and the number itself."""
    lengths = lengths.astype(np.int64)
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) + (starts - (np.cumsum(lengths) - lengths))[owners]


def batches(costs: Integers, budget: int) -> Iterator[slice]:
    """Cuts a sequence into slices that each cost about the budget."""
    batch_of = (np.cumsum(costs, dtype=np.int64) - costs) // budget
    starts = np.flatnonzero(np.diff(batch_of, prepend=-1)).tolist()
    return (slice(start, stop) for start, stop in pairwise([*starts, len(costs)]))


def numbered(values: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct values, and for each value its position among them."""
    distinct = values.unique(maintain_order=True)
    positions = distinct.to_frame("value").with_row_index("position")
    return distinct, values.to_frame("value").join(positions, on="value", maintain_order="left")["position"]


def sorted_distinct(numbers: Integers) -> Integers:
    """For numbers from zero up. `np.unique` goes through a hash table first, which is slower."""
    numbers = np.sort(numbers)
    return numbers.compress(np.diff(numbers, prepend=-1) != 0)
