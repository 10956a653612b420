"""Picks the rows by which a table's columns are recognised."""

import numpy as np
import polars as pl

from matcher_server.runtime.arrays import sorted_distinct
from matcher_server.runtime.digests import MIXER, Digests, row_digests

SAMPLE = 3000
"""The rows that are enough to tell what a column holds."""
_SMALL = 20  # times the sample; up to this size every row is digested
_SPARE = 3  # times the sample are picked by their shapes, since some of those rows are equal
_LEAST_SHAPES = 1000  # with fewer, a row's shape says too much of its values to sample by


def sample_rows(table: pl.DataFrame, count: int) -> pl.DataFrame:
    """Some distinct rows, shuffled: the same ones in the same order, in whatever order the table has them."""
    if table.is_empty():
        return table
    enough = max(count, _LEAST_SHAPES)
    if table.height > _SMALL * enough:
        shapes = _shapes(table)
        some = shapes <= np.partition(shapes, _SPARE * enough)[_SPARE * enough]
        if len(sorted_distinct(shapes[some])) >= _LEAST_SHAPES:
            table = table.filter(some)
    _, first_rows = np.unique(row_digests(table), return_index=True)
    return table[first_rows[:count]]


def _shapes(table: pl.DataFrame) -> Digests:
    """A digest of the lengths of each row's cells, which costs a fraction of one of their text."""
    shapes = np.zeros(table.height, np.uint64)
    for lengths in table.select(pl.all().str.len_bytes().fill_null(0)):
        shapes += lengths.to_numpy()
        shapes *= np.uint64(MIXER)
        shapes ^= shapes >> np.uint64(29)
    return shapes
