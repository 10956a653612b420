"""Decides which of the judged pairs make clusters, and what put each member in its cluster."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from matcher_server.clustering.linkage import join, link_clusters
from matcher_server.clustering.members import CrossPairs, Members, pack_in_order
from matcher_server.clustering.rivals import Rivalry
from matcher_server.clustering.vetoes import Vetoes
from matcher_server.model.errors import InputError
from matcher_server.pipeline.all_pairs import score_pairs
from matcher_server.pipeline.distinct_records import DistinctRecords
from matcher_server.runtime.arrays import Flags, Floats, Ints
from matcher_server.scoring.batch_scorer import BatchScorer, Verdicts
from matcher_server.scoring.pattern_masks import NO_PATTERN
from matcher_server.scoring.weights import DECIMALS
from matcher_server.windows.pairs import pack, unpack

_CONTRARY_BELOW = 0.05  # in probability; a pair above this is doubtful, but does not speak against a join
_MOST_CONTRARY = 0.3  # of the pairs across two clusters; a few are usual among one partner's dirty records

Linker = Callable[[Ints, Verdicts], Ints]
"""Joins the clusters that it is given along some links, which come best first."""


def _no_pairs() -> Ints:
    return np.empty(0, np.int64)


@dataclass(frozen=True, slots=True)
class Constraints:
    """What is known of members beforehand."""

    same: Ints = field(default_factory=_no_pairs)
    """Packed pairs that a steward has decided on."""
    different: Ints = field(default_factory=_no_pairs)
    partners: Ints | None = None
    """Each member's partner as a number, or 0. A partner's addresses are not each other's duplicates."""

    @property
    def has_decisions(self) -> bool:
        return bool(len(self.same) or len(self.different))

    def are_one_partner(self, left: Ints, right: Ints) -> Flags:
        if self.partners is None:
            return np.zeros(len(left), bool)
        one: Flags = (self.partners[left] == self.partners[right]) & (self.partners[left] > 0)
        return one

    def whole_partners(self, clusters: Ints) -> Ints:
        """The clusters, with those joined that have addresses of one partner."""
        if self.partners is None:
            return clusters
        addresses = np.flatnonzero(self.partners)
        _, firsts, own = np.unique(self.partners[addresses], return_index=True, return_inverse=True)
        whole: Ints = join(len(clusters), clusters[addresses], clusters[addresses[firsts][own]])[clusters]
        return whole

    def decided(self, left: Ints, right: Ints) -> Ints:
        """1 where the decisions make two members one partner, -1 where they part their partners, else 0."""
        if not self.has_decisions:
            return np.zeros(len(left), np.int64)
        ends = np.concatenate([left, right, *unpack(self.same), *unpack(self.different)])
        partner = join(int(ends.max()) + 1, *unpack(self.same))
        apart = pack(*(partner[members] for members in unpack(self.different)))
        are_same = (partner[left] == partner[right]) & (left != right)
        return np.where(are_same, 1, -np.isin(pack(partner[left], partner[right]), apart).astype(np.int64))


def make_clusters(
    scorer: BatchScorer, distinct: DistinctRecords, judged: Verdicts, constraints: Constraints
) -> Ints:
    """Each member's cluster, named by its lowest member. `judged` is in the order of its packed pairs."""
    links = judged[judged.probability >= scorer.model.rules.pass_at]
    # Best first. Ties break by the records' values, and not by their order in the file.
    ties = distinct.fingerprints[links.left] ^ distinct.fingerprints[links.right]
    links = links[np.lexsort((ties, -links.same.round(6), -links.probability))]
    start = join(len(distinct), *unpack(constraints.same))
    if np.equal(*(start[members] for members in unpack(constraints.different))).any():
        raise InputError(
            'the labels contradict each other: "same" labels connect a pair that is labelled "different"'
        )
    check, completeness = MergeCheck(scorer, distinct, judged, constraints), distinct.completeness()

    def linked(labels: Ints, along: Verdicts) -> Ints:
        apart = unpack(constraints.different)
        return link_clusters(labels, along.left, along.right, check.holds, apart, completeness, check.vetoes)

    clusters = linked(start, links)
    decided = np.concatenate(unpack(constraints.same))
    torn = Rivalry(check.may_join, check.conflict, completeness).torn(clusters, links, decided)
    if torn.any():  # such a member may have been all that held its cluster together
        clusters = _rebuilt(clusters, start, links, torn[links.left] == torn[links.right], torn, linked)
    return with_partners_apart(clusters, start, links, constraints, linked)


def with_partners_apart(
    clusters: Ints, start: Ints, links: Verdicts, constraints: Constraints, linked: Linker
) -> Ints:
    """The clusters that were `linked` from `start`, without the weakest links that defy a "different".

    Two clusters with an address of one partner are one partner once they are accepted. So a chain of
    clusters can join two members that share none.
    """
    if constraints.partners is None or not len(constraints.different):
        return clusters
    left, right = apart = unpack(constraints.different)
    whole, at_start = constraints.whole_partners(clusters), constraints.whole_partners(start)
    is_defied = (whole[left] == whole[right]) & (at_start[left] != at_start[right])
    if not is_defied.any():
        return clusters
    broken = np.isin(whole, whole[left[is_defied]])
    inside = links[broken[links.left] & (clusters[links.left] == clusters[links.right])]
    allowed = link_clusters(
        at_start, inside.left, inside.right, lambda cross: np.ones(len(cross.starts), bool), apart, at_start
    )
    return _rebuilt(clusters, start, inside, allowed[inside.left] == allowed[inside.right], broken, linked)


def _rebuilt(
    clusters: Ints, start: Ints, links: Verdicts, kept: Flags, members: Flags, linked: Linker
) -> Ints:
    """With the clusters of these members built anew, from the `kept` links within each."""
    broken = np.isin(clusters, clusters[members])
    inside = broken[links.left] & (clusters[links.left] == clusters[links.right])
    return linked(np.where(broken, start, clusters), links[inside & kept])


def with_decisions(judged: Verdicts, constraints: Constraints, pattern: int) -> Verdicts:
    """Overruled by a steward: "different" pairs go, and "same" pairs are certain, by this pattern."""
    if not constraints.has_decisions:
        return judged
    undecided = ~np.isin(
        pack(judged.left, judged.right), np.concatenate([constraints.same, constraints.different])
    )
    count = len(constraints.same)
    certain = Verdicts(
        *unpack(constraints.same),
        probability=np.ones(count),
        pattern=np.full(count, pattern, np.int16),
        same=np.full(count, np.inf),
        neighbours=np.zeros(count),
        vetoed=np.zeros(count, bool),
    )
    return Verdicts.joined([judged[undecided], certain])


def best_links(judged: Verdicts, clusters: Ints) -> Verdicts:
    """For each member with company in its cluster, its best verdict there, turned so that it is `left`."""
    inside = judged[clusters[judged.left] == clusters[judged.right]]
    both = Verdicts.joined([inside, replace(inside, left=inside.right, right=inside.left)])
    certainty = np.rint(both.probability * 10**DECIMALS).astype(np.int64) + np.isinf(both.same)
    # One number to maximise: the probability, then whether a steward decided, then the other member.
    merits = certainty << 32 | both.right
    best = np.zeros(len(clusters), np.int64)
    np.maximum.at(best, both.left, merits)
    return both[merits == best[both.left]]


class MergeCheck:
    """Scores every pair across two clusters before they are joined.

    Their mean probability must hold up. That bar is low, because a sparse record is unlikely to match any
    one other record. What stops a bridging record is the pairs that speak against the join.
    """

    def __init__(
        self, scorer: BatchScorer, distinct: DistinctRecords, judged: Verdicts, constraints: Constraints
    ) -> None:
        self._scorer = scorer
        self._judged = judged
        self._known = pack(judged.left, judged.right)
        self._constraints = constraints
        self.vetoes = Vetoes(scorer, distinct, constraints.partners)

    def holds(self, cross: CrossPairs) -> Flags:
        """Which joins the pairs of their representatives bear out."""
        likely, opposed = self._weigh(cross)
        return likely & ~opposed

    def may_join(self, members: Members, ours: Ints, theirs: Ints, others: Members) -> Flags:
        """Which joins hold, and are forbidden by no member."""
        holding = self.holds(members.across(ours, theirs, others))
        return holding & ~self._forbidden(members, ours, theirs, others)

    def conflict(self, members: Members, ours: Ints, theirs: Ints, others: Members) -> Flags:
        """Which joins something speaks against."""
        _, opposed = self._weigh(members.across(ours, theirs, others))
        return opposed | self._forbidden(members, ours, theirs, others)

    def _forbidden(self, members: Members, ours: Ints, theirs: Ints, others: Members) -> Flags:
        """By a veto or a label, on any of the members."""
        left, right = unpack(self._constraints.different)
        labelled = members.cluster_of(np.r_[left, right]), others.cluster_of(np.r_[right, left])
        apart = np.isin(pack_in_order(ours, theirs), pack_in_order(*labelled))
        return apart | self.vetoes.forbid(members, ours, theirs, others)

    def _weigh(self, cross: CrossPairs) -> tuple[Flags, Flags]:
        """For each join, whether enough speaks for it, and whether too much speaks against it."""
        rules, verdicts = self._scorer.model.rules, self._verdicts(pack(cross.left, cross.right))
        counted = ~self._constraints.are_one_partner(cross.left, cross.right)

        def mean(numbers: Floats | Flags) -> Floats:
            sizes = np.maximum(np.add.reduceat(counted, cross.starts, dtype=np.int32), 1)
            return np.add.reduceat(numbers * counted, cross.starts, dtype=np.float64) / sizes

        likely = mean(verdicts.probability).round(9) >= (rules.cluster_at or rules.pass_at)
        vetoed = verdicts.vetoed.copy()
        if len(held_back := np.flatnonzero((verdicts.probability < rules.pass_at) & ~vetoed)):
            vetoed[held_back] = self.vetoes.between(cross.left[held_back], cross.right[held_back])
        return likely, (mean(vetoed) > 0) | (mean(self._is_contrary(verdicts)) > _MOST_CONTRARY)

    def _verdicts(self, pairs: Ints) -> Verdicts:
        """The verdicts, of which only those not known yet are worked out."""
        places = np.minimum(np.searchsorted(self._known, pairs), len(self._known) - 1)
        new = np.flatnonzero(self._known[places] != pairs)
        order = np.arange(len(pairs))
        order[new] = len(pairs) + np.arange(len(new))
        return Verdicts.joined([self._judged[places], score_pairs(self._scorer, pairs[new], 0)])[order]

    def _is_contrary(self, judged: Verdicts) -> Flags:
        """Not merely unproven: failed by a pattern, differing on balance, or plainly neighbours."""
        contrary = (judged.pattern != NO_PATTERN) | (judged.same < 0)
        if (weights := self._scorer.model.weights) and weights.neighbour_prior is not None:
            contrary |= judged.neighbours + weights.neighbour_prior > 0
        both: Flags = contrary & (judged.probability < _CONTRARY_BELOW)
        return both
