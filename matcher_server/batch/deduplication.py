"""`dedupe`: every row of a table, with its cluster and the evidence that put it there."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from matcher_server.batch.matching import Matching, Round, Tuning
from matcher_server.batch.results import (
    DECIDED,
    first_rows,
    pair_table,
    pattern_ids,
    ranks,
    row_names,
    verdict_rows,
)
from matcher_server.batch.sources import EVIDENCE, Source, open_source
from matcher_server.batch.summary import Summary
from matcher_server.clustering.clusters import best_links, make_clusters, with_decisions
from matcher_server.clustering.survivors import Survivors
from matcher_server.engine.all_pairs import Progress, judge_copies, quietly
from matcher_server.model.bulk import bulk_work
from matcher_server.model.columns import Ints
from matcher_server.rules.models import RECORD_FIELDS
from matcher_server.scoring.pairs import Judged
from matcher_server.tables import TableLike, find_column, free_name
from matcher_server.windows.pairs import pack


@dataclass(frozen=True, slots=True)
class Deduplication:
    table: pl.DataFrame
    """Every input row, unchanged and in order, with the columns in EVIDENCE."""
    review: pl.DataFrame
    """The pairs that pass or are suspect but are not in one cluster, with a blank `label` to fill in."""
    survivors: pl.DataFrame | None
    summary: Summary
    tuning: Tuning | None
    """The rules that were fitted, if no config was given."""


def dedupe(
    data: TableLike,
    *,
    config: Path | str | None = None,
    labels: TableLike | None = None,
    columns: Mapping[str, str] | None = None,
    survivors: Mapping[str, str] | None = None,
    across_tenants: bool = False,
    progress: Progress = quietly,
) -> Deduplication:
    """Cluster the rows that are the same partner. Without a `config`, the rules are tuned on the rows first.

    `columns` corrects the kinds that tuning would guess. `survivors` asks for golden records, and gives
    the rule for any column that should not keep its most common value.
    """
    with bulk_work():
        source = open_source([data], config, config is None, columns, labels)
        matching = Matching(source, config is None, across_tenants=across_tenants, progress=progress)
        return deduplicate(matching, survivors, progress)


def deduplicate(matching: Matching, survivors: Mapping[str, str] | None, progress: Progress) -> Deduplication:
    source, table = matching.source, matching.source.table
    chooser = None
    if survivors is not None:
        chooser = Survivors(
            table, survivors, partial(find_column, table.columns), source.rulebook.plugins.cleaners["date"]
        )
    names = row_names(source)
    name_ranks = ranks(names)
    leaders = np.arange(table.height)
    reasons, doubts = [verdict_rows()], [verdict_rows()]
    for round_ in matching.rounds():
        judged = round_.judge_pairs(round_.candidates.pairs, progress)
        progress("Clustering", 0, 1)
        leaders[round_.rows], reason, doubt = cluster_rows(round_, judged, name_ranks)
        progress("Clustering", 1, 1)
        reasons.append(reason)
        doubts.append(doubt)
    sizes = np.bincount(leaders, minlength=table.height)
    why = pl.DataFrame({"left": pl.int_range(table.height, eager=True)}).join(
        pl.concat(reasons), on="left", how="left", maintain_order="left"
    )
    evidence = [
        names[leaders],
        pl.Series(sizes[leaders]),
        why["probability"],
        pattern_ids(matching.rulebook, why["pattern"]),
        source.keys["id"].gather(why["right"]),
    ]
    added = [
        column.alias(free_name(name, table.columns)) for name, column in zip(EVIDENCE, evidence, strict=True)
    ]
    result = table.hstack(added)
    review = pair_table(source, matching.rulebook, pl.concat(doubts), name_ranks, for_review=True)
    matching.summary.counts = {
        "partners": int(np.count_nonzero(sizes)),
        "clusters of several rows": int(np.count_nonzero(sizes > 1)),
        "rows in the largest": int(sizes.max(initial=0)),
        "pairs to review": review.height,
    }
    golden = None
    if chooser:
        firsts = np.flatnonzero(sizes)
        golden = chooser.of(leaders, name_ranks, _key_columns(source)).hstack(
            [column[firsts] for column in added[:2]]
        )
    return Deduplication(result, review, golden, matching.summary, matching.tuning)


def cluster_rows(round_: Round, judged: Judged, name_ranks: Ints) -> tuple[Ints, pl.DataFrame, pl.DataFrame]:
    """The row that names each row's cluster; why each row is in its cluster; and the pairs left in doubt."""
    population, bonds, rules = round_.population, round_.bonds, round_.judge.judge.rules
    clusters = make_clusters(round_.judge, population, judged, bonds)
    rows, members = round_.rows, population.member_of_row
    spokesmen = first_rows(rows, members, len(population), name_ranks)
    links = best_links(with_decisions(judged, bonds, DECIDED), clusters)
    copies = judge_copies(round_.judge, population, np.flatnonzero(population.copies > 1))

    # Identical rows stay together if they match each other, or if they match some other record.
    together = np.ones(len(population), bool)
    together[copies.left[copies.probability < rules.pass_at]] = False
    together[links.left] = True
    groups = np.where(together[members], clusters[members], len(population) + np.arange(len(rows)))
    leaders = first_rows(rows, groups, len(population) + len(rows), name_ranks)[groups]

    of_member = pl.DataFrame(
        {"member": members, "left": rows}, schema_overrides={"member": pl.Int64, "left": pl.Int64}
    )
    is_copy = rows != spokesmen[members]
    seconds = first_rows(rows[is_copy], members[is_copy], len(population), name_ranks)
    twins = (
        of_member.with_columns(right=np.where(is_copy, spokesmen[members], seconds[members]))
        .join(
            verdict_rows(copies, copies.left, copies.left).drop("right").rename({"left": "member"}),
            on="member",
        )
        .drop("member")
    )
    linked = of_member.join(
        verdict_rows(links, links.left, spokesmen[links.right]).rename({"left": "member"}), on="member"
    ).drop("member")
    passing = pl.col("probability") >= rules.pass_at
    reasons = (
        pl.concat([linked, twins.filter(passing)])
        .sort("probability", descending=True, maintain_order=True)
        .unique("left", keep="first")
    )

    apart = clusters[judged.left] != clusters[judged.right]
    unsure = judged[apart & ~np.isin(pack(judged.left, judged.right), bonds.different)]
    lone_copies = pl.Series(rows[is_copy & ~together[members]], dtype=pl.Int64).implode()
    unsure_twins = twins.filter(pl.col("probability") >= rules.suspect_at, pl.col("left").is_in(lone_copies))
    return (
        leaders,
        reasons,
        pl.concat([verdict_rows(unsure, spokesmen[unsure.left], spokesmen[unsure.right]), unsure_twins]),
    )


def _key_columns(source: Source) -> list[str]:
    return [reading.column for reading in source.readings if reading.field in RECORD_FIELDS]
