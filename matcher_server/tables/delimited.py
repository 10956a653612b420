"""Reads CSV and TSV, block by block.

Polars is fast, but pads short rows and swallows stray quotes. So it gets only the rows that a regular
expression has shown to be well formed. Python's `csv` reads the others, and can name their lines.
"""

import io
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice, takewhile
from typing import Any

import numpy as np
import polars as pl

from matcher_server.model.errors import InputError
from matcher_server.tables import header, trimming
from matcher_server.tables.decoding import FOOTER_BYTES, with_last
from matcher_server.tables.header import Row
from matcher_server.tables.remarks import FileRemarks
from matcher_server.tables.values import from_rows

SEPARATORS = ",;\t|"
# The separator of a one-column file, whose commas belong to the values.
NO_SEPARATOR = "\x1f"
# Excel's hint at the separator, or a remark such as `# Exported: 2024-01-31`.
PREAMBLE = re.compile(r"sep=.\s*$|# [^,;\t|]*:")
SNIFFED_CHARACTERS = 20_000
# A value in quotes, which may go on beyond the lines at hand.
_QUOTED = re.compile(rf'(?<![^\r\n{SEPARATORS}])"(?:[^"]|"")*+(?:"(?![^\r\n{SEPARATORS}])|\Z)')
# Polars cannot compile the expression for a row of thousands of columns.
MOST_QUICK_COLUMNS = 500


def _own_csv_module() -> Any:
    """Python's limit on a value's length is a setting of the module, and the host's is not ours to change."""
    spec = find_spec("_csv")
    assert spec and spec.loader
    spec.loader.exec_module(module := module_from_spec(spec))
    module.field_size_limit(1 << 24)  # a longer value can only be a quote that was never closed
    return module


csv = _own_csv_module()


@dataclass(frozen=True)
class TextLayout:
    separator: str
    columns: list[str]
    header_lines: int
    """The lines down to the end of the header, with any title."""
    padded: bool
    """Whether a space follows every separator, as in `id, name`."""


def first_lines(block: bytes) -> list[str]:
    return list(islice(io.TextIOWrapper(io.BytesIO(block), "utf-8", newline=""), header.SAMPLE_ROWS))


def read_delimited(blocks: Iterator[bytes], has_header: bool, remarks: FileRemarks) -> Iterator[pl.DataFrame]:
    """The table in chunks, of which there is at least one."""
    first = next(blocks, b"")
    sample = first_lines(first)
    layout = _layout(sample, remarks) if has_header else _bare_layout(sample)
    yield pl.DataFrame(schema=dict.fromkeys(layout.columns, pl.String))
    body_start = len("".join(sample[: layout.header_lines]).encode())
    body = with_last(chain([first[body_start:]], blocks))
    pieces = _pieces(
        (_without_footer(each, layout, remarks) if last else each for each, last in body), layout
    )
    # Checking a block takes as long as reading one, so the next is checked meanwhile.
    with ThreadPoolExecutor(1) as checker:
        upcoming = checker.submit(next, pieces, None)
        while (piece := upcoming.result()) is not None:
            upcoming = checker.submit(next, pieces, None)
            well_formed, others = piece
            yield header.without_empty_rows(_read_quickly(well_formed, layout)).vstack(others)


def _pieces(blocks: Iterator[bytes], layout: TextLayout) -> Iterator[tuple[bytes, pl.DataFrame]]:
    """For each block, its well-formed start as it is, and the rows after that as a table."""
    line, unfinished = layout.header_lines + 1, b""
    for block in blocks:
        block = unfinished + block
        end = _well_formed_length(block, layout)
        line += int(np.count_nonzero(np.frombuffer(block, np.uint8, end) == ord("\n")))
        lines = block[end:].splitlines(keepends=True)
        others, lines_read = _read_carefully(lines, line, layout)
        yield block[:end], others
        line, unfinished = line + lines_read, b"".join(lines[lines_read:])
    if unfinished:
        raise InputError(f"line {line}: a quote is opened and never closed")


def _without_footer(block: bytes, layout: TextLayout, remarks: FileRemarks) -> bytes:
    lines = block[-FOOTER_BYTES:].splitlines(keepends=True)[len(block) > FOOTER_BYTES :][
        -header.SAMPLE_ROWS :
    ]
    rows: list[Row] = []
    for line in lines:
        # A line that opens or closes a value of several lines belongs to a record.
        is_whole = line.count(b'"') % 2 == 0
        cells: Row = next(csv.reader([line.decode()], delimiter=layout.separator), [])
        rows.append(cells if is_whole else ["0"] * len(layout.columns))
    kept = trimming.without_footer(rows, len(layout.columns), remarks)
    return block[: len(block) - sum(map(len, lines[kept:]))]


def _bare_layout(sample: list[str]) -> TextLayout:
    """For a file without a header, whose first row gives the width."""
    hints = sum(1 for _ in takewhile(PREAMBLE.match, sample))
    lines = [line for line in sample[hints:] if line.strip()]
    if not lines:
        raise InputError("the file is empty")
    separator = _separator(lines)
    first, *others = _sample_rows(lines, separator)[0]
    if len(first) == 1 or (header.is_prose(first) and any(len(row) == 1 for row in others)):
        return TextLayout(NO_SEPARATOR, header.numbered_columns(1), hints, padded=False)
    return TextLayout(separator, header.numbered_columns(len(first)), hints, header.is_prose(first))


def _layout(sample: list[str], remarks: FileRemarks) -> TextLayout:
    preamble = sum(1 for _ in takewhile(PREAMBLE.match, sample))
    lines = ["\n"] * preamble + sample[preamble:]
    separator = _separator([line for line in lines if line.strip()])
    rows, last_lines = _sample_rows(lines, separator)
    if _is_one_column(rows):
        separator = NO_SEPARATOR
        rows, last_lines = _sample_rows(lines, separator)
    index = header.find_header(rows)
    remarks.pass_over("title line", sum(1 for row in rows[:index] if header.filled(row)))
    headings, body = list(rows[index]), _body(rows, index)
    # Some programs end every row but the header with a separator.
    if body and all(row[len(headings) :] == [""] for row in body):
        headings.append("")
    padded = len(headings) > 1 and header.is_prose(headings)
    return TextLayout(separator, header.column_names(headings), last_lines[index], padded)


def _separator(lines: list[str]) -> str:
    # The lines of a long note would otherwise outvote the rows.
    rows = re.findall(r"[^\r\n]+", _QUOTED.sub("", "".join(lines)))
    present = [mark for mark in SEPARATORS if any(mark in row for row in rows)]
    usual = [mark for mark in present if sum(mark in row for row in rows) * 2 > len(rows)]
    # The sniffer favours whatever cuts the most cells, such as the bars in a list of synonyms. So it
    # chooses among the marks that every line has, if there are any.
    choices = [mark for mark in usual if all(mark in row for row in rows)] or usual or present
    if len(choices) > 1:
        import clevercsv

        dialect = clevercsv.Sniffer().sniff("".join(lines)[:SNIFFED_CHARACTERS], delimiters=choices)
        if dialect and dialect.delimiter:
            return dialect.delimiter
    return choices[0] if choices else NO_SEPARATOR


def _sample_rows(lines: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """The rows, and the number of the line on which each ends."""
    reader = csv.reader(lines, delimiter=separator)
    numbered = [(row, reader.line_num) for row in reader]
    return [row for row, _ in numbered], [line for _, line in numbered]


def _body(rows: list[Row], header_index: int) -> list[Row]:
    """The records among the sample's rows."""
    below = rows[header_index + 1 :]
    end = trimming.without_footer(below, len(rows[header_index]), FileRemarks())
    return [row for row in below[:end] if header.filled(row)]


def _is_one_column(rows: list[Row]) -> bool:
    """Tells a list of names with commas in them from a table under a title. Both open with a single cell."""
    used = [row for row in rows if header.filled(row)]
    if not used or len(used[0]) > 1:
        return False
    index = header.find_header(rows)
    body = _body(rows, index)
    single = sum(len(row) == 1 for row in body)
    if not body or single * 5 > len(body) or not header.could_be_header(rows[index]):
        return True
    return header.is_prose(rows[index]) and all(map(header.filled, rows[:index]))


def _well_formed_length(block: bytes, layout: TextLayout) -> int:
    """How many bytes at the start of the block are empty lines, or whole rows of the right width."""
    if layout.padded or len(layout.columns) > MOST_QUICK_COLUMNS:
        return 0
    separator = f"\\x{ord(layout.separator):02x}"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{separator}\r\n]*)'
    rows = rf"\A(?:(?:{cell}(?:{separator}{cell}){{{len(layout.columns) - 1}}})?\r?\n)*"
    rest = pl.Series([block]).cast(pl.String).str.replace(rows, "")
    return len(block) - int(rest.str.len_bytes().item())


def _read_quickly(block: bytes, layout: TextLayout) -> pl.DataFrame:
    schema = dict.fromkeys(layout.columns, pl.String)
    # Polars takes the width from the first line, which must therefore not be empty.
    rows = block.lstrip(b"\r\n")
    return pl.read_csv(
        rows,
        has_header=False,
        separator=layout.separator,
        schema=schema,
        null_values="",
        raise_if_empty=False,
    )


def _read_carefully(lines: list[bytes], first_line: int, layout: TextLayout) -> tuple[pl.DataFrame, int]:
    """The whole rows among the lines, and how many lines they take. The rest goes on in the next block."""
    reader = csv.reader(
        map(bytes.decode, lines), delimiter=layout.separator, skipinitialspace=layout.padded, strict=True
    )
    rows, lines_read = [], 0
    try:
        for row in reader:
            if any(map(str.strip, row)):
                rows.append(_fitted(row, layout, first_line + lines_read))
            lines_read = reader.line_num
    except csv.Error as error:
        if "unexpected end of data" not in str(error):
            raise InputError(
                f"line {first_line + lines_read}: a quote is not closed where its value ends; "
                'inside a quoted value, write a quote twice ("")'
            ) from None
    return from_rows(rows, layout.columns), lines_read


def _fitted(row: list[str], layout: TextLayout, line: int) -> list[str]:
    """The row at the header's width. Only columns without a heading may be left off its end."""
    width = len(layout.columns)
    if len(row) == width:
        return row
    if len(row) < width and all(name.startswith(header.UNNAMED) for name in layout.columns[len(row) :]):
        return row + [""] * (width - len(row))
    advice = f"; put a value that contains {layout.separator!r} in quotes" if len(row) > width else ""
    raise InputError(f"line {line}: the header has {width} columns but this row has {len(row)}{advice}")
