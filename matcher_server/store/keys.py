"""Checks that the rules give stored records the keys that they have, and gives format 1's their sources."""

from collections.abc import Callable, Iterable

import polars as pl

from matcher_server.columns.feeds import linked_ids
from matcher_server.columns.mapped_table import KEY, distinct_values, field_of, keys_of
from matcher_server.columns.mapping import CONTACT_JOINT, Mapping
from matcher_server.columns.readings import IGNORE, Reading, corrected
from matcher_server.columns.sources import SourceMappings
from matcher_server.model.errors import InputError, RulesError
from matcher_server.model.records import Record, RecordKey
from matcher_server.store.contents import Change, Contents

NO_KEY_IN_FORMAT_1 = "it was no part of the key in format 1"
_OTHER_KEYS = (
    "these rules take the id or the tenant from other columns than the rules that wrote "
    "the store; use the same mapping for those two fields, or load a new store"
)


def check_keys(stored: Iterable[Change], mappings: SourceMappings) -> None:
    """Under other keys an update would add a second record, and a delete would miss."""
    for _, key, record, _ in stored:
        if record is not None and not _could_have(key, record, mappings.of(key.source)):
            raise RulesError(_OTHER_KEYS)


def _could_have(key: RecordKey, record: Record, mapping: Mapping) -> bool:
    sources = (key.source, *mapping.settings.record.linked)
    return any((own := mapping.key_if_any(record, each)) and own[:2] == key[:2] for each in sources)


def with_sources(rules: Mapping, old: Contents, fetch: Callable[[RecordKey], Record]) -> Contents:
    """The keys that the records of a store of format 1 would get if they were written now.

    A customer that was stored under its linked vendor's number, or a contact under its company's, moves.
    """
    if old.keys.is_empty():
        return old
    has_tenants = bool(old.keys["tenant"][0])
    readings = [
        Reading(feed.columns[0], "", IGNORE, NO_KEY_IN_FORMAT_1, despite_name=True)
        for feed in rules.feeds(tuple(old.table.columns))
        if feed.field in rules.key_fields
        and (feed.field == "source" or (feed.field == "tenant" and not has_tenants))
    ]
    mapping = corrected(rules, readings)
    try:
        keys = keys_of(old.table, mapping)
    except InputError:
        raise RulesError(_OTHER_KEYS) from None
    # Which of two linked numbers is the id shows only in the order of each record's own columns.
    rows = _rows_with_linked_numbers(old.table, mapping)
    own = [mapping.key(fetch(RecordKey(tenant, id))) for tenant, _, id in old.keys[rows].iter_rows()]
    keys = keys.with_columns(
        keys[name].scatter(rows, pl.Series([getattr(key, name) for key in own], dtype=pl.String))
        for name in KEY
    )
    stays = (keys["id"] == old.keys["id"]) | (
        keys["id"].str.split(CONTACT_JOINT).list.first() == old.keys["id"]
    )
    if not (stays.scatter(rows, True) & (keys["tenant"] == old.keys["tenant"])).all():
        raise RulesError(_OTHER_KEYS)
    keys = _told_apart(keys, moved=keys["id"] != old.keys["id"])
    return old._replace(keys=keys, readings=dict.fromkeys(distinct_values(keys["source"]), readings))


def _rows_with_linked_numbers(table: pl.DataFrame, mapping: Mapping) -> pl.Series:
    columns = [feed.columns[0] for feed in linked_ids(mapping.feeds(tuple(table.columns)), mapping.settings)]
    numbers = (field_of(table[column].to_frame(), mapping, "id") for column in columns)
    filled = [each.is_not_null().cast(pl.UInt8) for each in numbers if each is not None]
    return (sum(filled, pl.zeros(table.height, pl.UInt8, eager=True)) > 1).arg_true()


def _told_apart(keys: pl.DataFrame, moved: pl.Series) -> pl.DataFrame:
    """Where one customer was stored twice, the record that moved goes to a source such as `customer-2`."""
    if not moved.any():
        return keys
    copy = pl.col("moved").rank("ordinal").over(KEY)
    numbered = pl.when(copy > 1).then(pl.format("{}-{}", "source", copy)).otherwise("source")
    return keys.with_columns(moved=moved.cast(pl.UInt8)).with_columns(source=numbered).select(KEY)
