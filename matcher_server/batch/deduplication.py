"""`dedupe`: every row of a table, with its cluster and the evidence that put it there."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import polars as pl

from matcher_server.batch.inputs import open_input
from matcher_server.batch.levels import Level, check_level, join_organisations
from matcher_server.batch.matching import Matching, Tuning
from matcher_server.batch.merges import Merges, checked_rules
from matcher_server.batch.results import pair_table, pattern_ids, ranks, row_names, verdict_rows
from matcher_server.batch.row_clusters import RowClusters, cluster_rows
from matcher_server.batch.summary import Summary
from matcher_server.columns.files import EVIDENCE
from matcher_server.model.progress import Progress, quietly
from matcher_server.runtime.arrays import Ints
from matcher_server.runtime.bulk import bulk_work, side_by_side, sized_for
from matcher_server.tables import TableLike, free_name


@dataclass(frozen=True)
class Deduplication:
    table: pl.DataFrame
    """Every input row, unchanged and in order, with the columns in EVIDENCE."""
    review: pl.DataFrame
    """The pairs that pass or are suspect but are not in one cluster, with a blank `label` to fill in."""
    survivors: pl.DataFrame | None
    """A golden record for each cluster, if they were asked for."""
    summary: Summary
    tuning: Tuning | None
    """The rules that were fitted, if no config was given."""
    _mapping: Callable[[], pl.DataFrame] = field(repr=False)

    @cached_property
    def mapping(self) -> pl.DataFrame:
        """Each record's `id`, `survivor_id` and `cluster`, with any tenants and sources."""
        return self._mapping()


def dedupe(
    data: TableLike,
    *,
    level: Level = "partner",
    config: Path | str | None = None,
    labels: TableLike | None = None,
    columns: Mapping[str, str] | None = None,
    survivors: Mapping[str, str] | None = None,
    across_tenants: bool = False,
    progress: Progress = quietly,
) -> Deduplication:
    """Cluster the rows that are the same partner. Without a `config`, the rules are tuned on the rows first.

    `columns` corrects the kinds that tuning would guess. `survivors` asks for golden records, and gives
    the rule for any column that should not keep its survivor's value. At the `level` "organisation", a
    company's records are joined whatever their addresses.
    """
    check_level(level)
    with bulk_work():
        batch_input = open_input([data], config, config is None, columns, labels)
        matching = Matching(batch_input, config is None, across_tenants=across_tenants, progress=progress)
        return deduplicate(matching, survivors, progress, level)


def deduplicate(
    matching: Matching, survivors: Mapping[str, str] | None, progress: Progress, level: Level = "partner"
) -> Deduplication:
    batch_input = matching.batch_input
    rules = None if survivors is None else checked_rules(batch_input, survivors)
    names = row_names(batch_input)
    name_ranks = ranks(names)
    leaders, reasons, doubts = cluster_tenants(matching, name_ranks, progress, level)
    sizes = np.bincount(leaders, minlength=len(leaders))
    with sized_for(len(leaders)):
        evidence, review = side_by_side(
            lambda: _evidence(matching, names[leaders], sizes[leaders], reasons),
            lambda: pair_table(batch_input, matching.rulebook, doubts, name_ranks, for_review=True),
        )
    matching.summary.count_clusters(
        int(np.count_nonzero(sizes)),
        int(np.count_nonzero(sizes > 1)),
        int(sizes.max(initial=0)),
        review.height,
    )
    merges = Merges(batch_input, rules, leaders, name_ranks)
    golden, mapping = None, partial(merges.mapping, evidence[0])
    if rules is not None:
        rows = merges.survivors[np.flatnonzero(sizes)]
        golden = merges.golden[1][rows].hstack([column[rows] for column in evidence[:2]])
    table = batch_input.table
    if joined := batch_input.joined_rows[0]:
        table, evidence = joined[0], [column.gather(joined[1]) for column in evidence]
    return Deduplication(table.hstack(evidence), review, golden, matching.summary, matching.tuning, mapping)


def cluster_tenants(
    matching: Matching, name_ranks: Ints, progress: Progress, level: Level = "partner"
) -> RowClusters:
    """The clusters of all the input's rows."""
    leaders = np.arange(len(name_ranks))
    reasons, doubts = [verdict_rows()], [verdict_rows()]
    for run in matching.tenant_runs():
        judged = run.score_candidates(run.candidates.pairs, progress)
        progress("Clustering", 0, 1)
        clusters = cluster_rows(run, judged, name_ranks)
        if level == "organisation":
            clusters = join_organisations(matching.rulebook, run, clusters, name_ranks)
        leaders[run.rows], reason, doubt = clusters
        progress("Clustering", 1, 1)
        reasons.append(reason)
        doubts.append(doubt)
    return RowClusters(leaders, pl.concat(reasons), pl.concat(doubts))


def _evidence(matching: Matching, clusters: pl.Series, sizes: Ints, reasons: pl.DataFrame) -> list[pl.Series]:
    """The columns of EVIDENCE, under names that the table does not have."""
    batch_input = matching.batch_input
    places = pl.repeat(None, len(clusters), dtype=pl.UInt32, eager=True)
    places.scatter(reasons["left"], pl.int_range(reasons.height, eager=True))
    columns = [
        clusters,
        pl.Series(sizes),
        reasons["probability"].gather(places),
        pattern_ids(matching.rulebook, reasons["pattern"]).gather(places),
        batch_input.ids().gather(reasons["right"]).gather(places),
    ]
    names = (free_name(name, batch_input.table.columns) for name in EVIDENCE)
    return list(map(pl.Series.alias, columns, names))
