"""Array steps for pairing things up in bounded memory."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

from matcher_server.runtime.arrays import Ints, spans


def owned_spans(starts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """For each number of the `spans`: the index of its span, and the number itself."""
    return np.repeat(np.arange(len(sizes)), sizes), spans(starts, sizes)


def batches(costs: Ints, budget: int) -> Iterator[slice]:
    """Cuts a sequence into slices that each cost about the budget."""
    batch_of = (np.cumsum(costs, dtype=np.int64) - costs) // budget
    starts = np.flatnonzero(np.diff(batch_of, prepend=-1)).tolist()
    return (slice(start, stop) for start, stop in pairwise([*starts, len(costs)]))


def numbered(values: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct values, and for each value its position among them."""
    distinct = values.unique(maintain_order=True)
    positions = distinct.to_frame("value").with_row_index("position")
    return distinct, values.to_frame("value").join(positions, on="value", maintain_order="left")["position"]
