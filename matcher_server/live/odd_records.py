"""Sets aside the few records with many columns of their own, each of which would cost a cell in every row."""

import polars as pl

from matcher_server.columns.mapped_table import records_of
from matcher_server.columns.sources import SourceMappings
from matcher_server.live.records import with_own_id_first
from matcher_server.model.records import RecordKey
from matcher_server.store.contents import Change, Contents

_RARE = 0.01  # of the records
_MANY_COLUMNS = 16
_MOST_RECORDS = 5000  # so many enter an engine one by one in a few seconds


def without_rare_columns(contents: Contents, mappings: SourceMappings) -> tuple[Contents, list[Change]]:
    """The other records, and the changes that add the odd ones."""
    table = contents.table
    most = min(_RARE * table.height, _MOST_RECORDS)
    rare = [column for column in table if column.count() <= most]
    if len(rare) < _MANY_COLUMNS:
        return contents, []
    rows = pl.concat([column.is_not_null().arg_true() for column in rare]).unique().sort()
    if len(rows) > _MOST_RECORDS:
        return contents, []
    keys = contents.keys[rows].select(RecordKey._fields).iter_rows()
    records = records_of(pl.DataFrame([column.gather(rows) for column in table]))
    changes = [
        Change(0, key, with_own_id_first(record, mappings.overtaken_id(key.source, list(record))))
        for key, record in zip(map(RecordKey._make, keys), records, strict=True)
    ]
    names = {column.name for column in rare}
    is_usual = pl.repeat(True, table.height, eager=True).scatter(rows, False)
    usual = pl.DataFrame([column.filter(is_usual) for column in table if column.name not in names])
    return contents._replace(table=usual, keys=contents.keys.filter(is_usual)), changes
