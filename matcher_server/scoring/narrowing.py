"""Narrows pairs to those that could still reach a probability, for a query's crowd and for a batch alike.

It goes by upper bounds on the grades, so it never drops a pair that scoring would have kept.
"""

from collections.abc import Collection

import numpy as np

from matcher_server.model.grades import ONE_BLANK, F
from matcher_server.runtime.arrays import Flags
from matcher_server.scoring.graders import Graded
from matcher_server.scoring.model import Model
from matcher_server.scoring.pattern_masks import PatternMasks
from matcher_server.scoring.weight_table import WeightTable


class Narrowing:
    def __init__(self, model: Model, filled: Collection[int]) -> None:
        """`filled` are the slots of the fields that any of the records has."""
        self._model = model
        self.masks = PatternMasks(model.patterns)
        self.weight_table = WeightTable(model.weights, model.names, filled)

    def hopeful(
        self, graded: Graded, least: float, evidence_needed: float, slots: Collection[int] | None = None
    ) -> Flags:
        """Which pairs a pattern could lift to the probability, or the weights with so much evidence.

        If `slots` are given, every other field is blank on one side at least.
        """
        model = self._model
        lifting = sum(
            1 << at
            for at, each in enumerate(model.patterns.patterns)
            if each.probability >= least and not each.at_most
        )
        hopeful: Flags = self.masks.fitting(graded, lifting) != 0
        if model.least_for_copies >= least:
            hopeful |= may_be_copies(graded)
        if rules := model.weights:
            over_strangers, over_neighbours = self.weight_table.best_case(graded, slots)
            if rules.neighbour_prior is not None and not model.measures_fit:
                over_strangers = np.minimum(over_strangers, over_neighbours - rules.neighbour_prior)
            hopeful |= over_strangers >= evidence_needed
        return hopeful


def may_be_copies(graded: Graded) -> Flags:
    differing: Flags = ((graded.grades == F) | (graded.grades == ONE_BLANK)).any(axis=0)
    return ~differing
