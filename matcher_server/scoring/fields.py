"""A field rule, compiled: from two values to a score, and from the score to a grade."""

import sys
from collections.abc import Mapping, Sequence

from matcher_server.model.grades import LETTERS, F
from matcher_server.plugins.hooks import Routine
from matcher_server.rules.models import FieldRule

_BEST_SWAPPED = 89  # values in each other's field are a slip, never a perfect match


class Field:
    __slots__ = (
        "grade_at",
        "is_identifier",
        "made_from",
        "max_shared",
        "name",
        "position",
        "routine",
        "slot",
        "stands_in_for",
        "swap",
    )

    def __init__(
        self,
        name: str,
        rule: FieldRule,
        routine: Routine,
        slots: Mapping[str, int],
        positions: Mapping[str, int],
    ) -> None:
        self.name = name
        self.routine = routine
        self.position = positions[name]
        """Where a record's cleaned values have it."""
        self.slot = slots[name]
        """Where a pair's grades have it."""
        self.swap = positions[rule.swaps_with] if rule.swaps_with else None
        self.stands_in_for = [slots[other] for others in rule.stands_in_for for other in others]
        self.made_from = [[positions[other] for other in others] for others in rule.stands_in_for]
        self.is_identifier = rule.max_shared is not None
        self.max_shared = rule.max_shared or sys.maxsize
        thresholds = sorted((LETTERS.index(letter), least) for letter, least in rule.grades.items())
        self.grade_at = [
            next((grade for grade, least in thresholds if score >= least), F) for score in range(101)
        ]
        """The grade of each whole score."""

    def score(self, left: str, right: str, left_other: str = "", right_other: str = "") -> float:
        """Two values that are neither blank nor equal. The others are those of the `swaps_with` field."""
        compare = self.routine.score
        score = compare(left, right)
        if self.grade_at[int(score)] != F or not (left_other or right_other):
            return score
        crossed: float = _BEST_SWAPPED
        for one, other in ((left, right_other), (left_other, right)):
            if one and other and one != other:
                crossed = min(crossed, compare(one, other))
                if self.grade_at[int(crossed)] == F:
                    return score
        return crossed

    def value(self, values: Sequence[str]) -> str:
        """A record's own value, or else the one made from the fields that this one stands in for."""
        value = values[self.position]
        for positions in self.made_from:
            value = value or " ".join([values[position] for position in positions if values[position]])
        return value

    def origin(self, values: Sequence[str]) -> int:
        """0 if the value is the record's own or blank, else the number of the list that it is made from."""
        for number, positions in enumerate(() if values[self.position] else self.made_from, 1):
            if any(map(values.__getitem__, positions)):
                return number
        return 0

    def score_records(self, left: Sequence[str], right: Sequence[str]) -> float:
        if self.value(left) == self.value(right):
            return 100
        others = ("", "") if self.swap is None else (left[self.swap], right[self.swap])
        return self.score(self.value(left), self.value(right), *others)
