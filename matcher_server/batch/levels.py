"""What counts as one: a partner, whose records are safe to merge, or a whole organisation."""

from typing import Literal, get_args

import numpy as np
import polars as pl

from matcher_server.batch.likeness.names import Organisations
from matcher_server.batch.likeness.organisations import organisation_links
from matcher_server.batch.matching import TenantRun
from matcher_server.batch.results import ALIKE_AT, first_rows, verdict_rows
from matcher_server.batch.row_clusters import RowClusters
from matcher_server.clustering.clusters import best_links
from matcher_server.clustering.linkage import join, link_clusters
from matcher_server.clustering.members import CrossPairs
from matcher_server.clustering.vetoes import Vetoes
from matcher_server.model.errors import InputError, unknown
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.runtime.arrays import Flags, Ints
from matcher_server.scoring.batch_scorer import Verdicts
from matcher_server.windows.pairs import pack, unpack

Level = Literal["partner", "organisation"]


def check_level(level: str) -> None:
    if level not in get_args(Level):
        raise InputError(unknown("level", level, get_args(Level)))


def join_organisations(
    rulebook: Rulebook, run: TenantRun, partners: RowClusters, name_ranks: Ints
) -> RowClusters:
    """The partners' clusters, with those of one organisation joined. Vetoes and labels still hold."""
    distinct, members = run.distinct, run.distinct.member_of_row
    found = Organisations.among(rulebook, distinct)
    judged = organisation_links(found, run.scorer)
    judged = judged[~np.isin(pack(judged.left, judged.right), run.constraints.different)]
    judged = judged[np.argsort(-judged.probability, kind="stable")]
    links = judged[judged.probability >= ALIKE_AT]

    vetoes = Vetoes(run.scorer, distinct, run.constraints.partners)

    def holds(cross: CrossPairs) -> Flags:
        return ~np.logical_or.reduceat(vetoes.between(cross.left, cross.right), cross.starts)

    leaders = np.searchsorted(run.rows, partners.leaders)
    start, apart = join(len(distinct), members, members[leaders]), unpack(run.constraints.different)
    clusters = link_clusters(start, links.left, links.right, holds, apart, distinct.completeness(), vetoes)
    # Identical rows of anybody else stay as they were, together or apart.
    is_organisation = np.isin(clusters, clusters[found.members])
    groups = np.where(is_organisation[members], clusters[members], len(distinct) + leaders)
    leading = first_rows(run.rows, groups, len(distinct) + len(members), name_ranks)[groups]

    firsts = first_rows(run.rows, members, len(distinct), name_ranks)
    reasons = pl.concat([partners.reasons, *_reasons(run, links, clusters, firsts, name_ranks)])
    doubts = pl.concat([partners.doubts, verdict_rows(judged, firsts[judged.left], firsts[judged.right])])
    ours, theirs = (leading[np.searchsorted(run.rows, doubts[side].to_numpy())] for side in ("left", "right"))
    once = np.unique(pack(ours, theirs), return_index=True)[1]
    return RowClusters(leading, reasons.unique("left", keep="first"), doubts[once[(ours != theirs)[once]]])


def _reasons(
    run: TenantRun, links: Verdicts, clusters: Ints, firsts: Ints, name_ranks: Ints
) -> list[pl.DataFrame]:
    """For each row, a link to its copy, or else its member's best. `firsts` are the members' first rows."""
    members = run.distinct.member_of_row
    rows = pl.DataFrame({"left": run.rows, "member": members}).cast(pl.Int64)

    def for_rows(chosen: pl.DataFrame, judged: Verdicts) -> pl.DataFrame:
        of_members = verdict_rows(judged, judged.left, firsts[judged.right]).rename({"left": "member"})
        return chosen.join(of_members, on="member").drop("member")

    is_copy = run.rows != firsts[members]
    seconds = first_rows(run.rows[is_copy], members[is_copy], len(firsts), name_ranks)
    own = links[(links.left == links.right) & (run.distinct.copies[links.left] > 1)]
    return [
        for_rows(rows.filter(is_copy), own),
        verdict_rows(own, firsts[own.left], seconds[own.left]),
        for_rows(rows, best_links(links[links.left != links.right], clusters)),
    ]
