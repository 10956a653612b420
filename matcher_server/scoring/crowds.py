"""Bounds the grades of one query against many stored records at once, so that few of them need scoring."""

from array import array
from collections.abc import Mapping

import numpy as np

from matcher_server.model.grades import BOTH_BLANK, ONE_BLANK, A
from matcher_server.runtime.arrays import Column, Flags, Ints
from matcher_server.scoring.fields import Field
from matcher_server.scoring.graders import Graded
from matcher_server.scoring.grading import OPEN, states_by_best_score
from matcher_server.scoring.model import Model, Statistics, Values
from matcher_server.scoring.narrowing import Narrowing
from matcher_server.scoring.sketches import Clues, Sketch
from matcher_server.values.spelling import no_clues

_SCORES = 101  # from 0 to 100


class StoredSketches:
    """The sketches of all the stored values in one row of arrays, which grows with each write."""

    def __init__(self, columns: Mapping[int, Column], codes: Ints, width: int, model: Model) -> None:
        """`codes` has a row per loaded record and a column for each of `columns`, which are by position."""
        clues = {field.position: field.routine.clues for field in model.fields if field.swap is None}
        self.clues = [clues.get(position) for position in range(width)]
        sketches = [Sketch.of(column, self.clues[at] or no_clues) for at, column in columns.items()]
        self._buffers = [array("i", [0]), array("Q", [0]), array("Q", [0])]  # of a blank
        self._starts = np.cumsum([1, *(len(each.lengths) for each in sketches)])
        for sketch in sketches:
            self._append(sketch)
        self._positions, self._codes = list(columns), codes

    def add(self, values: Values) -> None:
        """Take in the next row."""
        self._append(Sketch.of_record(values, self.clues))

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
        self._model = model
        self._positions = np.array([field.position for field in model.fields], np.intp)
        # Stored values have no counts here, so an identifier may turn out to be too common to count.
        states = [
            states_by_best_score(each, each.is_identifier or bool(each.can_conflict)) for each in model.fields
        ]
        self._states = np.array(states, np.uint8).ravel()
        self._narrowing = Narrowing(model, range(len(model.fields)))

    def hopeful(
        self,
        query: Values,
        stored: StoredSketches,
        statistics: Statistics,
        least: float,
        needed: float,
        rows: Ints,
    ) -> Flags:
        """Which of the rows could reach the probability `least`, for which weights need `needed` bits."""
        model = self._model
        given = [field for field in model.plain_fields if query[field.position]]
        slots = np.array([field.slot for field in given], np.intp)
        theirs, places = stored.of(rows)
        places = places[self._positions]
        has_value = theirs.lengths.take(places) != 0
        grades = np.where(has_value & (not model.measures_fit), np.uint8(ONE_BLANK), np.uint8(BOTH_BLANK))
        ours = Sketch.of_record(
            [query[field.position] for field in given], [_clues(field, stored) for field in given]
        )
        best = ours.best_scores(np.arange(len(given))[:, None], theirs, places[slots])
        grades[slots] = np.where(
            has_value[slots], self._states.take(best + slots[:, None] * _SCORES), ONE_BLANK
        )
        weighed = {field.slot for field in given}
        for field in model.stand_ins:
            others = grades[field.stands_in_for]
            is_needed = ((others == ONE_BLANK) | (others == BOTH_BLANK)).all(axis=0)
            grades[field.slot] = np.where(is_needed, OPEN + A, BOTH_BLANK)
            weighed |= {field.slot} if is_needed.any() else set()
        # The query's own value is never commoner than the commoner of the two.
        counts = [statistics.counts[field.position].get(query[field.position], 1) for field in model.fields]
        graded = Graded(rows, rows, grades, np.array(counts)[:, None], statistics.records)
        return self._narrowing.hopeful(graded, least, needed, weighed)


def _clues(field: Field, stored: StoredSketches) -> Clues | None:
    """None where the stored sketches say nothing about this rule's scores."""
    return (
        field.routine.clues
        if field.routine.clues is stored.clues[field.position] and field.swap is None
        else None
    )
