"""The clusters that `dedupe` makes of the records, kept up with a steward's decisions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from matcher_server.batch.deduplication import cluster_tenants
from matcher_server.batch.inputs import with_labels
from matcher_server.batch.labels import SIDES
from matcher_server.batch.matching import Matching
from matcher_server.batch.results import ranks, row_names
from matcher_server.batch.row_clusters import RowClusters
from matcher_server.clustering.linkage import join
from matcher_server.model.progress import Progress
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.contents import Rules
from matcher_server.runtime.arrays import Floats, Ints
from matcher_server.workbench.background import Latest, Unfinished
from matcher_server.workbench.decision_state import DecisionState
from matcher_server.workbench.records import RecordTable


@dataclass(frozen=True, eq=False)
class Clusters:
    """A run's clusters, with the decisions since that run laid over them."""

    run: RowClusters
    decided: DecisionState
    is_final: bool
    """Whether the run knew all of the decisions. If not, the next one may move further records."""

    @cached_property
    def of_row(self) -> Ints:
        """Each row's cluster, named by its lowest row."""
        count, partners = len(self.run.leaders), self.decided.partners
        left, right = self.decided.pairs(True)
        labels = join(count, self.run.leaders[left], self.run.leaders[right])[self.run.leaders]
        # Of two that are in one cluster but decided to differ, the one that differs from more leaves.
        left, right = (partners[rows] for rows in self.decided.pairs(False))
        inside = labels[left] == labels[right]
        left, right = left[inside], right[inside]
        conflicts = np.bincount(np.r_[left, right], minlength=count)
        leaving = np.where(conflicts[left] > conflicts[right], left, right)
        labels = np.where(np.isin(partners, leaving), count + partners, labels)
        lowest = np.full(2 * count, count, np.int32)
        np.minimum.at(lowest, labels, np.arange(count, dtype=np.int32))
        return lowest[labels]

    @cached_property
    def sizes(self) -> Ints:
        """By cluster; 0 for a row that names none."""
        return np.bincount(self.of_row, minlength=len(self.of_row))

    @cached_property
    def links(self) -> Floats:
        """For each row, the probability of its best link. A decision is certain."""
        best = np.ones(len(self.of_row))
        best[self.run.reasons["left"].to_numpy()] = self.run.reasons["probability"].to_numpy()
        best[np.concatenate(self.decided.pairs(True))] = 1
        return best

    @cached_property
    def weakest(self) -> Floats:
        """By cluster, the lowest of its rows' best links."""
        lowest = np.ones(len(self.of_row))
        np.minimum.at(lowest, self.of_row, self.links)
        return lowest

    def members(self, row: int) -> Ints:
        return np.flatnonzero(self.of_row == self.of_row[row])

    def nearby(self, row: int) -> pl.DataFrame:
        """The `other` clusters that open pairs lead to from this row's, likeliest first."""
        doubts, own = self.run.doubts, self.of_row[row]
        left, right = (doubts[side].to_numpy() for side in SIDES)
        crossing = np.flatnonzero((self.of_row[left] == own) != (self.of_row[right] == own))
        crossing = crossing[~self.decided.settle(left[crossing], right[crossing])]
        others = self.of_row[left[crossing]] + self.of_row[right[crossing]] - own
        found = pl.DataFrame({"other": others, "probability": doubts["probability"].gather(crossing)})
        return found.sort("probability", "other", descending=[True, False]).unique(
            "other", keep="first", maintain_order=True
        )


class Clusterer:
    """Runs `dedupe` on some records under some rules, and again once there are new decisions."""

    def __init__(self, records: RecordTable, rules: Rules, job: Latest[RowClusters]) -> None:
        self._records, self._rules, self._job = records, rules, job
        self._ordered: DecisionState | None = None
        self._run: tuple[RowClusters, DecisionState] | None = None
        self._shown: Clusters | None = None

    def clusters(self, decided: DecisionState, rerun: bool) -> Clusters:
        """Raises `Unfinished` until the first run ends. With `rerun`, a run that is outdated is repeated."""
        try:
            self._collect(self._ordered or decided)
            if rerun:
                self._collect(decided)
        except Unfinished:
            if not self._run:
                raise
        assert self._run
        run, known = self._run
        if not (self._shown and self._shown.run is run and self._shown.decided is decided):
            self._shown = Clusters(run, decided, known is decided)
        return self._shown

    def _collect(self, decided: DecisionState) -> None:
        self._ordered, labels = decided, decided.as_labels()
        self._run = self._job.result((self, decided), self._records, self._rules, labels), decided


def cluster_records(
    records: RecordTable, rules: Rules, labels: pl.DataFrame | None, progress: Progress
) -> RowClusters:
    batch_input = with_labels(records.as_input(Rulebook(rules)), labels)
    matching = Matching(batch_input, tune=False, progress=progress)
    return cluster_tenants(matching, ranks(row_names(batch_input)), progress)
