"""`dedupe`: every row of a table, with its cluster and the evidence that put it there."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import polars as pl

from matcher_server.batch.inputs import BatchInput
from matcher_server.batch.levels import Level, check_level, join_organisations
from matcher_server.batch.matching import Matching, Tuning
from matcher_server.batch.merges import Merges, checked_rules, chooses_survivors, shown_keys
from matcher_server.batch.named_tables import Data
from matcher_server.batch.previous import Previous, read_previous
from matcher_server.batch.results import (
    id_ranks,
    leading_rows,
    pair_table,
    pattern_ids,
    ranks,
    row_names,
    verdict_rows,
)
from matcher_server.batch.review import for_people
from matcher_server.batch.row_clusters import RowClusters, cluster_rows
from matcher_server.batch.sources import check_origins_meet, open_data
from matcher_server.batch.summary import Summary
from matcher_server.columns.files import EVIDENCE, HISTORY
from matcher_server.columns.mapped_table import KEY
from matcher_server.model.progress import Progress, quietly
from matcher_server.runtime.arrays import Ints
from matcher_server.runtime.bulk import side_by_side, sized_for
from matcher_server.tables import TableLike, free_name


@dataclass(frozen=True)
class Deduplication:
    table: pl.DataFrame
    """Every input row, unchanged and in order, with the columns in EVIDENCE, and perhaps those in HISTORY."""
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
    data: Data,
    *,
    level: Level = "partner",
    config: Path | str | None = None,
    labels: TableLike | None = None,
    columns: Mapping[str, str] | None = None,
    survivors: Mapping[str, str] | None = None,
    previous: TableLike | None = None,
    across_tenants: bool = False,
    progress: Progress = quietly,
) -> Deduplication:
    """Cluster the rows that are the same partner. Without a `config`, the rules are tuned on the rows first.

    `data` is a table, a store with its decisions, a list of them, or a dict of tables by their sources.
    `columns` corrects the kinds that tuning would guess. `survivors` asks for golden records, and gives
    the rule for any column that should not keep its survivor's value. `previous` is an earlier run's table
    or mapping, whose cluster names and survivors are kept. At the `level` "organisation", a company's
    records are joined whatever their addresses.
    """
    check_level(level)
    batch_input = open_data(data, config, config is None, columns, labels)
    if not across_tenants:
        check_origins_meet(batch_input)
    earlier = None if previous is None else read_previous(previous, batch_input, columns)
    matching = Matching(batch_input, config is None, across_tenants=across_tenants, progress=progress)
    return deduplicate(matching, survivors, progress, level, earlier)


def deduplicate(
    matching: Matching,
    survivors: Mapping[str, str] | None,
    progress: Progress,
    level: Level = "partner",
    previous: Previous | None = None,
) -> Deduplication:
    batch_input, summary = matching.batch_input, matching.summary
    rules = None if survivors is None else checked_rules(batch_input, survivors)
    names = row_names(batch_input)
    name_ranks = ranks(names)
    leaders, reasons, doubts = cluster_tenants(matching, name_ranks, progress, level)
    if (order := id_ranks(names, name_ranks)) is not name_ranks:
        leaders = leading_rows(leaders, order)
    sizes = np.bincount(leaders, minlength=len(leaders))
    merges = Merges(batch_input, rules, leaders, order, previous.incumbents if previous else None)
    clusters = previous.names(leaders, merges.survivors, names) if previous else names.rechunk()[leaders]
    with sized_for(len(leaders)):
        added, review = side_by_side(
            lambda: _evidence(matching, clusters, sizes[leaders], reasons),
            lambda: for_people(
                pair_table(batch_input, matching.rulebook, doubts, name_ranks, for_review=True)
            ),
        )
    shared, largest = int(np.count_nonzero(sizes > 1)), int(sizes.max(initial=0))
    summary.count_clusters(int(np.count_nonzero(sizes)), shared, largest, review.height)

    # The next run could not tell such survivors from the rows alone.
    if previous or chooses_survivors(rules):
        added.append(batch_input.ids()[merges.survivors])
    if previous:
        changes, summary.changes = previous.changes(leaders, merges.survivors)
        added += changes
    headings = (free_name(name, batch_input.table.columns) for name in (*EVIDENCE, *HISTORY))
    added = list(map(pl.Series.alias, added, headings))

    golden = None
    if rules is not None:
        rows = merges.survivors[np.flatnonzero(sizes)]
        golden = _framed(batch_input, merges.golden[1][rows], rows, added[:2])
    given, record_of_row = batch_input.joined_rows[0] or (batch_input.table, slice(None))
    table = _framed(batch_input, given, record_of_row, added)
    return Deduplication(table, review, golden, summary, matching.tuning, partial(merges.mapping, clusters))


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
    """The columns of EVIDENCE."""
    batch_input = matching.batch_input
    places = pl.repeat(None, len(clusters), dtype=pl.UInt32, eager=True)
    places.scatter(reasons["left"], pl.int_range(reasons.height, eager=True))
    return [
        clusters,
        pl.Series(sizes),
        reasons["probability"].gather(places),
        pattern_ids(matching.rulebook, reasons["pattern"]).gather(places),
        batch_input.ids().rechunk().gather(reasons["right"]).gather(places),
    ]


def _framed(
    batch_input: BatchInput, table: pl.DataFrame, rows: Ints | slice, added: list[pl.Series]
) -> pl.DataFrame:
    """With what is added to these records. Their keys come first where each source has its own id column."""
    columns = {column.name: column for column in (*table, *(column[rows] for column in added))}
    if not batch_input.origins:
        return pl.DataFrame(list(columns.values()))
    keys = shown_keys(batch_input.keys[rows], KEY if batch_input.has_tenants else KEY[1:])
    for key in keys:
        if key.name in columns and columns[key.name].equals(key):
            del columns[key.name]
    return pl.DataFrame([*(key.alias(free_name(key.name, columns)) for key in keys), *columns.values()])
