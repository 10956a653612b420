"""`link`: which rows of one table are which rows of another."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import polars as pl

from matcher_server.batch.matching import Matching, Round, Tuning
from matcher_server.batch.results import DECIDED, pair_table, ranks, row_names
from matcher_server.batch.sources import open_source
from matcher_server.batch.summary import Summary
from matcher_server.clustering.clusters import with_decisions
from matcher_server.engine.all_pairs import Progress, quietly
from matcher_server.model.bulk import bulk_work
from matcher_server.model.columns import Flags, Ints
from matcher_server.model.errors import InputError, unknown
from matcher_server.scoring.pairs import Judged
from matcher_server.tables import TableLike
from matcher_server.windows.pairs import unpack

Mode = Literal["best", "all", "one-to-one"]

MOST_LINKS = 50_000_000


@dataclass(frozen=True, slots=True)
class Linking:
    table: pl.DataFrame
    """The links that pass, in the left table's order: ids, probability, pattern, and both rows' values."""
    review: pl.DataFrame
    """For each left row without a link, its best suspect."""
    unmatched_left: pl.DataFrame
    unmatched_right: pl.DataFrame
    summary: Summary
    tuning: Tuning | None


def link(
    left: TableLike,
    right: TableLike,
    *,
    mode: Mode = "best",
    config: Path | str | None = None,
    labels: TableLike | None = None,
    columns: Mapping[str, str] | None = None,
    across_tenants: bool = False,
    progress: Progress = quietly,
) -> Linking:
    """Give each left row its best match, all its matches, or a match that no other row has."""
    if mode not in get_args(Mode):
        raise InputError(unknown("mode", mode, get_args(Mode)))
    with bulk_work():
        source = open_source([left, right], config, config is None, columns, labels)
        keys = source.keys
        if not across_tenants and keys["tenant"].eq("").n_unique() > 1:
            raise InputError(
                "only one of the tables has tenants; link them across tenants, or give both a tenant"
            )
        matching = Matching(source, config is None, across_tenants=across_tenants, progress=progress)
        name_ranks, sides = ranks(row_names(source)), keys["side"].to_numpy()
        found = [_link(round_, sides, name_ranks, mode, progress) for round_ in matching.rounds()]
        links, suspects = (pl.concat([_NO_LINKS, *(each[part] for each in found)]) for part in (0, 1))
        links = links.sort("left", "probability", "same", "right_rank", descending=[False, True, True, False])
        suspects = suspects.join(links, on="left", how="anti")
        unmatched = [
            source.table[
                keys.filter(side=side).join(
                    links,
                    left_on=pl.col("row").cast(pl.Int64),
                    right_on=name,
                    how="anti",
                    maintain_order="left",
                )["row"]
            ][source.columns[side]]
            for side, name in enumerate(("left", "right"))
        ]
        matching.summary.counts = {
            "links": links.height,
            "left rows unmatched": unmatched[0].height,
            "right rows unmatched": unmatched[1].height,
            "pairs to review": suspects.height,
        }
        table, review = (
            pair_table(
                source,
                matching.rulebook,
                pairs.select("left", "right", "probability", "pattern"),
                name_ranks,
                for_review=pairs is suspects,
            )
            for pairs in (links, suspects)
        )
        return Linking(table, review, unmatched[0], unmatched[1], matching.summary, matching.tuning)


_NO_LINKS = pl.DataFrame(
    schema={
        "left": pl.Int64,
        "right": pl.Int64,
        "probability": pl.Float64,
        "pattern": pl.Int16,
        "same": pl.Float64,
        "right_rank": pl.Int64,
    }
)


def _link(
    round_: Round, sides: Ints, name_ranks: Ints, mode: Mode, progress: Progress
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """One tenant's links and suspects. Identical rows are one member, so choices are made between members."""
    population = round_.population
    is_right = np.zeros(len(population), bool)
    is_right[population.member_of_row] = sides[round_.rows]
    one, other = unpack(round_.candidates.pairs)
    judged = round_.judge_pairs(round_.candidates.pairs[is_right[one] != is_right[other]], progress)
    judged = with_decisions(judged, round_.bonds, DECIDED)
    rows = pl.DataFrame(
        {"member": population.member_of_row, "row": round_.rows, "rank": name_ranks[round_.rows]}
    )
    return choose_links(judged, rows, is_right, round_.judge.judge.rules.pass_at, mode)


def choose_links(
    judged: Judged, rows: pl.DataFrame, is_right: Flags, pass_at: float, mode: Mode
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """From verdicts on members to links and suspects between `rows`, each a `member`, `row` and `rank`."""
    rows = rows.cast(pl.Int64).sort("rank").with_columns(copy=pl.int_range(pl.len()).over("member"))
    copies = np.bincount(rows["member"].to_numpy())
    first_rank = np.zeros(len(is_right), np.int64)
    first_rank[rows.filter(copy=0)["member"]] = rows.filter(copy=0)["rank"]
    turned = is_right[judged.left]
    lefts, rights = np.where(turned, judged.right, judged.left), np.where(turned, judged.left, judged.right)
    pairs = pl.DataFrame(
        {
            "ours": lefts.astype(np.int64),
            "theirs": rights.astype(np.int64),
            "probability": judged.probability,
            "pattern": judged.pattern,
            "same": judged.same.round(6),
            "left_rank": first_rank[lefts],
            "right_rank": first_rank[rights],
        }
    ).sort("probability", "same", "left_rank", "right_rank", descending=[True, True, False, False])
    passes = pl.col("probability") >= pass_at
    passing = pairs.filter(passes)
    if mode == "one-to-one":
        links = _rows_of(_one_to_one(passing, copies), rows, by_copy=True)
    elif mode == "all":
        total = int((copies[passing["ours"]] * copies[passing["theirs"]]).sum())
        if total > MOST_LINKS:
            raise InputError(
                f"all matches would be {total:,} rows, above the limit of {MOST_LINKS:,}; deduplicate first"
            )
        links = _rows_of(passing, rows)
    else:
        links = _best_of_each(passing, rows)
    return links, _best_of_each(pairs.filter(~passes), rows)


def _best_of_each(pairs: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    best = pairs.unique("ours", keep="first", maintain_order=True)
    return _rows_of(
        best, rows.filter((pl.col("copy") == 0) | ~pl.col("member").is_in(best["theirs"].implode()))
    )


def _one_to_one(pairs: pl.DataFrame, copies: Ints) -> pl.DataFrame:
    """Best first, each pair of members takes as many of their rows as both have free."""
    used, counts = [0] * len(copies), copies.tolist()
    taken = []
    for at, (ours, theirs) in enumerate(pairs.select("ours", "theirs").iter_rows()):
        while used[ours] < counts[ours] and used[theirs] < counts[theirs]:
            taken.append((at, used[ours], used[theirs]))
            used[ours] += 1
            used[theirs] += 1
    chosen = pl.DataFrame(taken, dict.fromkeys(["at", "ours_copy", "theirs_copy"], pl.Int64), orient="row")
    return pairs[chosen["at"]].hstack(chosen.drop("at"))


def _rows_of(pairs: pl.DataFrame, rows: pl.DataFrame, by_copy: bool = False) -> pl.DataFrame:
    """From pairs of members to pairs of rows: all of them, or only the copies that the pairs name."""
    pairs = pairs.drop("left_rank", "right_rank")
    for member, side in (("ours", "left"), ("theirs", "right")):
        named = rows.rename({"member": member, "copy": f"{member}_copy", "row": side, "rank": f"{side}_rank"})
        pairs = pairs.join(named, on=[member, f"{member}_copy"] if by_copy else member)
    return pairs.select(_NO_LINKS.columns)
