"""Finds the ranges that hold each value, whatever is being compared and however the ranges overlap."""

import numpy as np
import polars as pl

from matcher_server.jobs.arrays import owned_spans
from matcher_server.runtime.arrays import Ints


class Ranges:
    """Ranges as runs of positions among the sorted values.

    They are kept in rising order of preference: a later start, then an earlier end, then an earlier row.
    """

    def __init__(
        self, values: pl.Series, lows: pl.Series, highs: pl.Series, *, exclude_min: bool, exclude_max: bool
    ) -> None:
        """A null bound is open, and a null value is in no range."""
        line = pl.DataFrame({"value": values}).with_row_index("row").drop_nulls().sort("value")
        ranges = pl.DataFrame({"low": lows, "high": highs}).with_row_index("row")
        if lows.n_unique() == lows.len():
            ranges = ranges.sort("low")
        else:
            ranges = ranges.sort("low", "high", "row", descending=[False, True, True], nulls_last=False)
        starts = line["value"].search_sorted(ranges["low"], side="right" if exclude_min else "left")
        stops = line["value"].search_sorted(ranges["high"], side="left" if exclude_max else "right")

        self.value_rows, self.range_rows = line["row"].to_numpy(), ranges["row"].to_numpy()
        self.starts = starts.set(ranges["low"].is_null(), 0).cast(pl.Int64).to_numpy()
        self.stops = stops.set(ranges["high"].is_null(), line.height).cast(pl.Int64).to_numpy()

    def preferred(self) -> tuple[Ints, Ints]:
        """The row of each value that some range holds, and the row of the preferred range."""
        size = len(self.value_rows)
        last_started = np.cumsum(np.bincount(self.starts, minlength=size + 1))[:size] - 1
        # The -1 at the end stands for "no range has started yet".
        furthest_stop = np.append(np.maximum.accumulate(self.stops), -1)
        held = np.flatnonzero(furthest_stop[last_started] > np.arange(size))
        chosen = last_started[held]
        ended = np.flatnonzero(self.stops[chosen] <= held)
        if len(ended):
            chosen[ended] = self._last_still_open(chosen[ended], held[ended])
        return self.value_rows[held], self.range_rows[chosen]

    def every(self) -> tuple[Ints, Ints]:
        """Every pair of a value's row and the row of a range that holds it, preferred ranges first."""
        ranges, positions = owned_spans(self.starts, np.maximum(self.stops - self.starts, 0))
        return self.value_rows[positions[::-1]], self.range_rows[ranges[::-1]]

    def _last_still_open(self, ranges: Ints, positions: Ints) -> Ints:
        """Steps back from each range to the nearest that reaches its position, in halving strides."""
        # By level: the furthest stop among the 2**level ranges that end with each one.
        levels = [self.stops]
        while (stride := 1 << (len(levels) - 1)) < len(self.stops):
            below = levels[-1]
            levels.append(np.concatenate([below[:stride], np.maximum(below[stride:], below[:-stride])]))
        for level in reversed(range(len(levels))):
            ranges = ranges - (levels[level][ranges] <= positions) * (1 << level)
        return ranges
