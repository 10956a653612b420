"""A stored record with a check's changes laid over it."""

from matcher_server.columns.mapping import Mapping
from matcher_server.model.records import Fields, Record
from matcher_server.pipeline.rulebook import Rulebook

_KIND_OF_NAME = {
    "organisation": "organisation",
    "name": "any",
    "given_name": "person",
    "family_name": "person",
}


def with_changes(
    rulebook: Rulebook, mapping: Mapping, stored: Record, changes: Record, changed: Fields
) -> tuple[Record, Fields]:
    """The record and its fields. `mapping` reads the stored record, and `changed` has the changes' fields."""
    kept = mapping.fields(stored)
    for name in _outdated(rulebook, kept, changes, changed):
        del kept[name]
    columns_of: dict[str, set[str]] = {}
    for feed in mapping.feeds(tuple(changes)):
        if feed.field in changed:
            columns_of.setdefault(feed.field, set()).update(feed.all_columns)
    # A blank is not given, as ABAP cannot leave a value out. Beside a new NAME1, though, it clears NAME2.
    meant = set[str]().union(*columns_of.values())
    record = stored | {column: cell for column, cell in changes.items() if cell.strip() or column in meant}
    by_columns = mapping.fields(record)
    fields = kept | changed
    for name, columns in columns_of.items():
        if columns <= stored.keys() and name in by_columns:  # so a new NAME1 goes with the stored NAME2
            fields[name] = by_columns[name]
    return record, fields


def _outdated(rulebook: Rulebook, kept: Fields, changes: Record, changed: Fields) -> list[str]:
    """The stored fields that the changes replace under another name.

    A new street line may bring its own house number, and a new `name` replaces a `company`.
    """
    rules = rulebook.settings.fields
    kinds = {name: _KIND_OF_NAME.get(field.role) for name, field in rules.items()}
    new_kinds = set(map(kinds.get, changed)) - set(map(kinds.get, kept)) - {None}
    brought = rulebook.cleaning.named(rulebook.cleaning.record(changes, changed)[0])
    return [
        name
        for name in kept
        if name in rules and name not in changed and (name in brought or (new_kinds and kinds[name]))
    ]
