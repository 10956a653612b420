"""Which fields hold a partner's name."""

from collections.abc import Collection

from matcher_server.columns.mapping import Mapping

WHOLE = ("organisation", "name")
PERSON = ("given_name", "family_name")


def name_fields(mapping: Mapping, roles: Collection[str] = (*WHOLE, *PERSON)) -> list[str]:
    return [name for name, field in mapping.settings.fields.items() if field.role in roles]
