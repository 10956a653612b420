"""Grades every field of many pairs at once."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from matcher_server.model.bulk import on_all_cores
from matcher_server.model.columns import Column, Ints
from matcher_server.model.grades import BOTH_BLANK, E
from matcher_server.scoring.grading import OPEN, ColumnGrader, Grades
from matcher_server.scoring.judge import Judge
from matcher_server.scoring.sketches import Sketch
from matcher_server.scoring.spelling import no_clues

STATES = OPEN + E + 1
"""How many grades there are, the open ones included."""
_SKETCHED_AT_ONCE = 10_000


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
