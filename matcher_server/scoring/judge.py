"""Judges a pair of records: a pure function of the rules, the statistics and their cleaned values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import log2
from typing import NamedTuple

from matcher_server.model.grades import AGREEING, BOTH_BLANK, LETTERS, ONE_BLANK, A, F
from matcher_server.model.records import ProfileName
from matcher_server.model.results import Comparison, FieldComparison, Outcome
from matcher_server.plugins.hooks import Routine
from matcher_server.rules.models import FieldFile, Pattern, PatternFile
from matcher_server.scoring import weights
from matcher_server.scoring.fields import Field
from matcher_server.scoring.patterns import Patterns

Values = Sequence[str]
"""A record's cleaned values in the order of the rules' fields; "" is blank."""

DECIMALS = 4


@dataclass(slots=True)
class Statistics:
    """How many of the current records have each value, for the fields where that matters."""

    records: int
    counts: Sequence[dict[str, int]]


class Verdict(NamedTuple):
    probability: float
    evidence: float
    """The sum of the weights, which orders hits of equal probability."""
    pattern: Pattern | None
    grades: list[int]
    rarities: list[float]


class Judge:
    """One profile's field and pattern files, compiled."""

    def __init__(
        self,
        profile: ProfileName,
        fields: FieldFile,
        patterns: PatternFile,
        routines: Mapping[str, Routine],
        positions: Mapping[str, int],
    ) -> None:
        self.measures_fit = profile == "search"
        self.rules = patterns
        # A stand-in comes after the fields that it stands in for, since it needs their grades.
        self.names = sorted(fields.fields, key=lambda name: bool(fields.fields[name].stands_in_for))
        slots = {name: slot for slot, name in enumerate(self.names)}
        self.fields = [
            Field(name, rule := fields.fields[name], routines[rule.routine], slots, positions)
            for name in self.names
        ]
        self.patterns = Patterns(patterns.pattern, self.names)
        self.weights = patterns.weights
        self.terms = weights.terms(self.weights, self.names) if self.weights else []
        self.term_of_slot = [[term for term in self.terms if term.slot == slot] for slot in slots.values()]
        weighed = self.weights.fields if self.weights else {}
        self.usual_shares = [weighed[name].usual_share if name in weighed else None for name in self.names]
        self.counted = {
            field.position
            for field, share in zip(self.fields, self.usual_shares, strict=True)
            if share or field.is_identifier
        }
        """The positions of the fields that need statistics."""

    def outcome(self, probability: float) -> Outcome:
        return self.rules.outcome(probability)


class Trial:
    """One record, readied to be judged against others."""

    __slots__ = ("_absent", "_blank_grades", "_given", "_judge", "_range", "_records", "_terms", "_values")

    def __init__(self, judge: Judge, values: Values, statistics: Statistics) -> None:
        self._judge = judge
        self._values = values
        self._records = statistics.records
        self._given = []
        self._absent = []
        self._terms = []
        for field, term in zip(judge.fields, judge.term_of_slot):  # noqa: B905
            if value := field.value(values) if field.made_from else values[field.position]:
                counts = statistics.counts[field.position]
                self._given.append((field, value, counts.get(value, 1), counts))
                self._terms += term
            elif not judge.measures_fit:  # a search judges only the fields given
                self._absent.append(field)
        self._blank_grades = [BOTH_BLANK] * len(judge.fields)
        self._range = self._range_of_evidence() if judge.measures_fit else None

    def against(self, other: Values) -> Verdict:
        judge = self._judge
        grades, rarities = self._grade(other)
        fitting = judge.patterns.all
        for masks, grade in zip(judge.patterns.masks, grades):  # noqa: B905 - `strict` costs time per candidate
            fitting &= masks[grade]
        pattern = judge.patterns.first(fitting)
        same, neighbours = weights.weigh(self._terms, grades, rarities)
        if pattern and not pattern.at_most:
            return Verdict(pattern.probability, same, pattern, grades, rarities)
        weighed = round(self._probability(same, neighbours), DECIMALS)
        if pattern and pattern.probability <= weighed:
            return Verdict(pattern.probability, same, pattern, grades, rarities)
        return Verdict(weighed, same, None, grades, rarities)

    def letters(self, verdict: Verdict) -> dict[str, str]:
        """The grades by field; in a search, of the fields that were judged."""
        graded = zip(self._judge.names, verdict.grades, strict=True)
        if self._judge.measures_fit:
            return {name: LETTERS[grade] for name, grade in graded if grade != BOTH_BLANK}
        return {name: LETTERS[grade] for name, grade in graded}

    def details(self, other: Values, verdict: Verdict) -> dict[str, FieldComparison]:
        """For each field that either record has: the cleaned values, score, grade and evidence."""
        details = {}
        for field, grade in zip(self._judge.fields, verdict.grades, strict=True):
            left, right = field.value(self._values), field.value(other)
            not_needed = grade == BOTH_BLANK and field.stands_in_for
            if (left or (right and not self._judge.measures_fit)) and not not_needed:
                score = round(float(field.score_records(self._values, other)), 1) if grade <= F else None
                evidence, _ = weights.weigh(
                    self._judge.term_of_slot[field.slot], verdict.grades, verdict.rarities
                )
                details[field.name] = FieldComparison(left, right, score, LETTERS[grade], round(evidence, 2))
        return details

    def compare(self, other: Values) -> Comparison:
        verdict = self.against(other)
        pattern = verdict.pattern
        return Comparison(
            verdict.probability,
            self._judge.outcome(verdict.probability),
            pattern.id if pattern else None,
            pattern.label if pattern else None,
            self.letters(verdict),
            self.details(other, verdict),
        )

    def _grade(self, other: Values) -> tuple[list[int], list[float]]:
        """The grades, and how much rarer than usual each agreeing value is, in bits."""
        grades = self._blank_grades.copy()
        rarities = [0.0] * len(grades)
        usual_shares = self._judge.usual_shares
        for field in self._absent:
            if other[field.position] or (field.made_from and field.value(other)):
                grades[field.slot] = ONE_BLANK
        for field, value, count, counts in self._given:
            slot, theirs = field.slot, other[field.position]
            if field.made_from:
                if min(map(grades.__getitem__, field.stands_in_for)) <= F:
                    continue
                if field.origin(other) == field.origin(self._values) > 0:
                    continue  # one person's given name says nothing about another's surname
                theirs = field.value(other)
            if not theirs:
                grades[slot] = ONE_BLANK
                continue
            if theirs == value:
                grade = A
            else:
                if field.swap is None:
                    score = field.routine.score(value, theirs)
                else:
                    score = field.score(value, theirs, self._values[field.swap], other[field.swap])
                grade = field.grade_at[int(score)]
                if grade in AGREEING or field.is_identifier:
                    count = max(count, counts.get(theirs, 1))  # a slip in a common value is as common
            if count <= field.max_shared:
                grades[slot] = grade
                if grade in AGREEING and (share := usual_shares[slot]):
                    rarities[slot] = log2(weights.times_rarer(count, self._records, share))
        return grades, rarities

    def _probability(self, same: float, neighbours: float) -> float:
        if self._judge.weights is None:
            return 0.0
        if self._range is None:
            return weights.probability(self._judge.weights, same, neighbours)
        worst, best = self._range
        return min(max((same - worst) / (best - worst), 0.0), 1.0) if best > worst else 0.0

    def _range_of_evidence(self) -> tuple[float, float]:
        """If all that was typed differed, and if it all agreed. A hit's fit is its place between the two."""
        grades, rarities = self._grade(self._values)
        best, _ = weights.weigh(self._terms, grades, rarities)
        worst, _ = weights.weigh(self._terms, [grade or F for grade in grades], rarities)
        return worst, best
