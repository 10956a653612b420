"""Reads the formats that know their own columns: JSON Lines, Parquet and workbooks."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import orjson
import polars as pl

from matcher_server.model.errors import InputError, unknown
from matcher_server.tables import header, trimming
from matcher_server.tables.options import ReadOptions
from matcher_server.tables.remarks import FileRemarks
from matcher_server.tables.values import as_text, cell_text, from_records, from_rows

PARQUET_CHUNK_ROWS = 50_000
# A sheet with no more than these few lines in one column is a cover, if a table follows.
COVER_ROWS = 3

_ONE_PER_LINE = "JSON Lines has one whole {...} on each line"
# Numbers keep their spelling: as floats, 1.10 would lose a zero and a long id its last digits.
_JSON = json.JSONDecoder(parse_int=orjson.Fragment, parse_float=orjson.Fragment, strict=False)
# The values that Polars spells as we do: text without surrogates, the three words, and short whole numbers.
_PLAIN_VALUE = (
    r'(?:"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-cA-CefEF][0-9a-fA-F]{3})*"'
    r"|null|true|false|0|-?[1-9][0-9]{0,14})"
)
# Beyond this, the expression for a line is too large to be quick.
MOST_QUICK_NAMES = 50


def read_json_lines(blocks: Iterator[bytes]) -> Iterator[pl.DataFrame]:
    """Chunks that each have only the columns that their own lines name."""
    first_line = 1
    for block in blocks:
        lines = block.splitlines()
        numbered = enumerate(lines, first_line)
        records = filter(None, (_json_object(line, number) for number, line in numbered if line.strip()))
        first = list(islice(records, 1))
        if first and _are_alike(block, names := list(first[0])):
            yield as_text(pl.read_ndjson(block, schema=dict.fromkeys(names, pl.String)))
        else:
            yield from_records([*first, *records])
        first_line += len(lines)


def _are_alike(block: bytes, names: list[str]) -> bool:
    """Whether every line has plain values under just these names. Polars reads such lines much faster."""
    if len(names) > MOST_QUICK_NAMES or not all(map(str.isprintable, names)):
        return False
    members = (f"{pl.escape_regex(json.dumps(name, ensure_ascii=False))}: ?{_PLAIN_VALUE}" for name in names)
    lines = rf"\A(?:\{{{', ?'.join(members)}\}}\r?\n)+\z"
    return bool(pl.Series([block]).cast(pl.String).str.contains(lines).item())


def _json_object(line: bytes, number: int) -> dict[str, Any]:
    try:
        record = _JSON.decode(line.decode())
    except json.JSONDecodeError as error:
        raise InputError(f"line {number}: {error.msg}; {_ONE_PER_LINE}") from None
    if not isinstance(record, dict):
        raise InputError(f"line {number}: not an object; {_ONE_PER_LINE}")
    return record


def read_parquet(file: IO[bytes]) -> Iterator[pl.DataFrame]:
    file.seek(0)
    try:
        scan = pl.scan_parquet(file)
        yield as_text(pl.DataFrame(schema=scan.collect_schema()))
        yield from map(as_text, scan.collect_batches(chunk_size=PARQUET_CHUNK_ROWS))
    except pl.exceptions.PolarsError as error:
        raise InputError(f"not a readable Parquet file ({error})") from None


def read_workbook(file: IO[bytes], options: ReadOptions, remarks: FileRemarks) -> Iterator[pl.DataFrame]:
    """The sheet that was asked for, or the first visible one that is not just a cover, as one chunk."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    file.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(file)
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        if options.sheet:
            names = [_sheet_called(options.sheet, book.sheet_names, names)]
        cells: list[list[Any]] = []
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            is_table = sheet.width > 1 or sheet.height > COVER_ROWS
            if is_table or not cells:
                cells = sheet.to_python(preserve_errors=True)
            if is_table:
                break
        remarks.pass_over("other sheet", len(names[1:]))
    except CalamineError as error:
        raise InputError(f"not a readable workbook ({error})") from None
    rows = [[cell if type(cell) is str else cell_text(cell) for cell in row] for row in cells]
    if options.header:
        index = header.find_header(rows[: header.SAMPLE_ROWS])
        remarks.pass_over("title line", sum(1 for row in rows[:index] if header.filled(row)))
        columns, rows = header.column_names(rows[index]), rows[index + 1 :]
    elif rows:
        columns = header.numbered_columns(len(rows[0]))
    else:
        raise InputError("the sheet is empty")
    # A table that starts further right has its footer there too.
    margin = next(place for place, name in enumerate(columns) if name.isprintable())
    last = [row if any(row[:margin]) else row[margin:] for row in rows[-header.SAMPLE_ROWS :]]
    del rows[len(rows) - len(last) + trimming.without_footer(last, len(columns) - margin, remarks) :]
    yield header.without_empty_rows(from_rows(rows, columns))


def _sheet_called(wanted: str, names: list[str], visible: list[str]) -> str:
    """A name comes before a number, since a sheet may be called 2024."""
    numbered = {str(number): name for number, name in enumerate(visible, 1)}
    if found := (numbered | {name.casefold(): name for name in names}).get(wanted.casefold()):
        return found
    raise InputError(unknown("sheet", wanted, names))
