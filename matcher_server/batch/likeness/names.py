"""The organisations among a tenant's members: their names, and what else they have."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from matcher_server.batch.likeness.vectors import Tokens
from matcher_server.batch.likeness.words import NameWords
from matcher_server.pipeline.distinct_records import DistinctRecords
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.models import Role
from matcher_server.tuning.people import ListedNames, naming_fields
from matcher_server.tuning.roles import fields_with_role
from matcher_server.values.names import words_of_companies
from matcher_server.values.names.company_words import CompanyWords

_TELLING_ROLES: list[Role] = ["street", "place", "mailbox", "own", "shared", "date", "other"]


class Organisations:
    def __init__(self, rulebook: Rulebook, distinct: DistinctRecords) -> None:
        listed = ListedNames.of(rulebook, distinct)
        self.members = np.flatnonzero(listed.is_organisation)
        self.names = listed.column.take(self.members)
        fields = fields_with_role(rulebook.settings, *_TELLING_ROLES)
        columns = {name: distinct.columns[rulebook.cleaning.positions[name]] for name in fields}
        self.others = {name: each.take(self.members) for name, each in columns.items() if not each.is_blank}
        """The other fields that say something about a partner."""
        self.rules = rulebook.rules.windows.likeness
        self._rulebook = rulebook

    @cached_property
    def company_words(self) -> CompanyWords:
        return words_of_companies(self._rulebook.vocabulary.lists)

    @cached_property
    def words(self) -> NameWords:
        return NameWords(self.names.texts(), self.company_words)

    def name_tokens(self) -> Tokens:
        return Tokens.of(self.names.texts(), self._pieces(naming_fields(self._rulebook.settings)))

    def tokens(self, field: str) -> Tokens:
        return Tokens.of(self.others[field].texts(), self._pieces([field]))

    def _pieces(self, fields: Sequence[str]) -> set[str]:
        """Those of any of these fields that are window keys."""
        return {key.each for key in self.rules.keys if key.fields is None or set(key.fields) & set(fields)}
