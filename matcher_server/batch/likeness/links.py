"""Links an organisation to the most alike one of the other table, if that stands out from the rest.

A row has one match at most, so its runner-up is a stranger. How far runners-up stand out from the third
shows what chance alone produces, and so how probable a lead of any size is, with no labels.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from matcher_server.batch.likeness.doubts import break_a_guard, name_two_firms
from matcher_server.batch.likeness.names import Organisations
from matcher_server.batch.likeness.vectors import Vectors, likeness, nearest, vectors, weighted
from matcher_server.batch.results import ALIKE, ALIKE_AT
from matcher_server.pipeline.distinct_records import DistinctRecords
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.runtime.arrays import Flags, Floats, Ints, runs
from matcher_server.scoring.batch_scorer import BatchScorer, Verdicts
from matcher_server.scoring.weights import DECIMALS
from matcher_server.windows.pairs import pack, unpack

_LEAST_ROWS = 30  # on each side; fewer runners-up say too little about chance
_CANDIDATES = 15
_FITTED_ROWS = 2000
_LEAD = 0.5  # how much a lead over the runner-up counts, beside the likeness itself
_LEAST_NAME_LIKENESS = 0.35, 0.15  # by itself, and where other fields count as much as the name
_MOST_PROBABLE = 0.98
_ROUNDS = 5
_LUCK = 1  # standard deviations
_FOR_REVIEW = 0.45


class Podium(NamedTuple):
    """For each left row that meets any, the three most alike right rows of different names."""

    left: Ints
    right: Ints
    likeness: Floats

    def merit(self, place: int) -> Floats:
        merit: Floats = self.likeness[place] + _LEAD * (self.likeness[place] - self.likeness[place + 1])
        return merit


def with_alike_links(
    rulebook: Rulebook,
    distinct: DistinctRecords,
    scorer: BatchScorer,
    known: Verdicts,
    is_right: Flags,
    whole_organisations: bool,
) -> Verdicts:
    """The known verdicts, and one more for each left member that is not linked yet and has a likely match."""
    found = Organisations.among(rulebook, distinct)
    lefts, rights = (np.flatnonzero(is_right[found.members] == side) for side in (False, True))
    if min(len(lefts), len(rights)) < _LEAST_ROWS:
        return known
    shared = [each for each in found.others.values() if each.codes[lefts].any() and each.codes[rights].any()]
    parts = [vectors(column.texts()) for column in (found.names, *shared)]
    ours, theirs = [part[lefts] for part in parts], [part[rights] for part in parts]
    their_names = found.names.codes[rights]
    weights = _weights([part[:_FITTED_ROWS] for part in ours], theirs, their_names)
    podium = _podium(weighted(ours, weights), weighted(theirs, weights), their_names)
    left, right = lefts[podium.left], rights[podium.right[0]]
    passing = known[known.probability >= scorer.model.rules.pass_at]
    is_open = ~np.isin(found.members[left], np.r_[passing.left, passing.right])
    probability = _probabilities(podium, is_open)
    least = np.interp(weights[1:].sum(), (0, 1), _LEAST_NAME_LIKENESS)
    of_names = likeness(parts[0], parts[0], left, right)
    probability *= of_names >= least

    rules = scorer.model.rules
    graded = scorer.graders.grade(*unpack(pack(found.members[left], found.members[right])))
    judged = scorer.decide(graded)
    if not whole_organisations:
        passes = probability >= ALIKE_AT
        is_sure = passes & (of_names >= (np.median(of_names[passes]) if passes.any() else 1) - 1e-6)
        is_held = break_a_guard(rulebook, scorer, graded, is_sure)
        is_held |= name_two_firms(rulebook, found.names, (lefts, rights), left, right)
        probability[is_held] = np.minimum(probability[is_held], _FOR_REVIEW)
    alike = replace(judged, probability=probability, pattern=np.full(len(left), ALIKE, np.int16))
    alike = alike[
        is_open & ~judged.vetoed & (probability >= judged.probability.clip(rules.suspect_at, ALIKE_AT))
    ]
    return Verdicts.joined(
        [known[~np.isin(pack(known.left, known.right), pack(alike.left, alike.right))], alike]
    )


def _podium(ours: Vectors, theirs: Vectors, their_names: Ints) -> Podium:
    """A second row of the winner's name is the same organisation again, and no stranger."""
    left, right, alike = nearest(ours, theirs, _CANDIDATES)
    firsts = np.sort(np.unique(left << 32 | their_names[right], return_index=True)[1])
    starts, sizes = runs(left[firsts])
    places = np.arange(3)[:, None]
    chosen = firsts[starts + np.minimum(places, sizes - 1)]
    return Podium(left[chosen[0]], right[chosen], alike[chosen] * (places < sizes))


def _weights(ours: list[Vectors], theirs: list[Vectors], their_names: Ints) -> Floats:
    """Each field counts by how well it tells clear winners from their runners-up, the name most."""
    weights: Floats = np.eye(len(ours))[0]
    for _ in range(2 if len(ours) > 1 else 0):
        podium = _podium(weighted(ours, weights), weighted(theirs, weights), their_names)
        if len(podium.left) < _LEAST_ROWS:
            break
        clear = podium.merit(0) >= np.median(podium.merit(0))
        winners, others = (
            np.array(
                [likeness(*each, podium.left[clear], right[clear]) for each in zip(ours, theirs, strict=True)]
            )
            for right in podium.right[:2]
        )
        gaps = (winners - others).mean(axis=1) / np.sqrt(winners.var(axis=1) + others.var(axis=1) + 0.01)
        if gaps[0] <= 0:
            break
        weights = np.clip(gaps / gaps[0], 0, 1).round(2)
    return weights


def _probabilities(podium: Podium, is_open: Flags) -> Floats:
    """That each winner is a true match. One that is not open is known to be.

    A matched row's runner-up is its best stranger. Any other row's is only the second best, and among the
    highest of many chance values the first gap is twice the next: that gives a stand-in for its best.
    """
    _, second, third = podium.likeness
    gap = np.roll(second - third, 1)  # another row's, as the first gap does not depend on the runner-up
    stand_in = np.minimum(second + 2 * gap, 1)
    by_chance = np.r_[podium.merit(1), stand_in + _LEAD * (stand_in - second)]
    probability = 1.0 - is_open
    for _ in range(_ROUNDS if is_open.any() else 0):
        shares = np.r_[probability, 1 - probability] / len(probability)
        probability[is_open] = _beyond_chance(podium.merit(0)[is_open], by_chance, shares)
    return probability


def _beyond_chance(merits: Floats, by_chance: Floats, shares: Floats) -> Floats:
    """The share of the rows at each merit that strangers, with these shares of merits, do not account for."""
    # Hardly a true match is worse than the usual stranger, so the rows that are give the strangers' number.
    usual = np.quantile(by_chance, 0.5, weights=shares, method="inverted_cdf")
    strangers = min(2 * (merits <= usual).sum() + 1, len(merits))
    levels, places = np.unique(np.r_[merits, by_chance[shares > 0]], return_inverse=True)
    real = np.bincount(places[: len(merits)], minlength=len(levels))
    chance = np.bincount(places[len(merits) :], shares[shares > 0] * strangers, len(levels))
    bands = scipy.optimize.isotonic_regression(real / (real + chance), weights=real + chance).blocks
    real, chance = np.add.reduceat(real, bands[:-1]), np.add.reduceat(chance, bands[:-1])
    # A band must hold more rows than luck would add to those expected.
    true = 1 - (chance + _LUCK * np.sqrt(chance + 1)) / np.maximum(real, 1)
    true = np.maximum.accumulate(true).clip(0, _MOST_PROBABLE).round(DECIMALS)
    of_merits: Floats = np.repeat(true, np.diff(bands))[places[: len(merits)]]
    return of_merits
