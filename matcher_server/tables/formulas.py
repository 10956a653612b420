"""Keeps a spreadsheet from running the cells of a text file as formulas."""

from pathlib import Path

import polars as pl

# A spreadsheet that expects another separator starts a cell after a semicolon, a tab or a line break too.
_CELL_START = r"(^|[;\t\r\n])"
_FORMULA = r"(\s*[=+\-@＝＋－＠]|[\t\r])"
_TYPED_FORMATS = (".xlsx", ".parquet", ".jsonl", ".ndjson")


def inert(table: pl.DataFrame, path: Path) -> pl.DataFrame:
    """For a file that people open. If its format cannot say that a cell is text, an apostrophe does."""
    if path.suffix.lower() in _TYPED_FORMATS:
        return table
    return table.with_columns(pl.col(pl.String).str.replace_all(_CELL_START + _FORMULA, "${1}'${2}"))


def as_typed(texts: pl.Series) -> pl.Series:
    """Without the apostrophes of `inert`."""
    return texts.str.replace_all(f"{_CELL_START}'{_FORMULA}", "${1}${2}")
