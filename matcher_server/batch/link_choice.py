"""Chooses the links among the judged pairs. A member stands for all its identical rows."""

from typing import Literal, NamedTuple, get_args

import numpy as np
import polars as pl

from matcher_server.batch.results import ALIKE, ALIKE_AT
from matcher_server.model.errors import InputError, unknown
from matcher_server.runtime.arrays import Flags, Ints
from matcher_server.scoring.batch_scorer import Verdicts

Mode = Literal["best", "all", "one-to-one"]

MOST_LINKS = 50_000_000
NO_LINKS = pl.DataFrame(
    schema={
        "left": pl.Int64,
        "right": pl.Int64,
        "probability": pl.Float64,
        "pattern": pl.Int16,
        "same": pl.Float64,
        "right_rank": pl.Int64,
    }
)


def check_mode(mode: str) -> None:
    if mode not in get_args(Mode):
        raise InputError(unknown("mode", mode, get_args(Mode)))


def passes(pass_at: float) -> str:
    """Which verdicts make a link, in the SQL that Polars and Spark both read."""
    return f"probability >= case when pattern = {ALIKE} then {ALIKE_AT} else {pass_at!r} end"


class Choice(NamedTuple):
    links: pl.DataFrame
    suspects: pl.DataFrame
    """The best pair of each left row without a link: a suspect, or a match that another row has taken."""


def choose_links(judged: Verdicts, rows: pl.DataFrame, is_right: Flags, pass_at: float, mode: Mode) -> Choice:
    """From verdicts on members to links and suspects between `rows`, each a `member`, `row` and `rank`."""
    rows = rows.cast(pl.Int64).sort("rank").with_columns(copy=pl.int_range(pl.len()).over("member"))
    copies = np.bincount(rows["member"].to_numpy())
    pairs = _best_first(judged, rows, is_right)
    passing = pairs.filter(pl.sql_expr(passes(pass_at)))
    match mode:
        case "best":
            links = _best_of_each(passing, rows)
        case "all":
            links = _all(passing, rows, copies)
        case "one-to-one":
            links = _one_to_one(passing, rows, copies)
    unlinked = rows.join(links, left_on="row", right_on="left", how="anti")
    return Choice(links, _best_of_each(pairs, unlinked))


def _best_first(judged: Verdicts, rows: pl.DataFrame, is_right: Flags) -> pl.DataFrame:
    """The verdicts, turned so that the left table's member is on the left. Ties break by rank."""
    firsts = rows.filter(copy=0)
    rank_of_member = np.zeros(len(is_right), np.int64)
    rank_of_member[firsts["member"].to_numpy()] = firsts["rank"].to_numpy()
    turned = is_right[judged.left]
    left, right = np.where(turned, judged.right, judged.left), np.where(turned, judged.left, judged.right)
    pairs = {
        "left_member": left.astype(np.int64),
        "right_member": right.astype(np.int64),
        "probability": judged.probability,
        "pattern": judged.pattern,
        "same": judged.same.round(6),
    }
    order = np.lexsort((rank_of_member[right], rank_of_member[left], -pairs["same"], -judged.probability))
    return pl.DataFrame(pairs)[order]


def _best_of_each(pairs: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    best = pairs.unique("left_member", keep="first")
    return _between_rows(best, rows, rows.filter(copy=0))


def _all(pairs: pl.DataFrame, rows: pl.DataFrame, copies: Ints) -> pl.DataFrame:
    lefts, rights = (copies[pairs[side].to_numpy()] for side in ("left_member", "right_member"))
    if (total := int((lefts * rights).sum())) > MOST_LINKS:
        raise InputError(
            f"all matches would be {total:,} rows, above the limit of {MOST_LINKS:,}; deduplicate first"
        )
    return _between_rows(pairs, rows, rows)


def _one_to_one(pairs: pl.DataFrame, rows: pl.DataFrame, copies: Ints) -> pl.DataFrame:
    """Best first, each pair of members takes as many of their rows as both have free."""
    used, counts = [0] * len(copies), copies.tolist()
    taken = []
    for place, (left, right) in enumerate(pairs.select("left_member", "right_member").iter_rows()):
        while used[left] < counts[left] and used[right] < counts[right]:
            taken.append((place, used[left], used[right]))
            used[left] += 1
            used[right] += 1
    chosen = pl.DataFrame(taken, dict.fromkeys(["place", "left_copy", "right_copy"], pl.Int64), orient="row")
    return _between_rows(pairs[chosen["place"]].hstack(chosen.drop("place")), rows, rows)


def _between_rows(pairs: pl.DataFrame, lefts: pl.DataFrame, rights: pl.DataFrame) -> pl.DataFrame:
    """From pairs of members to pairs of these rows: of all their copies, unless the pairs name one."""
    for side, rows in (("left", lefts), ("right", rights)):
        named = rows.select(pl.all().name.prefix(f"{side}_")).rename({f"{side}_row": side})
        pairs = pairs.join(named, on=[name for name in named.columns if name in pairs.columns])
    return pairs.select(NO_LINKS.columns)
