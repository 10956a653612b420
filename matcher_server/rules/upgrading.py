"""Brings rules of format 1 up to date as they are read. Their files stay as they are."""

from dataclasses import replace

from matcher_server.model.column_names import column_key
from matcher_server.rules.contents import Rules
from matcher_server.rules.models import FORMAT, FieldDefinition, Role, Settings

_ROLE_BY_CLEANER: dict[str, Role] = {
    "phone": "shared",
    "number": "shared",
    "identifier": "shared",
    "date": "date",
}


def upgraded(rules: Rules, shipped: Rules) -> Rules:
    """Format 1 had no sources and no roles, and fewer word lists. They are taken from the shipped rules."""
    settings = rules.settings
    update = {
        "format": FORMAT,
        "record": shipped.settings.record.model_copy(update=_record_columns(settings, shipped.settings)),
        "fields": {
            name: _with_role(name, field, shipped.settings) for name, field in settings.fields.items()
        },
    }
    if "source" not in settings.fields:  # a column of that name was no part of the key
        update["ignored_columns"] = [*settings.ignored_columns, "source"]
    return replace(rules, settings=settings.model_copy(update=update), words={**shipped.words, **rules.words})


def _record_columns(old: Settings, shipped: Settings) -> dict[str, object]:
    """All that the old file says, and of the shipped sources those of its own id columns."""
    listed = set(map(column_key, old.record.id + old.record.partner_id))
    sources = {
        source: own
        for source, columns in shipped.record.sources.items()
        if (own := [column for column in columns if column_key(column) in listed])
    }
    unsure = listed.union(map(column_key, shipped.record.numbers_or_names))
    contact = [column for column in shipped.record.contact if column_key(column) not in unsure]
    widths = shipped.record.zero_padded
    return {
        "id": old.record.id,
        "tenant": old.record.tenant,
        "partner_id": old.record.partner_id,
        "sources": sources,
        "linked": [source for source in shipped.record.linked if source in sources],
        "contact": contact if sources else [],
        "numbers_or_names": [],
        "zero_padded": {name: widths[name] for name in contact if sources and name in widths}
        | old.record.zero_padded,
    }


def _with_role(name: str, field: FieldDefinition, shipped: Settings) -> FieldDefinition:
    if field.kind or "role" in field.model_fields_set:
        return field
    role = (
        shipped.fields[name].role if name in shipped.fields else _ROLE_BY_CLEANER.get(field.cleaner, "other")
    )
    return field.model_copy(update={"role": role})
