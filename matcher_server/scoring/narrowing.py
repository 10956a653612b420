"""Narrows pairs to those that could still reach a probability, for a query's crowd and for a batch alike.

It goes by upper bounds on the grades, so it never drops a pair that scoring would have kept.
"""

from collections.abc import Collection
from math import log2

import numpy as np

from matcher_server.model.grades import BOTH_BLANK, ONE_BLANK, A, F
from matcher_server.runtime.arrays import Flags
from matcher_server.scoring.graders import Graded
from matcher_server.scoring.grading import OPEN
from matcher_server.scoring.model import Model
from matcher_server.scoring.pattern_masks import PatternMasks
from matcher_server.scoring.weight_table import WeightTable
from matcher_server.scoring.weights import DECIMALS

_FEW = 1000  # pairs


class Narrowing:
    def __init__(self, model: Model, filled: Collection[int]) -> None:
        """`filled` are the slots of the fields that any of the records has."""
        self._model = model
        self._identifiers = [field for field in model.namesakes.identifiers if field.slot in filled]
        self.masks = PatternMasks(model.patterns)
        self.weight_table = WeightTable(model.weights, model.names, filled)

    def hopeful(self, graded: Graded, least: float) -> Flags:
        """Which pairs a pattern could lift to the probability, or the weights could."""
        model = self._model
        hopeful: Flags = self.masks.fitting(graded, model.patterns.lifting(least)) != 0
        if model.least_for_copies >= least:
            hopeful |= may_be_copies(graded) | self.may_be_namesakes(graded)
        if rules := model.weights:
            table = self.weight_table
            best_case = table.best_case if len(hopeful) > _FEW else table.best_case_of_few
            over_strangers, over_neighbours = best_case(graded)
            if rules.neighbour_prior is not None:
                over_strangers = np.minimum(over_strangers, over_neighbours - rules.neighbour_prior)
            barely = max(least - 10.0**-DECIMALS, 1e-9)  # what rounds up to `least`
            hopeful |= over_strangers >= log2(barely / (1 - barely)) - rules.prior
        return hopeful

    def may_be_namesakes(self, graded: Graded) -> Flags:
        """Which pairs could have one name, and an identifier that too many records share."""
        crowded, named = np.zeros((2, len(graded.left)), bool)
        for field in self._identifiers:
            grades = graded.grades[field.slot]
            crowded |= grades == OPEN + A
            crowded |= (grades == BOTH_BLANK) & (graded.counts[field.slot] > field.max_shared)
        for slots in self._model.namesakes.names if crowded.any() else ():
            grades = graded.grades[slots]
            named |= ((grades == A) | (grades == OPEN + A)).all(axis=0)
        both: Flags = crowded & named
        return both


def may_be_copies(graded: Graded) -> Flags:
    differing: Flags = ((graded.grades == F) | (graded.grades == ONE_BLANK)).any(axis=0)
    return ~differing
