"""The organisations among a tenant's members: their names, and what else they have."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from matcher_server.pipeline.distinct_records import DistinctRecords
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.models import Settings
from matcher_server.runtime.arrays import Column, Ints
from matcher_server.tuning.roles import fields_with_role
from matcher_server.values.names import known_given_names

_MANY_PEOPLE, _MOSTLY_PEOPLE = 0.25, 0.7  # of the names


def naming_fields(settings: Settings) -> list[str]:
    """A name that is known to be a person's has been moved out of them."""
    return [*fields_with_role(settings, "organisation"), *fields_with_role(settings, "name")]


@dataclass(frozen=True, slots=True)
class Organisations:
    members: Ints
    names: Column
    others: list[Column]
    """The other fields that say something about a partner."""

    @classmethod
    def among(cls, rulebook: Rulebook, distinct: DistinctRecords) -> Self:
        def columns(fields: list[str]) -> list[Column]:
            found = (distinct.columns[rulebook.cleaning.positions[name]] for name in fields)
            return [column for column in found if not column.is_blank]

        settings = rulebook.settings
        named = columns(naming_fields(settings))
        names = Column.blank(len(distinct))
        for column in named:
            names = names.otherwise(column)
        named_members = np.flatnonzero((names.codes > 0) & distinct.searchable)
        members = _without_people(named_members, names, known_given_names(rulebook.vocabulary.lists))
        others = fields_with_role(settings, "street", "place", "mailbox", "own", "shared", "date", "other")
        return cls(members, names.take(members), [column.take(members) for column in columns(others)])


def _without_people(members: Ints, names: Column, given_names: set[str]) -> Ints:
    """Among firms, a name that begins with a given name is a firm's too. Where many do, they are people."""
    parts = (name.split() for name in names.values)
    like_people = np.array([1 < len(words) < 4 and words[0] in given_names for words in parts])
    are_people = like_people[names.codes[members]]
    if are_people.sum() > _MOSTLY_PEOPLE * len(members):
        return members[:0]  # and so are those whose given names we do not know
    return members[~are_people] if are_people.sum() > _MANY_PEOPLE * len(members) else members
