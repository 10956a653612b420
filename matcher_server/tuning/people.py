"""Decides which whole names are organisations', going by the list that they stand in.

The cleaner has moved every name that it knows for a person's. What is left may still be one, with a given
name that no word list has. One name cannot tell, but a list of them can.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from matcher_server.pipeline.distinct_records import DistinctRecords
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.models import Settings
from matcher_server.runtime.arrays import Column, Flags
from matcher_server.tuning.roles import fields_with_role
from matcher_server.values.names import known_given_names
from matcher_server.values.several import singles

# Shares of a list's records. In lists of firms, a twentieth are named like a person.
_MANY_PEOPLE, _MOSTLY_PEOPLE = 0.2, 0.7
_MOSTLY_BARE = 0.85  # even where no word of the language is known, more firms have one word, or five
_WORDS_OF_A_PERSON = range(2, 5)


def naming_fields(settings: Settings) -> list[str]:
    return [*fields_with_role(settings, "organisation"), *fields_with_role(settings, "name")]


@dataclass(frozen=True, slots=True)
class ListedNames:
    column: Column
    """Each member's whole name, from whichever field has it."""
    is_organisation: Flags
    holds_people: bool
    """Whether a name of unknown kind that shows no sign of a firm is taken for a person's."""

    @classmethod
    def of(cls, rulebook: Rulebook, distinct: DistinctRecords) -> Self:
        """`distinct` may lack the members without a whole name, as long as its `records` counts them."""

        def first_filled(fields: list[str]) -> Column:
            found = Column.blank(len(distinct))
            for column in (distinct.columns[rulebook.cleaning.positions[name]] for name in fields):
                found = found if column.is_blank else found.otherwise(column)
            return found

        def rows(chosen: Flags) -> int:
            return int(distinct.copies[chosen].sum())

        settings, lists = rulebook.settings, rulebook.vocabulary.lists
        names = first_filled(naming_fields(settings))
        legal_forms = [name for name, field in settings.fields.items() if field.cleaner == "legal_form"]
        is_named = (names.codes > 0) & distinct.searchable
        is_unknown = is_named & (first_filled(fields_with_role(settings, "organisation")).codes == 0)
        trades = (lists["generic_words"].words | lists["sibling_words"].words) - lists["particles"].words
        is_bare, has_given_name = _shapes(names, trades, known_given_names(lists))
        is_bare &= is_unknown & (first_filled(legal_forms).codes == 0)
        has_given_name &= is_named

        has_persons = rows(is_named) < (1 - _MANY_PEOPLE) * distinct.records
        holds_people = has_persons or rows(is_bare) > _MOSTLY_BARE * rows(is_unknown)
        is_organisation = is_named & ~(is_bare & holds_people)
        if rows(has_given_name) > _MOSTLY_PEOPLE * rows(is_named):
            return cls(names, np.zeros(len(distinct), bool), True)
        if rows(has_given_name) > _MANY_PEOPLE * rows(is_named):
            return cls(names, is_organisation & ~has_given_name & ~is_bare, True)
        return cls(names, is_organisation, holds_people)


def _shapes(names: Column, trades: frozenset[str], given_names: set[str]) -> tuple[Flags, Flags]:
    """Which names could be a person's by their words, and which are short and begin with a given name."""
    words = [singles(name)[-1].split() for name in names.values]
    is_bare = [
        len(own) in _WORDS_OF_A_PERSON and trades.isdisjoint(own) and all(map(str.isalpha, own))
        for own in words
    ]
    has_given_name = [len(own) in (2, 3) and own[0] in given_names for own in words]
    return np.array(is_bare)[names.codes], np.array(has_given_name)[names.codes]
