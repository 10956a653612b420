"""Writes xlsx, in which text stays text and nothing is cut."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from matcher_server.model.errors import InputError

MOST_ROWS = 1_048_575  # below the header
MOST_COLUMNS = 16_384
MOST_CHARACTERS = 32_767
# Excel shows and keeps 15 digits of a number.
LARGEST_EXACT = 10**15 - 1


def write_workbook(chunks: Iterator[pl.DataFrame], path: Path) -> None:
    import xlsxwriter

    table = next(chunks)
    while table.height <= MOST_ROWS and (chunk := next(chunks, None)) is not None:
        table = table.vstack(chunk)
    _check_fits(table)
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        # With the text format, a cell stays text even after someone edits it.
        text = book.add_format({"num_format": "@"})
        for place, name in enumerate(table.columns):
            sheet.write_string(0, place, name, bold)
        for number, row in enumerate(table.iter_rows(), 1):
            for place, value in enumerate(row):
                _write_cell(sheet, number, place, value, text)


def _write_cell(sheet: Any, row: int, column: int, value: object, text_format: object) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, int | float) and abs(value) <= LARGEST_EXACT:
        sheet.write_number(row, column, value)
    elif value not in (None, ""):
        sheet.write_string(row, column, str(value), text_format)


def _check_fits(table: pl.DataFrame) -> None:
    advice = "write .csv or .parquet instead"
    if table.height > MOST_ROWS or table.width > MOST_COLUMNS:
        raise InputError(f"a sheet holds {MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns at most; {advice}")
    for column in table.select(pl.col(pl.String)):
        too_long = (column.str.len_chars() > MOST_CHARACTERS).arg_true()
        if too_long.len():
            raise InputError(
                f"row {too_long[0] + 1} of {column.name!r} is longer than the {MOST_CHARACTERS:,} "
                f"characters that a cell holds; {advice}"
            )
