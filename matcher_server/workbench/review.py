"""Chooses the pair to decide next, so that it teaches the most and no two stewards get the same one."""

import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from matcher_server.batch.labels import SIDES
from matcher_server.runtime.arrays import Ints
from matcher_server.windows.pairs import pack, unpack
from matcher_server.workbench.changes import sample
from matcher_server.workbench.clusters import Clusters
from matcher_server.workbench.decision_state import DecisionState, with_pairs
from matcher_server.workbench.scanned_pairs import ScannedPairs

_CLAIM_SECONDS = 600  # a tab that has shown one pair for longer is likely to be closed or forgotten
_TOSS_UP = 0.5


@dataclass(frozen=True, eq=False)
class Queue:
    pairs: Ints
    """Packed, in the order in which they are offered."""
    decided: DecisionState

    @classmethod
    def of_doubts(cls, clusters: Clusters, listed: pl.DataFrame) -> Self:
        """The pairs of `dedupe`'s review file, and those `listed` without a label in the labels file.

        The most doubtful come first, but each makes its pattern's others worth less, so that every pattern
        soon has some decisions.
        """
        # A row whose decision was taken back is left blank too, and asks nothing inside a cluster.
        inside = np.equal(*(clusters.of_row[listed[side].to_numpy()] for side in SIDES))
        was_decided = np.isin(listed["pair"].to_numpy(), clusters.decided.latest["pair"].to_numpy())
        listed = listed.filter(pl.Series(~(was_decided & inside)))
        doubt = pl.col("probability") * (1 - pl.col("probability"))
        doubts = (
            pl.concat([with_pairs(clusters.run.doubts), listed.select("pair")], how="diagonal")
            .unique("pair", keep="first")
            .with_columns(pl.col("probability").fill_null(_TOSS_UP))
            .sort(-doubt, "pair")
            .sort(-doubt / pl.int_range(1, pl.len() + 1).over("pattern"), maintain_order=True)
        )
        return cls(doubts["pair"].to_numpy(), clusters.decided)

    @classmethod
    def of_pattern(cls, scanned: ScannedPairs, place: int, decided: DecisionState) -> Self:
        chosen = sample(scanned.fitting(place))
        return cls(pack(scanned.left[chosen], scanned.right[chosen]), decided)

    @cached_property
    def open(self) -> Ints:
        still: Ints = self.pairs[~self.decided.settle(*unpack(self.pairs))]
        return still


class Turns:
    """Which pair each tab is showing, in a file that all workbenches on the data share, and the skips."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.skipped: dict[int, None] = {}
        """The pairs that were put off, in that order."""

    def skip(self, pair: int, is_skipped: bool) -> None:
        self.skipped.pop(pair, None)
        if is_skipped:
            self.skipped[pair] = None

    def take(self, tab: str, pairs: Ints) -> int | None:
        """The first pair that is neither skipped nor on another tab; failing that, one that is."""
        with closing(sqlite3.connect(self._path, isolation_level=None)) as claims:
            claims.execute("PRAGMA synchronous = OFF")  # They only spare work, and may be lost.
            claims.execute("BEGIN IMMEDIATE")
            claims.execute("CREATE TABLE IF NOT EXISTS claims (tab TEXT, pair INTEGER, until REAL)")
            claims.execute("DELETE FROM claims WHERE tab = ? OR until < ?", (tab, time.time()))
            taken = {pair for (pair,) in claims.execute("SELECT pair FROM claims")}
            if (pair := self._first(pairs, taken)) is not None:
                claims.execute(
                    "INSERT INTO claims VALUES (?, ?, ?)", (tab, pair, time.time() + _CLAIM_SECONDS)
                )
            claims.execute("COMMIT")
        return pair

    def _first(self, pairs: Ints, taken: set[int]) -> int | None:
        skipped = np.array(list(self.skipped), np.int64)
        fresh = pairs[: len(skipped) + len(taken) + 1]
        fresh = fresh[~np.isin(fresh, skipped)].tolist()
        free = (pair for pair in fresh if pair not in taken)
        return next(chain(free, fresh, skipped[np.isin(skipped, pairs)].tolist()), None)
