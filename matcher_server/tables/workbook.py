"""Writes xlsx, in which text stays text and nothing is cut.

XlsxWriter makes the workbook, but takes a minute for ten million cells. So Polars spells the rows.
"""

import io
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl

from matcher_server.model.errors import InputError

MOST_ROWS = 1_048_575  # below the header
MOST_COLUMNS = 16_384
MOST_CHARACTERS = 32_767
# Excel shows and keeps 15 digits of a number.
LARGEST_EXACT = 10**15 - 1
ROWS_AT_ONCE = 20_000

_SHEET = "xl/worksheets/sheet1.xml"
# What XML cannot hold, or would change as it does a carriage return, has a code of Excel's own.
_CODED = [chr(code) for code in (*range(32), 0xFFFE, 0xFFFF) if chr(code) not in "\t\n"]
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {each: f"_x{ord(each):04X}_" for each in _CODED}


def write_workbook(chunks: Iterator[pl.DataFrame], path: Path) -> None:
    table = next(chunks)
    while table.height <= MOST_ROWS and (chunk := next(chunks, None)) is not None:
        table = table.vstack(chunk)
    _check_fits(table)
    outline, text_style = _outline(table)
    sheet = path.with_suffix(".sheet")
    # The lowest level packs several times as fast, into a slightly larger file.
    with outline, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as book:
        for name in outline.namelist():
            if name != _SHEET:
                book.writestr(name, outline.read(name))
        start, end = outline.read(_SHEET).split(b"</sheetData>")
        with sheet.open("wb") as file:
            file.write(start.partition(b"</row>")[0] + b"</row>")
            for first in range(0, table.height, ROWS_AT_ONCE):
                file.write(_rows(table.slice(first, ROWS_AT_ONCE), first + 2, text_style).encode())
            file.write(b"</sheetData>" + end)
        book.write(sheet, _SHEET)
    sheet.unlink()


def _outline(table: pl.DataFrame) -> tuple[ZipFile, int]:
    """A workbook of the table's size with only its header filled, and the number of the style for text."""
    import xlsxwriter

    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        # With the text format, a cell stays text even after someone edits it.
        text = book.add_format({"num_format": "@"})
        for place, name in enumerate(table.columns or [""]):
            sheet.write_string(0, place, name, bold)
        if table.height:
            sheet.write_blank(table.height, table.width - 1, None, text)
    return ZipFile(file), text.xf_index


def _rows(table: pl.DataFrame, first_number: int, text_style: int) -> str:
    from xlsxwriter.utility import xl_col_to_name

    number = (pl.row_index() + first_number).cast(pl.String)
    cells = (
        pl.lit(f'<c r="{xl_col_to_name(place)}') + number + _cell(pl.nth(place), kind, text_style)
        for place, kind in enumerate(table.dtypes)
    )
    row = pl.concat_str(pl.lit('<row r="'), number, pl.lit('">'), *cells, pl.lit("</row>"), ignore_nulls=True)
    return str(table.select(row.str.join()).item())


def _cell(value: pl.Expr, kind: pl.DataType, text_style: int) -> pl.Expr:
    """A cell's XML from the end of its address on, or null if it is empty."""
    if kind == pl.Boolean:
        return pl.format('" t="b"><v>{}</v></c>', value.cast(pl.UInt8))
    # Text that looks like such a code has its underscores coded.
    text = value.cast(pl.String)
    is_like_code = text.str.contains("_x[0-9a-fA-F]{4}")
    text = pl.when(is_like_code).then(text.str.replace_all("_", "_x005F_", literal=True)).otherwise(text)
    inline = f'" s="{text_style}" t="inlineStr"><is><t xml:space="preserve">{{}}</t></is></c>'
    as_text = pl.when(text != "").then(pl.format(inline, text.str.replace_many(_ESCAPES)))
    if not kind.is_numeric():
        return as_text
    is_exact = value.cast(pl.Float64).abs() <= LARGEST_EXACT
    return pl.when(is_exact).then(pl.format('"><v>{}</v></c>', value)).otherwise(as_text)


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
