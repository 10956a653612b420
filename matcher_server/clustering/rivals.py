"""Finds the members that fit a second cluster about as well as their own, which is then a guess."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from matcher_server.clustering.members import Members, most_complete_first, pack_in_order
from matcher_server.runtime.arrays import Flags, Ints
from matcher_server.scoring.batch_scorer import Verdicts

# A link is clearly the better one if it leads by either of these. Probabilities near 1 hide a lead in
# evidence, and those that patterns assign have no evidence behind them.
_CLEAR_BITS = 2.0
_CLEAR_PROBABILITY = 0.1

JoinTest = Callable[[Members, Ints, Ints, Members], Flags]
"""Says something of each join of a cluster among the first members with one among the second."""


@dataclass(frozen=True, slots=True)
class Rivalry:
    may_join: JoinTest
    conflict: JoinTest
    """Whether something speaks against a join. Too little in its favour is no conflict."""
    completeness: Ints

    def torn(self, labels: Ints, links: Verdicts, decided: Ints) -> Flags:
        """The members that could as well be in a cluster that conflicts with the rest of their own.

        `links` are the passing pairs, best first. A steward has placed the `decided` members.
        """
        torn = np.zeros(len(labels), bool)
        is_inside = labels[links.left] == labels[links.right]
        # A member's offer is its best link out of its cluster.
        offers = _best_of_each(links[~is_inside])
        offers = offers[(np.bincount(labels)[labels[offers.left]] > 1) & ~np.isin(offers.left, decided)]
        if not len(offers):
            return torn
        is_involved = np.isin(labels, labels[np.r_[offers.left, offers.right]])
        involved = most_complete_first(np.flatnonzero(is_involved), self.completeness)
        whole, alone = Members(involved, labels), Members(offers.left, np.arange(len(labels)))
        offers = offers[self.may_join(alone, offers.left, labels[offers.right], whole)]

        loose = _loose(len(labels), offers, links[is_inside])
        cores = Members(involved[~loose[involved]], labels)
        offers = offers[loose[offers.left] & (cores.sizes[labels[offers.left]] > 0)]
        if len(offers):
            ours, theirs = labels[offers.left], labels[offers.right]
            joins = pack_in_order(ours, theirs)
            _, first, same_as = np.unique(joins, return_index=True, return_inverse=True)
            torn[offers.left] = self.conflict(cores, ours[first], theirs[first], whole)[same_as]
        return torn


def _both_ways(links: Verdicts) -> Verdicts:
    """Each link from either end, in the links' order."""
    twice = links[np.arange(len(links)).repeat(2)]
    ends = np.column_stack([links.left, links.right])
    return replace(twice, left=ends.ravel(), right=ends[:, ::-1].ravel())


def _best_of_each(links: Verdicts) -> Verdicts:
    """Each member's first link, turned so that it is `left`, in the order of the members."""
    both = _both_ways(links)
    return both[np.unique(both.left, return_index=True)[1]]


def _loose(count: int, offers: Verdicts, inside: Verdicts) -> Flags:
    """The members with an offer, unless a clearly better link ties them to a member that is not loose."""
    loose = np.zeros(count, bool)
    loose[offers.left] = True
    ties = _both_ways(inside[loose[inside.left] | loose[inside.right]])
    ties = ties[loose[ties.left]]
    rival = offers[np.searchsorted(offers.left, ties.left)]
    ties = ties[
        (ties.same > rival.same + _CLEAR_BITS) | (ties.probability > rival.probability + _CLEAR_PROBABILITY)
    ]
    while len(tied := ties.left[loose[ties.left] & ~loose[ties.right]]):
        loose[tied] = False
    return loose
