"""The decisions as they stood at one moment, on the records' rows."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from matcher_server.batch.labels import SIDES
from matcher_server.clustering.linkage import join
from matcher_server.model.decisions import IS_SAME, Choice
from matcher_server.runtime.arrays import Flags, Ints
from matcher_server.windows.pairs import pack, unpack
from matcher_server.workbench.records import RecordTable

IS_BINDING = pl.col("decision").is_in(list(IS_SAME))
"""Whether an entry says `same` or `different`, rather than taking one back."""


class PairChange(NamedTuple):
    """What is to stand on a pair of rows."""

    left: int
    right: int
    decision: Choice


def with_pairs(rows: pl.DataFrame) -> pl.DataFrame:
    """Those whose `left` and `right` are both known, with the two packed as `pair`."""
    rows = rows.drop_nulls(SIDES)
    return rows.with_columns(pair=pl.Series(pack(*(rows[side].to_numpy() for side in SIDES))))


class DecisionState:
    """The history up to one entry, and what stands and follows from it."""

    def __init__(self, entries: pl.DataFrame, records: RecordTable) -> None:
        self.entries = entries
        """The store's history with `left`, `right` and `pair`, as far as it is about present records."""
        self.latest = entries.unique("pair", keep="last", maintain_order=True)
        self.standing = self.latest.filter(IS_BINDING).with_columns(same=pl.col("decision") == "same")
        self._records = records

    @classmethod
    def of(cls, history: pl.DataFrame, records: RecordTable, earlier: "DecisionState | None" = None) -> Self:
        history = history.filter(pl.col("decision") != "saved")  # which binds nothing
        keys = {side: history.select("tenant", source=f"{side}_source", id=f"{side}_id") for side in SIDES}
        entries = with_pairs(history.with_columns(records.rows_of(keys[side]).alias(side) for side in SIDES))
        return cls(pl.concat([earlier.entries, entries], rechunk=True) if earlier else entries, records)

    def pairs(self, same: bool) -> tuple[Ints, Ints]:
        return unpack(self.standing.filter(same=same)["pair"].to_numpy())

    @cached_property
    def partners(self) -> Ints:
        """For each row, the lowest one that the decisions make one partner with it."""
        return join(len(self._records), *self.pairs(True))

    @cached_property
    def whole_partners(self) -> Ints:
        """The same, where a partner's addresses are one too. A decision on one address holds for all."""
        addresses = (self.partners[rows] for rows in self._records.further_addresses)
        return join(len(self._records), *addresses)[self.partners]

    def settle(self, left: Ints, right: Ints) -> Flags:
        """Whether each pair is decided, or follows from others: if A is B and B is C, then A is C."""
        ours, theirs = self.whole_partners[left], self.whole_partners[right]
        apart = pack(*(self.whole_partners[rows] for rows in self.pairs(False)))
        settled: Flags = (ours == theirs) | np.isin(pack(ours, theirs), apart)
        return settled

    def between(self, ours: Ints, theirs: Ints) -> pl.DataFrame:
        """The entries that stand between one of our rows and one of theirs."""
        left, right = (self.standing[side].to_numpy() for side in SIDES)
        onward, back = (
            np.isin(left, ours) & np.isin(right, theirs),
            np.isin(right, ours) & np.isin(left, theirs),
        )
        return self.standing.filter(pl.Series(onward | back))

    def as_labels(self) -> pl.DataFrame | None:
        """What a labels file with just these decisions would hold."""
        names = [f"{side}_{name}" for side in SIDES for name in ("id", "source")]
        return self.standing.select("tenant", *names, label="decision") if self.standing.height else None
