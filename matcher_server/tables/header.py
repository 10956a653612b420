"""Finds the header among the first rows of a CSV file or a sheet, and names the columns after it."""

from collections.abc import Sequence
from statistics import mode

import polars as pl

from matcher_server.model.errors import InputError
from matcher_server.tables.columns import free_names

Row = Sequence[str]

MOST_TITLE_ROWS = 20
SAMPLE_ROWS = 60
# Marks a column that has no heading, until we know whether it holds anything.
UNNAMED = "\0"


def find_header(rows: Sequence[Row]) -> int:
    """The index of the first row that is neither empty nor part of a title."""
    used = [index for index, row in enumerate(rows) if filled(row)]
    if not used:
        raise InputError("the file is empty; a table needs at least a header")
    past_titles = (index for index in used[:MOST_TITLE_ROWS] if not _is_title(rows[index], rows[index + 1 :]))
    index = next(past_titles, used[0])
    # Data straight under a "title" shows that it was a header with some headings missing.
    if index - 1 in used and (is_prose(rows[index]) or not could_be_header(rows[index][:1])):
        return used[0]
    return index


def numbered_columns(width: int) -> list[str]:
    return [f"column_{place}" for place in range(1, width + 1)]


def column_names(header: Row) -> list[str]:
    return free_names(cell.strip() or f"{UNNAMED}column_{place}" for place, cell in enumerate(header, 1))


def without_empty_rows(table: pl.DataFrame) -> pl.DataFrame:
    maybe_empty = pl.repeat(True, table.height, eager=True)
    for column in table:
        maybe_empty &= column.str.strip_chars().fill_null("") == ""
        if not maybe_empty.any():
            return table
    return table.filter(~maybe_empty)


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def could_be_header(row: Row) -> bool:
    """Headings are words, and differ from each other."""
    headings = [cell for cell in row if cell.strip()]
    return len(set(headings)) == len(headings) and all(any(map(str.isalpha, cell)) for cell in headings)


def is_prose(row: Row) -> bool:
    """Whether the row reads as one phrase that was cut at its commas, as `Acme, Inc.` is."""
    return all(cell.startswith(" ") for cell in row[1:])


def _heads_groups(row: Row, below: Sequence[Row]) -> bool:
    """Whether it has a few headings that each span several columns of a whole header, as merged cells do."""
    under, *records = below
    if not records or filled(under) < len(row) or filled(row) * 2 > len(row):
        return False
    # A record under a header with gaps would resemble the other records.
    return (
        could_be_header(under)
        and not any(cell in other for other in records for cell in under)
        and not all(map(could_be_header, records))
    )


def _is_title(row: Row, below: Sequence[Row]) -> bool:
    used = [other for other in below if filled(other)]
    if not used:
        return False
    widest = max(map(filled, used))
    if len(row) != mode(map(len, reversed(used))) and len(row) > 1 and is_prose(row):
        return True
    if filled(row) >= widest:
        return False
    if filled(row) == 1:
        # `,name` is how pandas heads its index and one column.
        return bool(row[0].strip()) or widest > 2
    if row[0].startswith("#") or row[0].rstrip().endswith(":"):
        return True
    if _heads_groups(row, used):
        return True
    set_apart = not filled(below[0]) and could_be_header(used[0])
    return (set_apart or not could_be_header(row)) and filled(row) * 2 <= widest + 1
