"""Judges many pairs of rows at once, and gives up on a pair as soon as it has no chance."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass, fields
from functools import cached_property, reduce
from math import log2
from operator import or_
from typing import Any, Self

import numpy as np

from matcher_server.model.bulk import on_all_cores
from matcher_server.model.columns import Column, Flags, Floats, Ints
from matcher_server.model.grades import BOTH_BLANK, E
from matcher_server.rules.models import Weights
from matcher_server.scoring import weights
from matcher_server.scoring.grading import OPEN, ColumnGrader, Grades, possible
from matcher_server.scoring.judge import DECIMALS, Judge
from matcher_server.scoring.patterns import Patterns
from matcher_server.scoring.sketches import Sketch
from matcher_server.scoring.spelling import no_clues

NO_PATTERN = -1
_ROUNDING = 0.01  # bits; more than single precision can lose
_SKETCHED_AT_ONCE = 10_000
_STATES = OPEN + E + 1


@dataclass(frozen=True, slots=True)
class Judged:
    """Pairs of rows, and the verdict on each."""

    left: Ints
    right: Ints
    probability: Floats
    pattern: Ints
    """Its place in the pattern file, or NO_PATTERN."""
    same: Floats
    """The evidence for the same partner."""
    neighbours: Floats

    def __len__(self) -> int:
        return len(self.left)

    def __getitem__(self, chosen: Ints | Flags) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


@dataclass(frozen=True, slots=True)
class Graded:
    """Pairs of rows, with a row of grades and of counts per field."""

    left: Ints
    right: Ints
    grades: Grades
    counts: Ints

    def __getitem__(self, chosen: Ints) -> "Graded":
        grades, counts = self.grades.take(chosen, axis=1), self.counts.take(chosen, axis=1)
        return Graded(self.left[chosen], self.right[chosen], grades, counts)


class Graders:
    """Every field's grader. They outlast a change of patterns or weights, as in tuning."""

    def __init__(self, graders: Sequence[ColumnGrader], records: int, may_fork: bool) -> None:
        self.may_fork = may_fork
        self.slots = len(graders)
        self.filled = [grader for grader in graders if not grader.is_blank]
        self.records = records

    def only(self, names: Collection[str]) -> "Graders":
        """As if the other fields were blank."""
        some = copy(self)
        some.filled = [grader for grader in self.filled if grader.field.name in names]
        return some

    def bound(self, left: Ints, right: Ints) -> Graded:
        shape = self.slots, len(left)
        graded = Graded(left, right, np.full(shape, BOTH_BLANK, np.uint8), np.empty(shape, np.int32))
        for grader in self.filled:
            slot = grader.field.slot
            graded.grades[slot], graded.counts[slot] = grader.bound(left, right, graded.grades)
        return graded

    def grade(self, left: Ints, right: Ints) -> Graded:
        graded = self.bound(left, right)
        for grader in self.filled:
            grader.settle(left, right, graded.grades[grader.field.slot], graded.counts[grader.field.slot])
        return graded


def make_graders(
    judge: Judge, columns: Sequence[Column], counts: Sequence[Ints], records: int, may_fork: bool = False
) -> Graders:
    graders = [ColumnGrader(field, columns, counts[field.position]) for field in judge.fields]
    blocks = [
        (grader, place, values[start : start + _SKETCHED_AT_ONCE])
        for grader in graders
        for place, values in enumerate(grader.sketched_values())
        for start in range(0, len(values), _SKETCHED_AT_ONCE)
    ]
    sketches = on_all_cores(
        lambda block: Sketch.of(block[2], block[0].field.routine.clues or no_clues), blocks, may_fork
    )
    parts: dict[ColumnGrader, dict[int, list[Sketch]]] = defaultdict(lambda: defaultdict(list))
    for (grader, place, _), sketch in zip(blocks, sketches, strict=True):
        parts[grader][place].append(sketch)
    for grader, own in parts.items():
        grader.adopt([Sketch.joined(each) for each in own.values()])
    return Graders(graders, records, may_fork)


class CellTable:
    """Lets `weights.weigh` look a whole array of grades up at once."""

    def __init__(self, cells: Sequence[weights.Cell]) -> None:
        self._table = np.array(cells).T.copy()

    def __getitem__(self, cells: Ints) -> Floats:
        return self._table.take(cells, axis=1)


class Scales:
    """Weights, for arrays of grades."""

    def __init__(self, rules: Weights | None, names: Sequence[str], graders: Graders) -> None:
        filled = {grader.field.slot for grader in graders.filled}
        self._lists = [term for term in weights.terms(rules, names) if term.slot in filled] if rules else []
        self._terms = [term._replace(cells=CellTable(term.cells)) for term in self._lists]
        self._shares = {
            term.slot: rules.fields[names[term.slot]].usual_share for term in self._lists if rules
        }
        self._records = graders.records

    def weigh(self, graded: Graded) -> tuple[Floats, Floats]:
        """The evidence for the same partner, and for neighbours."""
        rarities = {slot: self._rarities(graded, slot) for slot in self._shares}
        same, neighbours = weights.weigh(self._terms, graded.grades, rarities)
        nothing = np.zeros(len(graded.left))
        return same + nothing, neighbours + nothing

    def best_case(self, graded: Graded) -> tuple[Floats, Floats]:
        """The most evidence still possible for the same partner: over strangers, and over neighbours."""
        best = np.zeros((2, len(graded.left)), np.float32)
        for (slot, leader, _), ceilings in zip(self._terms, self._ceilings, strict=True):
            cells = ceilings.take(graded.grades[leader] * np.uint8(_STATES) + graded.grades[slot], axis=1)
            best += cells[:2]
            if self._shares[slot]:
                rarities = self._rarities(graded, slot, np.float32)
                best += cells[2:4] * np.maximum(rarities, 0) + cells[4:] * np.minimum(rarities, 0)
        return best[0] + _ROUNDING, best[1] + _ROUNDING

    @cached_property
    def _ceilings(self) -> list[Floats]:
        return [_ceilings(term.cells) for term in self._lists]

    def _rarities(self, graded: Graded, slot: int, precision: type = np.float64) -> Any:
        if not (share := self._shares[slot]):
            return 0.0
        return np.log2(weights.times_rarer(graded.counts[slot].astype(precision), self._records, share))


class PatternMasks:
    """Patterns, for arrays of grades. An open grade fits if it may turn out to."""

    def __init__(self, patterns: Patterns) -> None:
        self._all = patterns.all
        self._type = np.uint64 if len(patterns.patterns) <= 64 else object
        self._masks = [
            np.array(
                [reduce(or_, (masks[grade] for grade in possible(state))) for state in range(_STATES)],
                self._type,
            )
            for masks in patterns.masks
        ]

    def fitting(self, graded: Graded, wanted: int) -> Any:
        """Which of the wanted patterns fit each pair."""
        fitting = np.full(len(graded.left), wanted, self._type)
        for masks, grades in zip(self._masks, graded.grades, strict=True):
            if (~masks & wanted).any():
                fitting &= masks[grades]
        return fitting

    def first_fit(self, graded: Graded) -> Ints:
        fitting = self.fitting(graded, self._all)
        below_lowest_bit = np.bitwise_count((fitting - 1) & ~fitting).astype(np.int16)
        return np.where(fitting != 0, below_lowest_bit, np.int16(NO_PATTERN))


class PairJudge:
    def __init__(self, judge: Judge, graders: Graders) -> None:
        self.judge = judge
        self.graders = graders
        self._scales = Scales(judge.weights, judge.names, graders)
        self._masks = PatternMasks(judge.patterns)
        # Each has one more entry, which NO_PATTERN picks.
        patterns = judge.patterns.patterns
        self._assigned = np.array([*(pattern.probability for pattern in patterns), 1.0])
        self._at_most = np.array([*(pattern.at_most for pattern in patterns), True])
        self.is_veto = np.array([*(pattern.veto for pattern in patterns), False])

    def __call__(self, left: Ints, right: Ints, least: float = 0) -> Judged:
        """The verdicts of at least that probability, in the order of the pairs."""
        if not least:
            return self.decide(self.graders.grade(left, right))
        graded = self._hopeful(self.graders.bound(left, right), least)
        for grader in self.graders.filled:
            slot = grader.field.slot
            settled = grader.settle(graded.left, graded.right, graded.grades[slot], graded.counts[slot])
            if settled * 8 > len(graded.left):  # enough news to be worth another look
                graded = self._hopeful(graded, least)
        judged = self.decide(graded)
        return judged[judged.probability >= least]

    def decide(self, graded: Graded) -> Judged:
        same, neighbours = self._scales.weigh(graded)
        weighed: Floats = np.zeros(len(same))
        if self.judge.weights:
            weighed = weights.probability(self.judge.weights, same, neighbours).round(DECIMALS)
        pattern = self._masks.first_fit(graded)
        assigned = self._assigned[pattern]
        by_weights = (pattern == NO_PATTERN) | (self._at_most[pattern] & (weighed < assigned))
        probability, pattern = (
            np.where(by_weights, weighed, assigned),
            np.where(by_weights, NO_PATTERN, pattern),
        )
        return Judged(graded.left, graded.right, probability, pattern, same, neighbours)

    def _hopeful(self, graded: Graded, least: float) -> Graded:
        """The pairs that could still reach the probability."""
        patterns = self.judge.patterns.patterns
        lifting = sum(
            1 << at for at, each in enumerate(patterns) if each.probability >= least and not each.at_most
        )
        hopeful = self._masks.fitting(graded, lifting) != 0
        if rules := self.judge.weights:
            barely = max(least - 10.0**-DECIMALS, 1e-9)  # what rounds up to `least`
            needed = log2(barely / (1 - barely)) - rules.prior
            over_strangers, over_neighbours = self._scales.best_case(graded)
            beats_neighbours = (
                rules.neighbour_prior is None or over_neighbours - rules.neighbour_prior >= needed
            )
            hopeful |= (over_strangers >= needed) & beats_neighbours
        return graded[np.flatnonzero(hopeful)]


def _ceilings(cells: Sequence[weights.Cell]) -> Floats:
    """For each pair of grades, open or not, and over strangers and neighbours each: the most evidence, and
    the most and the least that rarity may be multiplied by."""
    leads = np.array(
        [(same, same - others, rare, rare - others_rare) for same, others, rare, others_rare in cells]
    )
    options = (
        leads[[leader * weights.GRADES + grade for leader in possible(leading) for grade in possible(own)]]
        for leading in range(_STATES)
        for own in range(_STATES)
    )
    return np.array([[*each.max(axis=0), *each[:, 2:].min(axis=0)] for each in options], np.float32).T.copy()
