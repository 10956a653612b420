"""The organisations among a tenant's members: their names, and what else they have."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from matcher_server.pipeline.distinct_records import DistinctRecords
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.models import Role
from matcher_server.runtime.arrays import Column, Ints
from matcher_server.tuning.people import ListedNames
from matcher_server.tuning.roles import fields_with_role

_TELLING_ROLES: list[Role] = ["street", "place", "mailbox", "own", "shared", "date", "other"]


@dataclass(frozen=True, slots=True)
class Organisations:
    members: Ints
    names: Column
    others: dict[str, Column]
    """The other fields that say something about a partner."""

    @classmethod
    def among(cls, rulebook: Rulebook, distinct: DistinctRecords) -> Self:
        listed = ListedNames.of(rulebook, distinct)
        members = np.flatnonzero(listed.is_organisation)
        fields = fields_with_role(rulebook.settings, *_TELLING_ROLES)
        columns = {name: distinct.columns[rulebook.cleaning.positions[name]] for name in fields}
        others = {name: column.take(members) for name, column in columns.items() if not column.is_blank}
        return cls(members, listed.column.take(members), others)
