"""Weighs the grades of many pairs at once, and bounds the evidence while some grades are open."""

from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from matcher_server.rules.models import Weights
from matcher_server.runtime.arrays import Floats, Ints
from matcher_server.scoring import weights
from matcher_server.scoring.graders import STATES, Graded
from matcher_server.scoring.grading import possible

_ROUNDING = 0.01  # bits; more than single precision can lose


class CellTable:
    """Lets `weights.weigh` look a whole array of grades up at once."""

    def __init__(self, cells: Sequence[weights.Cell]) -> None:
        self._table = np.array(cells).T.copy()

    def __getitem__(self, cells: Ints) -> Floats:
        return self._table.take(cells, axis=1)


class WeightTable:
    """Weights, for arrays of grades."""

    def __init__(self, rules: Weights | None, names: Sequence[str], filled: Collection[int]) -> None:
        """`filled` are the slots of the fields that any of the records has."""
        self._lists = [term for term in weights.terms(rules, names) if term.slot in filled] if rules else []
        self._terms = [term._replace(cells=CellTable(term.cells)) for term in self._lists]
        self._shares = {
            term.slot: rules.fields[names[term.slot]].usual_share for term in self._lists if rules
        }

    def weigh(self, graded: Graded) -> tuple[Floats, Floats]:
        """The evidence for the same partner, and for neighbours."""
        rarities = {slot: self._rarities(graded, slot) for slot in self._shares}
        same, neighbours = weights.weigh(self._terms, graded.grades, rarities)
        nothing = np.zeros(len(graded.left))
        return same + nothing, neighbours + nothing

    def best_case(self, graded: Graded, slots: Collection[int] | None = None) -> tuple[Floats, Floats]:
        """The most evidence still possible for the same partner: over strangers, and over neighbours."""
        best = np.zeros((2, len(graded.left)), np.float32)
        for (slot, leader, _), ceilings in zip(self._terms, self._ceilings, strict=True):
            if slots is not None and slot not in slots:
                continue
            cells = ceilings.take(graded.grades[leader] * np.uint8(STATES) + graded.grades[slot], axis=1)
            best += cells[:2]
            if self._shares[slot]:
                rarities = self._rarities(graded, slot, np.float32)
                best += cells[2:4] * np.maximum(rarities, 0) + cells[4:] * np.minimum(rarities, 0)
        return best[0] + _ROUNDING, best[1] + _ROUNDING

    @cached_property
    def _ceilings(self) -> list[Floats]:
        return [_ceilings(tuple(term.cells)) for term in self._lists]

    def _rarities(self, graded: Graded, slot: int, precision: type = np.float64) -> Any:
        if not (share := self._shares[slot]):
            return 0.0
        return np.log2(weights.times_rarer(graded.counts[slot].astype(precision), graded.records, share))


@lru_cache(maxsize=256)  # every tenant needs the same
def _ceilings(cells: tuple[weights.Cell, ...]) -> Floats:
    """For each pair of grades, open or not, and over strangers and neighbours each: the most evidence, and
    the most and the least that rarity may be multiplied by."""
    leads = np.array(
        [(same, same - others, rare, rare - others_rare) for same, others, rare, others_rare in cells]
    )
    options = (
        leads[[leader * weights.GRADES + grade for leader in possible(leading) for grade in possible(own)]]
        for leading in range(STATES)
        for own in range(STATES)
    )
    return np.array([[*each.max(axis=0), *each[:, 2:].min(axis=0)] for each in options], np.float32).T.copy()
