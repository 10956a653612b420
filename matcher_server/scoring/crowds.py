"""Bounds the grades of one query against many stored records at once, so that few of them need scoring."""

from array import array
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np

from matcher_server.model.grades import BOTH_BLANK, ONE_BLANK, A, F
from matcher_server.model.records import SEVERAL
from matcher_server.runtime.arrays import Column, Flags, Ints
from matcher_server.scoring.fields import Field
from matcher_server.scoring.graders import STATES, Graded
from matcher_server.scoring.grading import OPEN, Grades, states_by_best_score
from matcher_server.scoring.model import Model, Statistics, Values
from matcher_server.scoring.narrowing import Narrowing
from matcher_server.scoring.sketches import Sketch
from matcher_server.values.spelling import no_clues

_SCORES = 101  # from 0 to 100
_IS_BLANK = np.isin(np.arange(STATES), (ONE_BLANK, BOTH_BLANK))
_BY_PRESENCE = np.array([BOTH_BLANK, ONE_BLANK], np.uint8)
_WORTH_SETTLING = 8  # rows; fewer are quicker to score whole


class StoredSketches:
    """The sketches of all the stored values in one row of arrays, which grows with each write."""

    def __init__(self, columns: Mapping[int, Column], codes: Ints, width: int, model: Model) -> None:
        """`codes` has a row per loaded record and a column for each of `columns`, which are by position."""
        clues = {field.position: field.routine.clues for field in model.fields if field.swap is None}
        self.clues = [clues.get(position) for position in range(width)]
        sketches = [Sketch.of(column, self.clues[at] or no_clues) for at, column in columns.items()]
        self._buffers = [array("i", [0]), array("Q", [0]), array("Q", [0])]  # of a blank
        self.texts = ["", *chain.from_iterable(column.values for column in columns.values())]
        self._starts = np.cumsum([1, *(len(each.lengths) for each in sketches)])
        for sketch in sketches:
            self._append(sketch)
        self._positions, self._codes = np.array(list(columns), np.intp), codes

    def add(self, values: Values) -> None:
        """Take in the next row."""
        self._append(Sketch.of_record(values, self.clues))
        self.texts += values

    def forget(self, row: int) -> None:
        """Let go of an added row's values, once it is out of use."""
        first = self._starts[-1] + (row - len(self._codes)) * len(self.clues)
        self.texts[first : first + len(self.clues)] = [""] * len(self.clues)

    def of(self, rows: Ints) -> tuple[Sketch, Ints]:
        """All the sketches, and where each field of each of these sorted rows has its own; 0 if blank."""
        sketch, width = Sketch(*map(np.asarray, self._buffers)), len(self.clues)
        places = np.zeros((width, len(rows)), np.intp)
        if len(self._positions):
            codes = self._codes.take(rows, axis=0, mode="clip")
            places[self._positions] = ((codes + self._starts[:-1]) * codes.astype(bool)).T
        if len(rows) and rows[-1] >= len(self._codes):
            first = rows.searchsorted(len(self._codes))
            own = self._starts[-1] + (rows[first:] - len(self._codes)) * width + np.arange(width)[:, None]
            places[:, first:] = own * sketch.lengths.take(own).astype(bool)
        return sketch, places

    def _append(self, sketch: Sketch) -> None:
        for buffer, numbers in zip(
            self._buffers, (sketch.lengths, sketch.bigrams, sketch.clues), strict=True
        ):
            buffer.frombytes(numbers.tobytes())


class CrowdBounds:
    """Does for one query what the graders' bounds do in batch, with all the fields in one array."""

    def __init__(self, model: Model) -> None:
        self._positions = np.array([field.position for field in model.fields], np.intp)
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
        stored: StoredSketches,
        statistics: Statistics,
        least: float,
        rows: Ints,
    ) -> Flags:
        """Which of the rows could reach the probability. `model` has the records' frequencies."""
        given = [field for field in model.plain_fields if query[field.position]]
        grades, places = self._bound(query, given, stored, rows)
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

    def _bound(
        self, query: Values, given: list[Field], stored: StoredSketches, rows: Ints
    ) -> tuple[Grades, Ints]:
        """For each field and row: the grade or open grade, and the value's place among the stored ones."""
        slots = np.array([field.slot for field in given], np.intp)
        theirs, places = stored.of(rows)
        places = places.take(self._positions, 0)
        grades = _BY_PRESENCE.take(places, mode="clip")
        ours = Sketch.of_record(
            [query[each.position] for each in given], [stored.clues[each.position] for each in given]
        )
        compared = places.take(slots, 0)
        best = ours.best_scores(np.arange(len(given))[:, None], theirs, compared)
        states = self._states.take(best + slots[:, None] * _SCORES)
        states[compared == 0] = ONE_BLANK
        grades[slots] = states
        return grades, places

    def _settle(
        self, model: Model, query: Values, states: Grades, places: Ints, texts: Sequence[str]
    ) -> None:
        """Replace the bounds that speak for a match with the routines' grades, once per distinct value."""
        is_open = self._may_settle.take(states + self._offsets)
        own = places[is_open].tolist()
        settled = {}
        for place, slot in dict(zip(own, is_open.nonzero()[0].tolist(), strict=True)).items():
            field, theirs = model.fields[slot], texts[place]
            if (ours := query[field.position]) == theirs or SEVERAL in ours or SEVERAL in theirs:
                settled[place] = OPEN + A
            else:
                grade = field.grade_at[int(field.routine.score(ours, theirs))]
                settled[place] = OPEN + grade if field.is_identifier else grade
        states[is_open] = list(map(settled.__getitem__, own))
