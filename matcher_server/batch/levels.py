"""What counts as one: a partner, whose records are safe to merge, or a whole organisation."""

from typing import Literal, get_args

import numpy as np
import polars as pl

from matcher_server.batch.likeness.names import Organisations
from matcher_server.batch.likeness.organisations import organisation_links
from matcher_server.batch.matching import TenantRun
from matcher_server.batch.results import ALIKE_AT, first_rows
from matcher_server.batch.row_clusters import MemberRows, RowClusters
from matcher_server.clustering.clusters import best_links, with_partners_apart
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
    found = Organisations(rulebook, distinct)
    judged = organisation_links(found, run.scorer)
    judged = judged[run.constraints.decided(judged.left, judged.right) >= 0]
    judged = judged[np.argsort(-judged.probability, kind="stable")]
    links = judged[judged.probability >= ALIKE_AT]

    vetoes = Vetoes(run.scorer, distinct, run.constraints.partners)

    def holds(cross: CrossPairs) -> Flags:
        return ~np.logical_or.reduceat(vetoes.between(cross.left, cross.right), cross.starts)

    leaders = np.searchsorted(run.rows, partners.leaders)
    start, apart = join(len(distinct), members, members[leaders]), unpack(run.constraints.different)

    def linked(labels: Ints, along: Verdicts) -> Ints:
        return link_clusters(labels, along.left, along.right, holds, apart, distinct.completeness(), vetoes)

    clusters = with_partners_apart(linked(start, links), start, links, run.constraints, linked)
    # Identical rows of anybody else stay as they were, together or apart.
    is_organisation = np.isin(clusters, clusters[found.members])
    groups = np.where(is_organisation[members], clusters[members], len(distinct) + leaders)
    leading = first_rows(run.rows, groups, len(distinct) + len(members), name_ranks)[groups]

    rows, is_own = MemberRows(run, name_ranks), links.left == links.right
    among_copies = rows.among_copies(links[is_own & (distinct.copies[links.left] > 1)])
    best = rows.for_every_copy(best_links(links[~is_own], clusters))
    reasons = pl.concat([partners.reasons, among_copies, best])
    doubts = pl.concat([partners.doubts, rows.between_representatives(judged)])
    ours, theirs = (leading[np.searchsorted(run.rows, doubts[side].to_numpy())] for side in ("left", "right"))
    once = np.unique(pack(ours, theirs), return_index=True)[1]
    return RowClusters(leading, reasons.unique("left", keep="first"), doubts[once[(ours != theirs)[once]]])
