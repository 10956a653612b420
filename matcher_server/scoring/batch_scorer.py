"""Judges many pairs of rows at once, and gives up on a pair as soon as it has no chance."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from matcher_server.runtime.arrays import Flags, Floats, Ints
from matcher_server.scoring import weights
from matcher_server.scoring.graders import Graded, Graders
from matcher_server.scoring.model import Model
from matcher_server.scoring.narrowing import Narrowing, may_be_copies
from matcher_server.scoring.pattern_masks import NO_PATTERN
from matcher_server.scoring.weights import DECIMALS


@dataclass(frozen=True, slots=True)
class Verdicts:
    """Pairs of rows, and the verdict on each."""

    left: Ints
    right: Ints
    probability: Floats
    pattern: Ints
    """Its place in the pattern file, or NO_PATTERN."""
    same: Floats
    """The evidence for the same partner."""
    neighbours: Floats
    vetoed: Flags

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, chosen: Ints | Flags) -> Self:
        places = (
            np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        )  # once, rather than for each array
        return type(self)(*(getattr(self, field.name).take(places) for field in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


class BatchScorer:
    def __init__(self, model: Model, graders: Graders) -> None:
        self.model = model
        self.graders = graders
        self._narrowing = Narrowing(model, graders.filled_slots)
        self.masks = self._narrowing.masks
        # Each has one more entry, which NO_PATTERN picks.
        patterns = model.patterns.patterns
        self._assigned = np.array([*(pattern.probability for pattern in patterns), 1.0])
        self._at_most = np.array([*(pattern.at_most for pattern in patterns), True])
        self._is_veto = np.array([*(pattern.veto for pattern in patterns), False])

    def __call__(self, left: Ints, right: Ints, least: float = 0) -> Verdicts:
        """The verdicts of at least that probability, in the order of the pairs."""
        if not least:
            return self.decide(self.graders.grade(left, right))
        graded = self._hopeful(self.graders.bound(left, right), least)
        for grader in self.graders.filled:
            slot = grader.field.slot
            settled = grader.settle(graded.left, graded.right, graded.grades[slot], graded.counts[slot])
            if settled * 5 > len(graded.left):  # enough news to be worth another look
                graded = self._hopeful(graded, least)
        judged = self.decide(graded)
        return judged[judged.probability >= least]

    def decide(self, graded: Graded) -> Verdicts:
        same, neighbours = self._narrowing.weight_table.weigh(graded)
        weighed: Floats = np.zeros(len(same))
        if self.model.weights:
            weighed = weights.probability(self.model.weights, same, neighbours).round(DECIMALS)
        low = np.flatnonzero((weighed < self.model.least_for_copies) & may_be_copies(graded))
        weighed[low[self.graders.are_copies(graded.left[low], graded.right[low])]] = (
            self.model.least_for_copies
        )
        low = np.flatnonzero(
            (weighed < self.model.least_for_copies) & self._narrowing.may_be_namesakes(graded)
        )
        weighed[low[self.graders.share_crowded_identifier(graded[low])]] = self.model.least_for_copies
        pattern = self.masks.first_fit(graded)
        assigned, vetoed = self._assigned[pattern], self._is_veto[pattern]
        by_weights = (pattern == NO_PATTERN) | (self._at_most[pattern] & (weighed < assigned))
        probability = np.where(by_weights, weighed, assigned)
        pattern[by_weights] = NO_PATTERN
        floor = self.masks.first_floor(graded)
        lifted = (floor != NO_PATTERN) & (self._assigned[floor] > probability)
        probability[lifted], pattern[lifted] = self._assigned[floor[lifted]], floor[lifted]
        return Verdicts(graded.left, graded.right, probability, pattern, same, neighbours, vetoed)

    def _hopeful(self, graded: Graded, least: float) -> Graded:
        return graded[np.flatnonzero(self._narrowing.hopeful(graded, least))]
