"""The two roles that the rules give to functions of text: to clean a value, and to compare two."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

Cleaner = Callable[[str], str]
"""Turns a value as typed into the form that keys and routines see; "" means blank."""


@dataclass(frozen=True, slots=True)
class ByCountry:
    """A cleaner that also gets the record's cleaned country, which is "" if it has none."""

    clean: Callable[[str, str], str]

    def __call__(self, text: str, country: str = "") -> str:
        return self.clean(text, country)


@dataclass(frozen=True, slots=True)
class Routine:
    """A comparison routine."""

    score: Callable[[str, str], float]
    """From 0 to 100, whichever value comes first. Blank and equal values never reach it."""
    clues: Callable[[str], Sequence[str]] | None = None
    """A promise that lets batch runs skip most calls: values that share no clue never score above
    their similarity in spelling. Leave it out if in doubt."""
    can_conflict: Callable[[str, str], bool] | None = None
    """For identifiers of several kinds. Two that differ but cannot conflict count as if one were blank."""
