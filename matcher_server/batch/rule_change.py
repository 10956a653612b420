"""Which records join and split from one set of rules to another. No truth is needed."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from matcher_server.batch.inputs import BatchInput
from matcher_server.batch.results import id_ranks, leading_rows, ranks, row_names
from matcher_server.clustering.linkage import join
from matcher_server.runtime.arrays import Flags, Ints, count_pairs
from matcher_server.tables import free_name


@dataclass(frozen=True, slots=True)
class RuleChange:
    """What these rules do, seen from the other rules."""

    records: pl.DataFrame
    """Each record whose cluster differs: `case`, `change`, `cluster`, `other_cluster`, then its own columns.

    It `joins` records, `splits` from some, or does both and `moves`. A case is the records that share a
    cluster under either rules, and can be judged by itself.
    """
    joined_pairs: int
    """The pairs that share a cluster only under these rules."""
    split_pairs: int
    """Those that do so only under the other rules."""


def joins_and_splits(clusters: Ints, others: Ints) -> tuple[Flags, Flags, Ints]:
    """Whether each row has new company in `clusters`, whether it has lost some, and a number for the rest."""
    _, both, sizes = np.unique(
        clusters.astype(np.int64) << 32 | others, return_inverse=True, return_counts=True
    )
    joins, splits = (np.bincount(each)[each] > sizes[both] for each in (clusters, others))
    return joins, splits, both


def compare(batch_input: BatchInput, clusters: Ints, others: Ints) -> RuleChange:
    """`clusters` and `others` give, for each row, a row of its cluster."""
    joins, splits, both = joins_and_splits(clusters, others)
    rows = np.flatnonzero(joins | splits)
    names = row_names(batch_input)
    name_ranks = ranks(names)
    clusters, others = (leading_rows(each, id_ranks(names, name_ranks)) for each in (clusters, others))
    ours, theirs = name_ranks[clusters[rows]], name_ranks[others[rows]]
    cases = np.unique(join(len(names), ours, theirs)[ours], return_inverse=True)[1] + 1
    order = np.lexsort((name_ranks[rows], theirs, ours, cases))
    rows = rows[order]
    changes = np.select([joins[rows] & splits[rows], joins[rows]], ["moves", "joins"], "splits")
    added = {
        "case": pl.Series(cases[order]),
        "change": pl.Series(changes, dtype=pl.String),
        "cluster": names[clusters[rows]],
        "other_cluster": names[others[rows]],
    }
    table = batch_input.table[rows]
    if not batch_input.layout.has_ids:
        added["row"] = batch_input.ids()[rows]
    records = pl.DataFrame({free_name(name, table.columns): column for name, column in added.items()})
    kept = count_pairs(both)
    return RuleChange(records.hstack(table), count_pairs(clusters) - kept, count_pairs(others) - kept)
