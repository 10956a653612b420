"""Spells typed values as the text that a person would have typed."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, time
from itertools import chain
from typing import Any

import orjson
import polars as pl

from matcher_server.tables.columns import free_names


def as_text(table: pl.DataFrame) -> pl.DataFrame:
    named = map(pl.Series.alias, table, free_names(table.columns))
    return pl.DataFrame([_text_column(column) for column in named])


def from_records(records: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    names = dict.fromkeys(chain.from_iterable(records))
    headings = zip(names, free_names(map(str, names)), strict=True)
    return pl.DataFrame([_spelt(new, [record.get(old) for record in records]) for old, new in headings])


def from_rows(rows: Sequence[Sequence[str]], columns: list[str]) -> pl.DataFrame:
    table = pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")
    return table.select(pl.all().replace("", None))


def cell_text(cell: object) -> str:
    """A workbook's cell. Excel shows 15 digits of a fraction, and the rest are noise."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    # An error such as #N/A has its text in `value`.
    return _text(getattr(cell, "value", cell)) or ""


def from_pandas(frame: Any) -> pl.DataFrame:
    """Value by value, because a pandas column may mix types, and Polars' converter needs pyarrow."""
    names = free_names(map(str, frame.columns))
    cells = frame.astype(object).where(frame.notna(), None)
    return pl.DataFrame([_spelt(name, cells.iloc[:, place]) for place, name in enumerate(names)])


def _text_column(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Boolean, pl.Date, pl.Decimal, pl.Null):
        return column.cast(pl.String)
    if column.dtype.is_integer():
        return column.cast(pl.String)
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return _spelt(column.name, column.to_list())


def _spelt(name: str, values: Iterable[object]) -> pl.Series:
    texts = [value if value is None or type(value) is str else _text(value) for value in values]
    return pl.Series(name, texts, dtype=pl.String)


def _text(value: object) -> str | None:
    match value:
        case str() | None:
            return value
        case float():
            # An integer column with gaps arrives as floats and NaN.
            return None if value != value else str(value).removesuffix(".0")
        case datetime() if value.time() == time.min and value.tzinfo is None:
            return value.date().isoformat()
        case bytes():
            return value.decode(errors="backslashreplace")
        case bool() | list() | dict() | orjson.Fragment():
            return orjson.dumps(value, default=str).decode()
        case _:
            return str(value)
