"""The members of clusters, and the pairs of them that speak for a join of two clusters."""

from dataclasses import dataclass

import numpy as np

from matcher_server.runtime.arrays import Ints, runs, sort_digests, spans

MAX_REPRESENTATIVES = 32
"""A larger cluster is represented by this many members, the most complete ones, so that work stays linear."""


@dataclass(frozen=True, slots=True)
class CrossPairs:
    """The pairs of members across some proposed joins, join by join."""

    left: Ints
    right: Ints
    starts: Ints
    """Where each join's pairs start."""


def most_complete_first(members: Ints, completeness: Ints) -> Ints:
    return members[np.argsort(-completeness[members], kind="stable")]


def pack_in_order(ours: Ints, theirs: Ints) -> Ints:
    """A number for each pair of clusters that, unlike `pack`, tells the two sides apart."""
    return (ours.astype(np.int64) << 32) + theirs


class Members:
    """The members of some clusters. Within a cluster they keep the order that they are given in."""

    def __init__(self, members: Ints, labels: Ints) -> None:
        self._labels = labels
        ordered, order = sort_digests(labels.take(members).astype(np.uint64) << np.uint64(32))
        self._members = members.take(order)
        starts, sizes = runs(ordered)
        self._starts, self.sizes = np.zeros(len(labels), np.int32), np.zeros(len(labels), np.int32)
        named = labels[self._members[starts]]
        self._starts[named], self.sizes[named] = starts, sizes

    def of(self, clusters: Ints) -> Ints:
        """All the members of these clusters, cluster by cluster."""
        return self._members[spans(self._starts[clusters], self.sizes[clusters])]

    def cluster_of(self, members: Ints) -> Ints:
        """-1 for those that are not among these members."""
        return np.where(np.isin(members, self._members), self._labels[members], -1)

    def across(self, ours: Ints, theirs: Ints, others: "Members | None" = None) -> CrossPairs:
        """The pairs of representatives. `others` has the clusters `theirs`, if they are not among these."""
        others = others or self
        our_sizes = np.minimum(self.sizes[ours], MAX_REPRESENTATIVES)
        their_sizes = np.minimum(others.sizes[theirs], MAX_REPRESENTATIVES)
        partners = np.repeat(their_sizes, our_sizes)
        left = np.repeat(spans(self._starts[ours], our_sizes), partners)
        right = spans(np.repeat(others._starts[theirs], our_sizes), partners)
        sizes = our_sizes * their_sizes
        return CrossPairs(self._members[left], others._members[right], np.cumsum(sizes) - sizes)
