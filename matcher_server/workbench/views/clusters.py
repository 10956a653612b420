"""Clusters: their list, one cluster's records beside its golden record, and splitting and joining."""

from itertools import pairwise
from typing import Literal

import numpy as np
import polars as pl

from matcher_server.batch.labels import SIDES
from matcher_server.clustering.golden import golden_record
from matcher_server.model.errors import InputError
from matcher_server.runtime.arrays import Ints
from matcher_server.workbench.clusters import Clusters
from matcher_server.workbench.decision_state import DecisionState, PairChange
from matcher_server.workbench.display import Json, marked, show_entries, show_record
from matcher_server.workbench.ledger import Overtaken
from matcher_server.workbench.session import ReviewSession

Order = Literal["largest", "least_sure"]

PAGE = 24
_MOST_NEARBY, _MOST_DECISIONS = 8, 20


def listing(session: ReviewSession, order: Order, start: int) -> Json:
    clusters = session.clusters(rerun=True)
    shared = np.flatnonzero(clusters.sizes > 1)
    largest, weakest = -clusters.sizes[shared], clusters.weakest[shared]
    ranked = shared[np.lexsort((weakest, largest) if order == "largest" else (largest, weakest))]
    return {
        "clusters": [
            _summary(session, clusters, row) | {"probability": clusters.weakest[row].item()}
            for row in ranked[start : start + PAGE]
        ],
        "total": len(shared),
        "page": PAGE,
        "is_final": clusters.is_final,
    }


def cluster(session: ReviewSession, tenant: str, id: str, other: str, start: int) -> Json:
    """The cluster of one record; with an `other`, as it would be if the two clusters were joined."""
    row, *others = session.find(tenant, id, *filter(None, [other]))
    records, clusters = session.records, session.clusters(rerun=True)
    ours = clusters.members(row)
    theirs = np.setdiff1d(clusters.members(others[0]), ours) if others else ours[:0]
    members, decided = np.r_[ours, theirs], clusters.decided
    golden = golden_record(session.rulebook, records.mapped(session.rulebook, members))
    # The newcomers and the least sure come first, since they are the ones to look at.
    shown = members[np.lexsort((clusters.links[members], np.isin(members, ours)))][start : start + PAGE]
    cells = [records.record(each) for each in shown]
    filled = set(golden.record).union(*cells).difference(records.id_columns)
    columns = [name for name in records.table.columns if name in filled]
    best = clusters.run.reasons.filter(pl.col("left").is_in(shown.tolist()))
    linked = {left: right for left, right in best.select(SIDES).rows() if right in members}
    own = decided.standing.filter(pl.any_horizontal(pl.col(SIDES).is_in(members.tolist())))
    return {
        "id": records.name(records.key(row)),
        "size": len(members),
        "page": PAGE,
        "joining": len(theirs),
        "overrules": decided.between(ours, theirs).height,
        "columns": columns,
        "survivor": records.name(golden.survivor),
        "golden": [golden.record.get(name, "") for name in columns],
        "members": [
            {
                "id": records.name(records.key(each)),
                "is_joining": each in theirs,
                "probability": clusters.links[each].item(),
                "linked": records.name(records.key(linked[each])) if each in linked else None,
                "values": [marked(record.get(name, ""), golden.record.get(name, "")) for name in columns],
            }
            for each, record in zip(shown.tolist(), cells, strict=True)
        ],
        "nearby": [
            _summary(session, clusters, each) | {"probability": probability}
            for each, probability in clusters.nearby(row).head(_MOST_NEARBY).rows()
        ],
        "decisions": show_entries(records, decided, own.reverse().head(_MOST_DECISIONS)),
        "is_final": clusters.is_final,
    }


def split(session: ReviewSession, tenant: str, id: str, size: int, by: str) -> Json:
    """Decides that a record differs from each other one in its cluster, so that none draws it back in."""
    (row,) = session.find(tenant, id)

    def plan(decided: DecisionState) -> list[PairChange]:
        members = _as_seen(session.clusters().members(row), size)
        addresses = session.records.first_address
        if not len(others := members[addresses[members] != addresses[row]]):
            raise InputError(f"nothing was written: all these records have the partner's number of {id}")
        # Records that were one partner by way of this one stay so.
        held = decided.between(np.array([row]), others)
        linked = (held["left"] + held["right"] - row).to_list()
        return [
            *(PairChange(row, other, "different") for other in others.tolist()),
            *(PairChange(one, other, "same") for one, other in pairwise(linked)),
        ]

    return {"step": session.ledger.write(plan, by, "split off")._asdict()}


def join(session: ReviewSession, tenant: str, id: str, other: str, size: int, by: str) -> Json:
    """Decides that all records of two clusters are one partner, since one link alone may break them up."""
    rows = session.find(tenant, id, other)

    def plan(decided: DecisionState) -> list[PairChange]:
        ours, theirs = map(session.clusters().members, rows)
        members = _as_seen(np.union1d(ours, theirs), size)
        if rows[1] in ours:
            raise InputError(f"{id} and {other} are in one cluster already")
        apart = decided.between(ours, theirs).select(SIDES).rows()
        hub = int(decided.partners[rows[0]])
        spokes = [each for each in np.unique(decided.partners[members]).tolist() if each != hub]
        wanted = [
            *(PairChange(left, right, "none") for left, right in apart),
            *(PairChange(hub, each, "same") for each in spokes),
        ]
        return list({frozenset(change[:2]): change for change in wanted}.values())

    return {"step": session.ledger.write(plan, by, "clusters joined")._asdict()}


def _as_seen(members: Ints, size: int) -> Ints:
    if len(members) != size:
        raise Overtaken("nothing was written: the cluster has changed meanwhile; look at it again")
    return members


def _summary(session: ReviewSession, clusters: Clusters, row: int) -> Json:
    return show_record(session.records, row) | {"size": clusters.sizes[row].item()}
