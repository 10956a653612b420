"""Joins clusters along their best links, while all the pairs across them hold up.

Each round joins the clusters that are each other's best choice. That is the order of taking one link at a
time, best first, but lets a round be a few array operations.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from matcher_server.runtime.arrays import Flags, Ints, runs, sorted_distinct, spans
from matcher_server.windows.pairs import pack

MAX_REPRESENTATIVES = 32
"""A larger cluster is represented by this many members, the most complete ones, so that work stays linear."""


@dataclass(frozen=True, slots=True)
class CrossPairs:
    """The pairs of members across some proposed joins, join by join."""

    left: Ints
    right: Ints
    starts: Ints
    """Where each join's pairs start."""


Holds = Callable[[CrossPairs], Flags]
"""Says which of the proposed joins hold up."""


def link_clusters(
    labels: Ints, left: Ints, right: Ints, holds: Holds, apart: tuple[Ints, Ints], completeness: Ints
) -> Ints:
    """Each member's cluster, named by its lowest member.

    `labels` are the clusters to start from, `left` and `right` the links, best first, and `apart` the pairs
    that may never share a cluster.
    """
    labels = labels.copy()
    active = sorted_distinct(np.concatenate([left, right, np.flatnonzero(np.bincount(labels)[labels] > 1)]))
    active = active[np.argsort(-completeness[active], kind="stable")]
    while True:
        ours, theirs = labels[left], labels[right]
        is_open = ours != theirs
        if len(apart[0]):
            is_open &= ~np.isin(pack(ours, theirs), pack(labels[apart[0]], labels[apart[1]]))
        left, right, ours, theirs = left[is_open], right[is_open], ours[is_open], theirs[is_open]
        if not len(left):
            return labels
        clusters = _Clusters(active, labels)
        chosen = _choose(ours, theirs, clusters.sizes, labels[np.concatenate(apart)])
        held = holds(clusters.across(ours[chosen], theirs[chosen]))
        refused = np.isin(pack(ours, theirs), pack(ours[chosen[~held]], theirs[chosen[~held]]))
        labels[active] = join(len(labels), ours[chosen[held]], theirs[chosen[held]])[labels[active]]
        left, right = left[~refused], right[~refused]
        linked = np.zeros(len(labels), bool)
        linked[labels[left]] = linked[labels[right]] = True
        active = active[linked[labels[active]]]


def join(count: int, left: Ints, right: Ints) -> Ints:
    """For each of `count` members, the lowest member that these links connect it with."""
    labels = np.arange(count, dtype=np.int32)
    touched = np.concatenate([left, right])
    while len(apart := np.flatnonzero(labels[left] != labels[right])):
        ours, theirs = labels[left[apart]], labels[right[apart]]
        np.minimum.at(labels, np.maximum(ours, theirs), np.minimum(ours, theirs))
        while ((above := labels[labels[touched]]) != labels[touched]).any():
            labels[touched] = above
    return labels


class _Clusters:
    """The members of each cluster that still has links, the most complete first."""

    def __init__(self, active: Ints, labels: Ints) -> None:
        self._members = active[np.argsort(labels[active], kind="stable")]
        starts, sizes = runs(labels[self._members])
        self._starts, self.sizes = np.zeros(len(labels), np.int32), np.zeros(len(labels), np.int32)
        named = labels[self._members[starts]]
        self._starts[named], self.sizes[named] = starts, sizes

    def across(self, ours: Ints, theirs: Ints) -> CrossPairs:
        our_sizes, their_sizes = (
            np.minimum(self.sizes[ours], MAX_REPRESENTATIVES),
            np.minimum(self.sizes[theirs], MAX_REPRESENTATIVES),
        )
        partners = np.repeat(their_sizes, our_sizes)
        left = np.repeat(spans(self._starts[ours], our_sizes), partners)
        right = spans(np.repeat(self._starts[theirs], our_sizes), partners)
        sizes = our_sizes * their_sizes
        return CrossPairs(self._members[left], self._members[right], np.cumsum(sizes) - sizes)


def _choose(ours: Ints, theirs: Ints, sizes: Ints, constrained: Ints) -> Ints:
    """The links that are the best of both their clusters.

    A cluster beyond MAX_REPRESENTATIVES takes all that choose it at once, or it would need a round for each.
    Clusters that must stay apart from some other never go in such a batch.
    """
    ranks = np.arange(len(ours), dtype=np.int32)
    best = np.full(len(sizes), len(ours), np.int32)
    np.minimum.at(best, ours, ranks)
    np.minimum.at(best, theirs, ranks)
    our_best, their_best = best[ours] == ranks, best[theirs] == ranks
    free = np.ones(len(sizes), bool)
    free[constrained] = False
    to_theirs = (
        our_best & free[ours] & (sizes[theirs] > MAX_REPRESENTATIVES) & (sizes[ours] <= MAX_REPRESENTATIVES)
    )
    to_ours = (
        their_best
        & free[theirs]
        & (sizes[ours] > MAX_REPRESENTATIVES)
        & (sizes[theirs] <= MAX_REPRESENTATIVES)
    )
    return np.flatnonzero((our_best & their_best) | to_theirs | to_ours)
