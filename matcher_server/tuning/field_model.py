"""How often each grade of one field occurs among duplicates, neighbours and strangers."""

from math import log2
from typing import Any

import numpy as np

from matcher_server.model.grades import AGREEING, LETTERS, A, B, D, E, F
from matcher_server.pipeline.distinct_records import DistinctRecords
from matcher_server.rules.models import FieldWeights
from matcher_server.runtime.arrays import Floats
from matcher_server.scoring.fields import Field
from matcher_server.scoring.graders import Graded
from matcher_server.scoring.weights import GRADES, counts_for_nothing
from matcher_server.tuning.roles import Traits

_SCORED = F + 1  # the grades from A to F
_USUAL_FOR_DUPLICATES = np.array([0.72, 0.11, 0.05, 0.03, 0.02, 0.07])
_USUAL_FOR_SISTERS = np.array([0, 0, 0, 0.05, 0.3, 0])
_USUAL_PER_EQUAL_STRANGERS = np.array([1, 1, 2, 5, 10, 1])
_LEAST_CHANCE = np.array([0, 1e-6, 1e-5, 1e-3, 1e-3, 0])
"""A loose likeness seldom comes alone (alike names make alike e-mail addresses), so it is never rare."""
# Where a file has no duplicates, these keep the fit from taking some other kind of pair for them.
_MOST_DIFFERING, _MOST_UNEQUAL = 0.45, 0.7
_USUAL_PAIRS = 10  # the usual shares count as this many pairs, which steadies a small file


class FieldModel:
    def __init__(
        self,
        field: Field,
        traits: Traits,
        start: FieldWeights,
        leader: int,
        distinct: DistinctRecords,
        random: Graded,
        sample: Graded,
    ) -> None:
        """`random` are chance pairs, `sample` those to fit to, `leader` the slot that `start` follows."""
        self.name = field.name
        self._start, self._traits = start, traits
        self._follows = start.repeats is not None and bool((sample.grades[leader] <= F).any())
        self._occurs = np.isin(np.arange(_SCORED), field.grade_at)
        counted = [
            [_SCORED if counts_for_nothing(start, leading, own) else own for own in range(GRADES)]
            for leading in range(GRADES)
        ]
        self._grades = np.array(counted)[sample.grades[leader], sample.grades[field.slot]]
        counts = np.bincount(distinct.columns[field.position].codes)[1:].astype(float)
        equal = max(float((counts * (counts - 1)).sum()), 1) / max(
            float(counts.sum() * (counts.sum() - 1)), 2
        )
        # Judging divides by all the rows, copies too, while `equal` is of the distinct records.
        self._usual_share = float(f"{max(equal * distinct.whole / distinct.records, 1e-12):.3g}")
        self._strangers = self._chance(equal, np.bincount(random.grades[field.slot], minlength=GRADES))
        self._same = self._usual = _shares(_USUAL_FOR_DUPLICATES * self._occurs)
        self._shared_between = least, most = traits.sharing
        self._shared = min(max(0.4, (least + most) / 2 if least else 0), most)
        self._neighbours = self._mixture()
        if self._traits.partly_alike:
            self._neighbours = _shares(self._strangers + _USUAL_FOR_SISTERS * self._occurs)

    def refit(self, same: Floats, neighbours: Floats) -> None:
        """Given how many duplicates and neighbours each sampled pair counts as."""
        among_same, among_neighbours = (
            np.bincount(self._grades, each, GRADES)[:_SCORED] for each in (same, neighbours)
        )
        self._same = _shares(among_same + _USUAL_PAIRS * self._usual)
        if not self._follows:  # a follower is counted only where its leader has left something open
            self._same = _at_most(self._same, E, self._traits.most_unlike)
            self._same = _at_most(_at_most(self._same, D, _MOST_DIFFERING), B, _MOST_UNEQUAL)
        if self._traits.partly_alike:
            found = _shares(among_neighbours + _USUAL_PAIRS * self._neighbours)
            self._neighbours = _shares(np.r_[self._strangers[:D], found[D:]])
            return
        for _ in range(5):
            by_sharing = self._shared * self._same / np.maximum(self._mixture(), 1e-30)
            sharing = (among_neighbours * by_sharing).sum() + _USUAL_PAIRS * self._shared
            self._shared = float(
                np.clip(sharing / (among_neighbours.sum() + _USUAL_PAIRS), *self._shared_between)
            )
        self._neighbours = self._mixture()

    def weights(self) -> FieldWeights:
        grades = np.flatnonzero(self._occurs).tolist()
        same = _falling_bits(grades, self._same, self._strangers)
        first = D if self._traits.partly_alike else A
        bits = {
            grade: _bits(self._neighbours[grade], self._strangers[grade])
            for grade in grades
            if grade >= first
        }
        neighbours: dict[Any, float] = {
            LETTERS[grade]: each
            for grade, each in bits.items()
            if abs(each) >= 0.3
            or (grade in AGREEING and self._shared >= 0.1)  # listed, so that rarity counts
        }
        if self._shared == 1:
            neighbours = same
        return self._start.model_copy(
            update={"same": same, "neighbours": neighbours, "usual_share": self._usual_share}
        )

    def _mixture(self) -> Floats:
        """Some neighbours have the field in common; the others are as strangers."""
        return self._shared * self._same + (1 - self._shared) * self._strangers

    def _chance(self, equal: float, tally: Any) -> Floats:
        """Each grade's share among random pairs. One too rare to show up there is guessed from `equal`."""
        seen = tally[:_SCORED]
        least = _LEAST_CHANCE * (10 if self._traits.is_own else 1)
        guess = np.minimum(equal * _USUAL_PER_EQUAL_STRANGERS, 0.1)
        shares: Floats = np.maximum((seen + 1) / (seen.sum() + 1 / guess), least) * self._occurs
        shares[A] = max(shares[A], equal)
        shares[F] = max(1 - shares[:F].sum(), 1 / (seen.sum() + 2))
        return shares


def _shares(amounts: Floats) -> Floats:
    return amounts / float(amounts.sum())


def _at_most(shares: Floats, grade: int, most: float) -> Floats:
    """The shares, with no more than `most` for this grade and the worse ones together."""
    worse = float(shares[grade:].sum())
    if worse <= most:
        return shares
    return shares * np.where(np.arange(_SCORED) >= grade, most / worse, (1 - most) / (1 - worse))


def _bits(share: float, chance: float) -> float:
    return round(max(log2(max(share, 1e-30) / chance), -30), 2)


def _falling_bits(grades: list[int], shares: Floats, chances: Floats) -> dict[Any, float]:
    """Neighbouring grades are pooled until no grade counts for more than a better one."""
    pools: list[list[int]] = []

    def bits(pool: list[int]) -> float:
        return _bits(shares[pool].sum(), chances[pool].sum())

    for grade in grades:
        pools.append([grade])
        while len(pools) > 1 and bits(pools[-1]) > bits(pools[-2]):
            pools[-2:] = [pools[-2] + pools[-1]]
    return {LETTERS[grade]: bits(pool) for pool in pools for grade in pool}
