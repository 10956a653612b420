"""Bounds the grades of one query against many stored records at once, so that few of them need scoring."""

from array import array
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from matcher_server.model.grades import BOTH_BLANK, ONE_BLANK, A, C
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
        self._positions, self._codes = list(columns), codes

    def add(self, values: Values) -> None:
        """Take in the next row."""
        self._append(Sketch.of_record(values, self.clues))
        self.texts += values

    def forget(self, row: int) -> None:
        """Let go of an added row's values, once it is out of use."""
        first = self._starts[-1] + (row - len(self._codes)) * len(self.clues)
        self.texts[first : first + len(self.clues)] = [""] * len(self.clues)

    def of(self, rows: Ints) -> tuple[Sketch, Ints]:
        """All the sketches, and where each field of each of these rows has its own."""
        width, is_added = len(self.clues), rows >= len(self._codes)
        places = np.zeros((width, len(rows)), np.intp)
        if self._positions:
            places[self._positions] = (self._codes.take(rows, axis=0, mode="clip") + self._starts[:-1]).T
        if is_added.any():
            firsts = self._starts[-1] + (rows[is_added] - len(self._codes)) * width
            places[:, is_added] = firsts + np.arange(width)[:, None]
        return Sketch(*map(np.asarray, self._buffers)), places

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
        self._narrowing = Narrowing(model, range(len(model.fields)))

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
            is_needed = _IS_BLANK.take(grades[field.stands_in_for]).all(axis=0)
            grades[field.slot] = np.where(is_needed, OPEN + A, BOTH_BLANK)
        # The query's own value is never commoner than the commoner of the two.
        counts = np.array(
            [statistics.counts[each.position].get(query[each.position], 1) for each in model.fields]
        )

        def could_reach(grades: Grades) -> Flags:
            numbers = rows[: grades.shape[1]]
            graded = Graded(numbers, numbers, grades, counts[:, None], statistics.records)
            return self._narrowing.hopeful(graded, least)

        hopeful = could_reach(grades)
        if len(left := np.flatnonzero(hopeful)) > _WORTH_SETTLING:
            grades, places = grades[:, left], places[:, left]
            for field in (field for field in given if field.swap is None and not field.can_conflict):
                _settle(field, query[field.position], grades[field.slot], places[field.slot], stored.texts)
            hopeful[left] = could_reach(grades)
        return hopeful

    def _bound(
        self, query: Values, given: list[Field], stored: StoredSketches, rows: Ints
    ) -> tuple[Grades, Ints]:
        """For each field and row: the grade or open grade, and the value's place among the stored ones."""
        slots = np.array([field.slot for field in given], np.intp)
        theirs, places = stored.of(rows)
        places = places[self._positions]
        has_value = theirs.lengths.take(places) != 0
        grades = np.where(has_value, np.uint8(ONE_BLANK), np.uint8(BOTH_BLANK))
        ours = Sketch.of_record(
            [query[each.position] for each in given], [stored.clues[each.position] for each in given]
        )
        best = ours.best_scores(np.arange(len(given))[:, None], theirs, places[slots])
        grades[slots] = np.where(
            has_value[slots], self._states.take(best + slots[:, None] * _SCORES), ONE_BLANK
        )
        return grades, places


def _settle(field: Field, ours: str, states: Grades, places: Ints, texts: Sequence[str]) -> None:
    """Replace the bounds that speak for a match with the routine's grades, once per distinct value."""
    open_ = np.flatnonzero((states >= OPEN) & (states <= OPEN + C))
    if SEVERAL in ours or not len(open_):
        return
    opening = OPEN * field.is_identifier

    def state(theirs: str) -> int:
        if theirs == ours or SEVERAL in theirs:
            return OPEN + A
        return opening + field.grade_at[int(field.routine.score(ours, theirs))]

    own = places[open_].tolist()
    found = {place: state(texts[place]) for place in set(own)}
    states[open_] = list(map(found.__getitem__, own))
