"""Maps the column names of files and requests to the rules' fields."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from matcher_server.model.column_names import column_key
from matcher_server.model.errors import InputError
from matcher_server.model.records import Fields, Record, RecordKey
from matcher_server.rules.models import RECORD_FIELDS, Settings

_MOST_NAMED = 10


class FieldColumns(NamedTuple):
    """Where a field's value may come from. Of a field's sources, the first with a value counts."""

    field: str
    columns: tuple[str, ...]
    """More than one are joined with spaces."""
    width: int
    """A number gets its leading zeros back, up to this many digits."""


class Mapping:
    def __init__(self, settings: Settings) -> None:
        listed = {name: getattr(settings.record, name) for name in RECORD_FIELDS}
        listed |= {name: field.columns for name, field in settings.fields.items()}
        taken = {column_key(column) for columns in listed.values() for column in columns}
        ignored = {column_key(column) for column in settings.ignored_columns}
        self._names: dict[str, list[str]] = {}
        for name, columns in listed.items():
            own = [] if column_key(name) in taken else [name]  # a listed column outranks a field of its name
            self._names[name] = [key for key in map(column_key, own + columns) if key not in ignored]
        self._joined = {
            name: list(map(column_key, field.joined_columns)) for name, field in settings.fields.items()
        }
        self._widths = {column_key(column): width for column, width in settings.record.zero_padded.items()}
        self.sources = lru_cache(maxsize=256)(self._sources)
        self.unmapped = lru_cache(maxsize=256)(self._unmapped)

    def _sources(self, columns: tuple[str, ...]) -> list[FieldColumns]:
        spellings: dict[str, list[str]] = {}
        for column in sorted(columns):
            spellings.setdefault(column_key(column), []).append(column)
        sources = []
        for field, keys in self._names.items():
            for key in dict.fromkeys(keys):
                sources += [
                    FieldColumns(field, (column,), self._widths.get(key, 0))
                    for column in spellings.get(key, ())
                ]
            if joined := [column for key in self._joined.get(field, ()) for column in spellings.get(key, ())]:
                sources.append(FieldColumns(field, tuple(joined), 0))
        return sources

    def _unmapped(self, columns: tuple[str, ...]) -> list[str]:
        mapped = {column for source in self.sources(columns) for column in source.columns}
        return [column for column in columns if column not in mapped]

    def has_column(self, columns: Iterable[str], field: str) -> bool:
        return any(source.field == field for source in self.sources(tuple(columns)))

    def check_some_field(self, columns: Sequence[str]) -> None:
        """Or every query of these records would look as if it had found no match."""
        others = self.unmapped(tuple(columns))
        if others and all(source.field in RECORD_FIELDS for source in self.sources(tuple(columns))):
            raise InputError(
                f"no column is a field of the rules, so nothing could be found: {_some(pl.Series(others))}. "
                "If these are the headings, list them in matcher.toml, or have `matcher tune FILE -o DIR` "
                "recognise them, and pass --config DIR"
            )

    def fields(self, record: Record) -> Fields:
        """The record's values under the fields' names, trimmed."""
        fields: Fields = {}
        for field, columns, width in self.sources(tuple(record)):
            if len(columns) == 1:
                value = record[columns[0]].strip()
            else:
                value = " ".join(filter(None, (record[column].strip() for column in columns)))
            if width and value.isdecimal():  # zero is SAP's blank, but for the client 000
                value = value.zfill(width) if value.strip("0") or field == "tenant" else ""
            if value and field not in fields:
                fields[field] = value
        return fields

    def table_fields(self, table: pl.DataFrame, wanted: Sequence[str]) -> pl.DataFrame:
        """`fields` for every row of a table. Blank is null; a field with no column is left out."""
        options: dict[str, list[pl.Expr]] = {}
        for field, columns, width in self.sources(tuple(table.columns)):
            if field in wanted:
                parts = [
                    pl.nth(table.columns.index(name)).str.strip_chars().replace("", None) for name in columns
                ]
                value = parts[0]
                if len(parts) > 1:
                    value = pl.concat_str(parts, separator=" ", ignore_nulls=True).replace("", None)
                if width:
                    value = (
                        pl.when(value.str.contains(r"^\d+$")).then(value.str.zfill(width)).otherwise(value)
                    )
                if width and field != "tenant":
                    value = pl.when(value.str.strip_chars("0") != "").then(value)
                options.setdefault(field, []).append(value)
        return table.select(pl.coalesce(values).alias(field) for field, values in options.items())

    def key(self, record: Record) -> RecordKey:
        fields = self.fields(record)
        if "id" not in fields:
            raise InputError("the record has no id")
        return RecordKey(fields.get("tenant", ""), fields["id"])

    def possible_ids(self, id: str) -> list[str]:
        """The id as it is given, then with the leading zeros that an id column's numbers have."""
        widths = {self._widths.get(key, 0) for key in self._names["id"]} if id.isdecimal() else set()
        return list(dict.fromkeys(id.zfill(width) for width in (0, *sorted(widths))))

    def keys(self, table: pl.DataFrame) -> pl.DataFrame:
        """Each row's `tenant` and `id`. Without an id column, rows are numbered from 1."""
        found = self.table_fields(table, ("tenant", "id"))
        ids = found["id"] if "id" in found else pl.int_range(1, table.height + 1, eager=True).cast(pl.String)
        tenants = found["tenant"] if "tenant" in found else pl.repeat("", table.height, eager=True)
        keys = pl.DataFrame({"tenant": tenants, "id": ids})
        if ids.has_nulls():
            raise InputError(f"no id in {_rows(ids.is_null())}")
        if 0 < tenants.null_count() < table.height:
            raise InputError(f"no tenant in {_rows(tenants.is_null())}, though other rows have one")
        if ids.hash().n_unique() < table.height and (repeated := keys.filter(keys.is_duplicated())).height:
            names = repeated["id"].unique(maintain_order=True)
            raise InputError(f"repeated ids: {_some(names)}; each record needs an id of its own")
        return keys.fill_null("")


def rows_by_tenant(keys: pl.DataFrame) -> dict[str, slice | pl.Series]:
    """What to index a table with for each tenant's rows. A lone tenant's is a slice, which copies nothing."""
    tenants = keys["tenant"]
    if tenants.is_empty() or (tenants == tenants.first()).all():
        return dict.fromkeys(tenants.head(1), slice(None))
    groups = keys.select("tenant").with_row_index().partition_by("tenant", as_dict=True)
    return {str(tenant): own["index"] for (tenant,), own in sorted(groups.items())}


def _rows(marked: pl.Series) -> str:
    return f"data row {_some(marked.arg_true() + 1)}"


def _some(items: pl.Series) -> str:
    more = f" and {len(items) - _MOST_NAMED} more" if len(items) > _MOST_NAMED else ""
    return ", ".join(map(str, items.head(_MOST_NAMED))) + more
