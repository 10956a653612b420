"""Which fields hold a partner's name."""

from collections.abc import Collection

from matcher_server.columns.mapping import Mapping

WHOLE = ("organisation", "name")
"""The roles of the fields that hold a whole name."""
PERSON = ("given_name", "family_name")
"""The roles of those that hold a part of a person's."""


def name_fields(mapping: Mapping, roles: Collection[str] = (*WHOLE, *PERSON)) -> list[str]:
    return [name for name, field in mapping.settings.fields.items() if field.role in roles]
