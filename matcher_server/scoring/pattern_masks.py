"""Finds the patterns that fit, for many pairs at once."""

from functools import reduce
from operator import and_, or_
from typing import Any

import numpy as np

from matcher_server.runtime.arrays import Ints
from matcher_server.scoring.graders import STATES, Graded
from matcher_server.scoring.grading import possible
from matcher_server.scoring.patterns import Patterns

NO_PATTERN = -1
FEW_PAIRS = 1000
"""For no more, each call to numpy costs more than its work, so all the fields are taken in one."""


class PatternMasks:
    """Patterns, for arrays of grades. An open grade fits if it may turn out to."""

    def __init__(self, patterns: Patterns) -> None:
        self._patterns = patterns
        self._type = np.uint64 if len(patterns.patterns) <= 64 else object
        self._masks = np.array(
            [
                [reduce(or_, (masks[grade] for grade in possible(state))) for state in range(STATES)]
                for masks in patterns.masks
            ],
            self._type,
        )
        self._offsets = np.arange(len(patterns.masks))[:, None] * STATES
        self._naming = [~reduce(and_, masks) for masks in patterns.masks]
        """For each field, the patterns that rule out some of its grades."""

    def fitting(self, graded: Graded, wanted: int) -> Any:
        """Which of the wanted patterns fit each pair."""
        if len(graded.left) <= FEW_PAIRS:
            return np.bitwise_and.reduce(self._masks.take(graded.grades + self._offsets), initial=wanted)
        fitting = np.full(len(graded.left), wanted, self._type)
        for slot, masks in enumerate(self._masks):
            if self._naming[slot] & wanted:
                fitting &= masks.take(graded.grades[slot])
        return fitting

    def first_fit(self, graded: Graded) -> Ints:
        return self._first(graded, self._patterns.deciding)

    def first_floor(self, graded: Graded) -> Ints:
        return self._first(graded, self._patterns.floors)

    def _first(self, graded: Graded, wanted: int) -> Ints:
        fitting = self.fitting(graded, wanted)
        below_lowest_bit = np.bitwise_count((fitting - 1) & ~fitting).astype(np.int16)
        return np.where(fitting != 0, below_lowest_bit, np.int16(NO_PATTERN))
