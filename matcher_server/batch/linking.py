"""`link`: which rows of one table are which rows of another."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from matcher_server.batch.inputs import Source, open_source
from matcher_server.batch.link_choice import NO_LINKS, Choice, Mode, check_mode, choose_links
from matcher_server.batch.matching import Matching, Round, Tuning
from matcher_server.batch.results import DECIDED, pair_table, ranks, row_names
from matcher_server.batch.summary import Summary
from matcher_server.clustering.clusters import with_decisions
from matcher_server.model.errors import InputError
from matcher_server.model.progress import Progress, quietly
from matcher_server.runtime.arrays import Ints
from matcher_server.runtime.bulk import bulk_work
from matcher_server.tables import TableLike
from matcher_server.windows.pairs import unpack


@dataclass(frozen=True, slots=True)
class Linking:
    table: pl.DataFrame
    """The links that pass, in the left table's order: ids, probability, pattern, and both rows' values."""
    review: pl.DataFrame
    """For each left row without a link, its best suspect, or the match that another row has taken."""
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
    check_mode(mode)
    with bulk_work():
        source = open_source([left, right], config, config is None, columns, labels)
        if not across_tenants:
            check_common_tenant(source.keys)
        matching = Matching(source, config is None, across_tenants=across_tenants, progress=progress)
        name_ranks, sides = ranks(row_names(source)), source.keys["side"].to_numpy()
        choices = [_choose(round_, sides, name_ranks, mode, progress) for round_ in matching.rounds()]
        return _linking(matching, choices, name_ranks)


def check_common_tenant(keys: pl.DataFrame) -> None:
    """Or the run would look as if it had found no match."""
    lefts, rights = (set(keys.filter(side=side)["tenant"].unique()) for side in (0, 1))
    if lefts and rights and lefts.isdisjoint(rights):
        cause = "only one of the tables has tenants" if "" in lefts | rights else "the tables share no tenant"
        raise InputError(f"{cause}, so no rows would meet; link them across tenants (--across-tenants)")


def _choose(round_: Round, sides: Ints, name_ranks: Ints, mode: Mode, progress: Progress) -> Choice:
    """One tenant's links and suspects."""
    members = round_.population.member_of_row
    is_right = np.zeros(len(round_.population), bool)
    is_right[members] = sides[round_.rows]
    one, other = unpack(round_.candidates.pairs)
    judged = round_.judge_pairs(round_.candidates.pairs[is_right[one] != is_right[other]], progress)
    judged = with_decisions(judged, round_.bonds, DECIDED)
    rows = pl.DataFrame({"member": members, "row": round_.rows, "rank": name_ranks[round_.rows]})
    return choose_links(judged, rows, is_right, round_.judge.judge.rules.pass_at, mode)


def _linking(matching: Matching, choices: list[Choice], name_ranks: Ints) -> Linking:
    source, rulebook = matching.source, matching.rulebook
    links = pl.concat([NO_LINKS, *(choice.links for choice in choices)]).sort(
        "left", "probability", "same", "right_rank", descending=[False, True, True, False]
    )
    suspects = pl.concat([NO_LINKS, *(choice.suspects for choice in choices)]).drop("right_rank")
    unmatched_left = _unmatched(source, 0, links["left"])
    unmatched_right = _unmatched(source, 1, links["right"])
    matching.summary.counts = {
        "links": links.height,
        "left rows unmatched": unmatched_left.height,
        "right rows unmatched": unmatched_right.height,
        "pairs to review": suspects.height,
    }
    return Linking(
        pair_table(source, rulebook, links, name_ranks, for_review=False),
        pair_table(source, rulebook, suspects, name_ranks, for_review=True),
        unmatched_left,
        unmatched_right,
        matching.summary,
        matching.tuning,
    )


def _unmatched(source: Source, side: int, linked: pl.Series) -> pl.DataFrame:
    is_unmatched = source.keys["side"].to_numpy() == side
    is_unmatched[linked.to_numpy()] = False
    return pl.DataFrame([source.table[name] for name in source.columns[side]]).filter(is_unmatched)
