"""Bounds the grades of one query against many stored records at once, so that few of them need scoring."""

from array import array
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from matcher_server.model.grades import BOTH_BLANK, ONE_BLANK, A, F
from matcher_server.model.records import SEVERAL
from matcher_server.runtime.arrays import Column, Flags, Ints, gather
from matcher_server.runtime.packed_rows import PackedRows
from matcher_server.scoring.effort import MOST_EFFORT, effort_of
from matcher_server.scoring.fields import Field
from matcher_server.scoring.graders import STATES, Graded
from matcher_server.scoring.grading import OPEN, Grades, states_by_best_score
from matcher_server.scoring.model import Model, Statistics, Values
from matcher_server.scoring.narrowing import Narrowing
from matcher_server.scoring.sketches import Clues, Sketch
from matcher_server.values.spelling import no_clues

Buffers = tuple["array[int]", "array[int]", "array[int]"]
"""A `Sketch`'s lengths, bigrams and clues."""

_SCORES = 101  # from 0 to 100
_IS_BLANK = np.isin(np.arange(STATES), (ONE_BLANK, BOTH_BLANK))
_BY_PRESENCE = np.array([BOTH_BLANK, ONE_BLANK], np.uint8)
_SHORT = 20  # characters; such a value is quick to compare with any
_WORTH_SETTLING = 8  # rows; fewer are quicker to score whole


class StoredSketches:
    """A sketch for each place of some `PackedRows`, in arrays that grow with each write."""

    def __init__(self, model: Model, width: int, drawn: Buffers) -> None:
        self.clues = _clues(model, width)
        self._buffers = drawn

    @staticmethod
    def draw(model: Model, columns: Sequence[Column]) -> Buffers:
        """For the loaded rows. It may run in a fork."""
        buffers = array("i", [0]), array("Q", [0]), array("Q", [0])  # of the blank
        for column, clues in zip(columns, _clues(model, len(columns)), strict=True):
            if not column.is_blank:
                _append(buffers, Sketch.of(column, clues or no_clues), 1)
        return buffers

    def add(self, values: Values) -> None:
        """Take in the next row."""
        _append(self._buffers, Sketch.of_record(values, self.clues), 0)

    def all(self) -> Sketch:
        """It must be let go of before the next write."""
        return Sketch(*map(np.asarray, self._buffers))


def _clues(model: Model, width: int) -> list[Clues | None]:
    clues = {field.position: field.routine.clues for field in model.fields if field.swap is None}
    return list(map(clues.get, range(width)))


def _append(buffers: Buffers, sketch: Sketch, first: int) -> None:
    for buffer, numbers in zip(buffers, (sketch.lengths, sketch.bigrams, sketch.clues), strict=True):
        buffer.frombytes(numbers[first:].data.cast("B"))


class CrowdBounds:
    """Does for one query what the graders' bounds do in batch, with all the fields in one array."""

    def __init__(self, model: Model) -> None:
        self._positions = [field.position for field in model.fields]
        # Stored values have no counts here, so an identifier may turn out to be too common to count.
        states = [
            states_by_best_score(each, each.is_identifier or bool(each.can_conflict)) for each in model.fields
        ]
        self._states = np.array(states, np.uint8).ravel()
        self._narrowing = lru_cache(maxsize=256)(Narrowing(model, range(len(model.fields))).only)
        """By the slots of the fields that a query has."""
        self._may_settle = np.zeros((len(model.fields), STATES), bool)
        for field in model.plain_fields:
            self._may_settle[field.slot, OPEN : OPEN + F] = field.swap is None and not field.can_conflict
        self._offsets = np.arange(len(model.fields))[:, None] * STATES

    def hopeful(
        self,
        model: Model,
        query: Values,
        stored: PackedRows,
        sketches: StoredSketches,
        statistics: Statistics,
        least: float,
        rows: Ints,
    ) -> Flags:
        """Which of the sorted rows could reach the probability. `model` has the records' frequencies."""
        given = [field for field in model.plain_fields if query[field.position]]
        places = stored.places(rows, self._positions)
        grades = self._bound(query, given, sketches, places)
        for field in model.stand_ins:
            is_needed = np.logical_and.reduce(_IS_BLANK.take(grades.take(field.stands_in_for, 0)))
            grades[field.slot] = BOTH_BLANK
            grades[field.slot, is_needed] = OPEN + A
        # The query's own value is never commoner than the commoner of the two.
        counts = np.ones((len(model.fields), 1), np.int64)
        for field in given:
            counts[field.slot] = statistics.counts[field.position].get(query[field.position], 1)
        narrowing = self._narrowing(frozenset([field.slot for field in (*given, *model.stand_ins)]))

        def could_reach(grades: Grades) -> Flags:
            numbers = rows[: grades.shape[1]]
            return narrowing.hopeful(Graded(numbers, numbers, grades, counts, statistics.records), least)

        hopeful = could_reach(grades)
        if len(left := hopeful.nonzero()[0]) > _WORTH_SETTLING:
            grades = grades.take(left, 1)
            self._settle(model, query, grades, places.take(left, 1), stored.texts)
            hopeful[left] = could_reach(grades)
        return hopeful

    def _bound(self, query: Values, given: list[Field], sketches: StoredSketches, places: Ints) -> Grades:
        """For each field and row, the grade or open grade."""
        slots = np.array([field.slot for field in given], np.intp)
        grades = _BY_PRESENCE.take(places, mode="clip")
        ours = Sketch.of_record(
            [query[each.position] for each in given], [sketches.clues[each.position] for each in given]
        )
        compared = places.take(slots, 0)
        best = ours.best_scores(np.arange(len(given))[:, None], sketches.all(), compared)
        states = self._states.take(best + slots[:, None] * _SCORES)
        states[compared == 0] = ONE_BLANK
        grades[slots] = states
        return grades

    def _settle(
        self, model: Model, query: Values, states: Grades, places: Ints, texts: Sequence[str]
    ) -> None:
        """Replace the bounds that speak for a match with the routines' grades, once per distinct value."""
        is_open = self._may_settle.take(states + self._offsets)
        own = places[is_open].tolist()
        slots = dict(zip(own, is_open.nonzero()[0].tolist(), strict=True))
        settled, effort_left = {}, MOST_EFFORT // 2
        for (place, slot), theirs in zip(slots.items(), gather(texts, list(slots)), strict=True):
            field = model.fields[slot]
            if (
                (ours := query[field.position]) == theirs
                or SEVERAL in ours
                or SEVERAL in theirs
                or (len(ours) > _SHORT and (effort_left := effort_left - effort_of(field, ours, theirs)) < 0)
            ):
                settled[place] = OPEN + A
            else:
                grade = field.grade_at[int(field.routine.score(ours, theirs))]
                settled[place] = OPEN + grade if field.is_identifier else grade
        states[is_open] = list(map(settled.__getitem__, own))
