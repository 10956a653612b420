"""Judges a pair of records: a pure function of the rules, the statistics and their cleaned values."""

from collections.abc import Sequence
from math import log2
from typing import Any, NamedTuple

from matcher_server.model.grades import BOTH_BLANK, LETTERS, ONE_BLANK, A, C, F
from matcher_server.model.records import SEVERAL
from matcher_server.model.results import Comparison, FieldComparison
from matcher_server.rules.models import Pattern
from matcher_server.scoring import weights
from matcher_server.scoring.fields import Field
from matcher_server.scoring.model import Model, Statistics, Values
from matcher_server.scoring.patterns import Patterns
from matcher_server.scoring.weights import DECIMALS

_AS_LETTERS = LETTERS.encode().ljust(256)


class Verdict(NamedTuple):
    probability: float
    evidence: float
    """The sum of the weights, which orders hits of equal probability."""
    pattern: Pattern | None
    grades: list[int]
    rarities: list[float]


class QueryScorer:
    """One record, readied to be judged against others.

    It starts from the grades of a record equal to it, so that only the fields that differ cost time.
    """

    def __init__(self, model: Model, values: Values, statistics: Statistics) -> None:
        self._model = model
        self._values = values
        self._statistics = statistics
        self._grades = [BOTH_BLANK] * len(model.fields)
        self._rarities = [0.0] * len(model.fields)
        self._given: list[tuple[int, str, Field, bool]] = []
        """With whether the value is a single one, of a field that has only one kind of value."""
        self._absent: list[tuple[int, int]] = []
        self._terms: list[tuple[int, int, Any]] = []
        for field in model.plain_fields:
            if value := values[field.position]:
                is_plain = SEVERAL not in value and not field.can_conflict
                self._given.append((field.position, value, field, is_plain))
                self._terms += model.term_of_slot[field.slot]
                self._grades[field.slot] = A
                if not is_plain:
                    self._grade_best_pair(field, value, value, self._grades, self._rarities)
                elif field.position in model.counted:
                    self._count_in(field, value, value, self._grades, self._rarities)
            elif not model.measures_fit:  # a search judges only the fields given
                self._absent.append((field.position, field.slot))
        for field in model.stand_ins:
            self._terms += model.term_of_slot[field.slot]
        self._range: tuple[float, float] | None = None

    def against(self, other: Values) -> Verdict:
        grades, rarities = self.grade(other)
        model = self._model
        same, neighbours = weights.weigh(self._terms, grades, rarities)
        if model.weights is None:
            weighed = 0.0
        elif model.measures_fit:
            self._range = self._range or range_of_evidence(self._terms, *self.grade(self._values))
            weighed = round(fit(same, *self._range), DECIMALS)
        else:
            weighed = round(weights.probability(model.weights, same, neighbours), DECIMALS)
        if weighed < model.least_for_copies and (
            (F not in grades and self._is_copy(other)) or model.namesakes.fit(grades, self._values, other)
        ):
            weighed = model.least_for_copies
        probability, pattern = decide(model.patterns, grades, weighed)
        return tuple.__new__(Verdict, (probability, same, pattern, grades, rarities))

    @property
    def ideal(self) -> tuple[int, ...]:
        """The grades of a record that is equal to this one."""
        return tuple(self.grade(self._values)[0])

    def letters(self, verdict: Verdict) -> dict[str, str]:
        """The grades by field; in a search, of the fields that were judged."""
        names, grades = self._model.names, verdict.grades
        if self._model.measures_fit:
            return {name: LETTERS[grade] for name, grade in zip(names, grades) if grade != BOTH_BLANK}  # noqa: B905
        return dict(zip(names, bytes(grades).translate(_AS_LETTERS).decode()))  # noqa: B905

    def details(self, other: Values, verdict: Verdict) -> dict[str, FieldComparison]:
        """For each field that either record has: the cleaned values, score, grade and evidence."""
        details = {}
        for field, grade in zip(self._model.fields, verdict.grades, strict=True):
            left, right = field.value(self._values), field.value(other)
            not_needed = grade == BOTH_BLANK and field.stands_in_for
            if (left or (right and not self._model.measures_fit)) and not not_needed:
                counts = self._statistics.counts[field.position]
                score = (
                    round(float(field.score_records(self._values, other, counts)), 1) if grade <= F else None
                )
                evidence, _ = weights.weigh(
                    self._model.term_of_slot[field.slot], verdict.grades, verdict.rarities
                )
                details[field.name] = FieldComparison(
                    left,
                    right,
                    score,
                    LETTERS[grade],
                    round(evidence, 2),
                    field.likeness(left, right) if grade <= F else None,
                )
        return details

    def compare(self, other: Values) -> Comparison:
        verdict = self.against(other)
        pattern = verdict.pattern
        return Comparison(
            verdict.probability,
            self._model.outcome(verdict.probability),
            pattern.id if pattern else None,
            pattern.label if pattern else None,
            self.letters(verdict),
            self.details(other, verdict),
        )

    def grade(self, other: Values) -> tuple[list[int], list[float]]:
        """The grades, and how much rarer than usual each value is in bits, which counts if it agrees."""
        grades, rarities = self._grades.copy(), self._rarities.copy()
        counted = self._model.counted
        for position, slot in self._absent:
            if other[position]:
                grades[slot] = ONE_BLANK
        for position, value, field, is_plain in self._given:
            theirs = other[position]
            if theirs == value:
                continue
            if not theirs:
                grades[field.slot] = ONE_BLANK
                continue
            if not is_plain or SEVERAL in theirs:
                self._grade_best_pair(field, value, theirs, grades, rarities)
                continue
            if field.swap is None:
                score = field.routine.score(value, theirs)
            else:
                score = field.score(value, theirs, self._values[field.swap], other[field.swap])
            grades[field.slot] = grade = field.grade_at[int(score)]
            if field.is_identifier or (grade <= C and position in counted):
                self._count_in(field, value, theirs, grades, rarities)
        for field in self._model.stand_ins:
            if min(map(grades.__getitem__, field.stands_in_for)) > F:
                self._grade_stand_in(field, other, grades, rarities)
        return grades, rarities

    def _grade_stand_in(self, field: Field, other: Values, grades: list[int], rarities: list[float]) -> None:
        ours, theirs = field.value(self._values), field.value(other)
        if not (ours and theirs):
            grades[field.slot] = (
                ONE_BLANK if ours or (theirs and not self._model.measures_fit) else BOTH_BLANK
            )
        # One person's given name says nothing about another's surname.
        elif not field.origin(other) == field.origin(self._values) > 0:
            self._grade_best_pair(field, ours, theirs, grades, rarities)

    def _grade_best_pair(
        self, field: Field, ours: str, theirs: str, grades: list[int], rarities: list[float]
    ) -> None:
        grades[field.slot], _, count = field.best_pair(ours, theirs, self._statistics.counts[field.position])
        if share := self._model.usual_shares[field.slot]:
            rarities[field.slot] = log2(weights.times_rarer(count, self._statistics.records, share))

    def _is_copy(self, other: Values) -> bool:
        ours, theirs = (
            [side[field.position] for field in self._model.fields] for side in (self._values, other)
        )
        return ours == theirs and any(ours)

    def _count_in(
        self, field: Field, ours: str, theirs: str, grades: list[int], rarities: list[float]
    ) -> None:
        """Apply the statistics to a graded field. A slip in a common value is as common as that value."""
        counts = self._statistics.counts[field.position]
        count = counts.get(ours, 1) if ours is theirs else max(counts.get(ours, 1), counts.get(theirs, 1))
        if count > field.max_shared:
            grades[field.slot] = BOTH_BLANK
        elif share := self._model.usual_shares[field.slot]:
            rarities[field.slot] = log2(weights.times_rarer(count, self._statistics.records, share))


def decide(patterns: Patterns, grades: list[int], weighed: float) -> tuple[float, Pattern | None]:
    """The probability of some grades, given that of their weights, and the pattern that decided, if any."""
    pattern, floor = patterns.fitting(bytes(grades))
    if not pattern or (pattern.at_most and weighed < pattern.probability):
        probability, pattern = weighed, None
    else:
        probability = pattern.probability
    return (floor.probability, floor) if floor and floor.probability > probability else (probability, pattern)


def range_of_evidence(
    terms: Sequence[tuple[int, int, Any]], ideal: list[int], rarities: list[float]
) -> tuple[float, float]:
    """If all that was typed differed, and if it all agreed."""
    best, _ = weights.weigh(terms, ideal, rarities)
    worst, _ = weights.weigh(terms, [F if grade == A else grade for grade in ideal], rarities)
    return worst, best


def fit(evidence: float, worst: float, best: float) -> float:
    """A search hit's place between the two."""
    return min(max((evidence - worst) / (best - worst), 0.0), 1.0) if best > worst else 0.0
