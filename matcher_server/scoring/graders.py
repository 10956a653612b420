"""Grades every field of many pairs at once."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from matcher_server.model.grades import BOTH_BLANK, F
from matcher_server.runtime.arrays import Column, Flags, Ints
from matcher_server.runtime.bulk import meanwhile
from matcher_server.scoring.frequencies import Tables
from matcher_server.scoring.grading import OPEN, ColumnGrader, Grades
from matcher_server.scoring.model import Model
from matcher_server.scoring.namesakes import agree
from matcher_server.scoring.sketches import Sketch

STATES = OPEN + F + 1
"""How many grades there are, the open ones included."""


@dataclass(frozen=True, slots=True)
class Graded:
    """Pairs of rows, with a row of grades and of counts per field."""

    left: Ints
    right: Ints
    grades: Grades
    counts: Ints
    records: int
    """How many records the counts are of."""

    def __getitem__(self, chosen: Ints) -> "Graded":
        grades, counts = self.grades.take(chosen, axis=1), self.counts.take(chosen, axis=1)
        return Graded(self.left[chosen], self.right[chosen], grades, counts, self.records)


class Graders:
    """Every field's grader. They outlast a change of patterns or weights, as in tuning."""

    def __init__(
        self, graders: Sequence[ColumnGrader], frequencies: Tables, records: int, may_fork: bool
    ) -> None:
        self.frequencies = frequencies
        self.may_fork = may_fork
        self.slots = len(graders)
        self.filled = sorted((grader for grader in graders if not grader.is_blank), key=_dearness)
        """The quickest first, so that the others have fewer pairs left to grade."""
        self.records = records

    @property
    def filled_slots(self) -> set[int]:
        return {grader.field.slot for grader in self.filled}

    def only(self, names: Collection[str]) -> "Graders":
        """As if the other fields were blank."""
        some = copy(self)
        some.filled = [grader for grader in self.filled if grader.field.name in names]
        return some

    def prepare_for(self, pairs: int) -> None:
        for grader in self.filled:
            grader.adopt(grader.draw_sketches(pairs))

    def bound(self, left: Ints, right: Ints) -> Graded:
        shape = self.slots, len(left)
        graded = Graded(
            left, right, np.full(shape, BOTH_BLANK, np.uint8), np.empty(shape, np.int32), self.records
        )
        for grader in self.filled:
            slot = grader.field.slot
            graded.grades[slot], graded.counts[slot] = grader.bound(left, right, graded.grades)
        return graded

    def are_copies(self, left: Ints, right: Ints) -> Flags:
        """Whether each pair of rows has exactly the same values, and any at all."""
        all_equal, has_any = np.ones(len(left), bool), np.zeros(len(left), bool)
        for grader in self.filled:
            equal, has_value = grader.equal(left, right)
            all_equal &= equal
            has_any |= has_value
        return all_equal & has_any

    def share_crowded_identifier(self, graded: Graded) -> Flags:
        """Whether each pair agrees in an identifier that counts as blank for being so common."""
        sharing = np.zeros(len(graded.left), bool)
        for grader in (grader for grader in self.filled if grader.field.is_identifier):
            blank = np.flatnonzero(graded.grades[grader.field.slot] == BOTH_BLANK)
            ours, theirs = grader.texts(graded.left[blank]), grader.texts(graded.right[blank])
            sharing[blank] |= np.fromiter(map(cache(partial(agree, grader.field)), ours, theirs), bool)
        return sharing

    def grade(self, left: Ints, right: Ints) -> Graded:
        graded = self.bound(left, right)
        for grader in self.filled:
            grader.settle(left, right, graded.grades[grader.field.slot], graded.counts[grader.field.slot])
        return graded


def _dearness(grader: ColumnGrader) -> tuple[bool, ...]:
    """A stand-in is last of all, since it needs the others' grades."""
    field = grader.field
    return bool(field.made_from), bool(field.routine.tokens), field.swap is not None, not field.is_identifier


@contextmanager
def making_graders(
    model: Model,
    count_tokens: Callable[[], Tables],
    columns: Sequence[Column],
    counts: Sequence[Ints],
    records: int,
    may_fork: bool,
) -> Iterator[Callable[[], Graders]]:
    """Gives a function that waits for the graders, whose sketches are drawn and tokens counted meanwhile.

    The pairs are not known yet, so there are taken to be as many as records.
    """
    graders = [ColumnGrader(field, columns, counts[field.position]) for field in model.fields]

    def survey() -> tuple[list[list[Sketch]], Tables]:
        return [grader.draw_sketches(records) for grader in graders], count_tokens()

    with meanwhile(survey, may_fork) as surveyed:

        def finish() -> Graders:
            drawn, frequencies = surveyed()
            fields = model.with_frequencies(frequencies).fields
            for grader, field, sketches in zip(graders, fields, drawn, strict=True):
                grader.field = field
                grader.adopt(sketches)
            return Graders(graders, frequencies, records, may_fork)

        yield finish
