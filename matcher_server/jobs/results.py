"""What a job gives back, and how its table is put together."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from matcher_server.tables.columns import free_names


@dataclass(frozen=True)
class JobResult:
    table: pl.DataFrame
    rejects: pl.DataFrame
    """The input rows that were set aside, unchanged: unmatched, unreadable or duplicate, by job."""
    counts: dict[str, int]
    """`rows` read, then how many had each outcome (these add up to `rows`), then the rows written."""


def beside(table: pl.DataFrame, new_columns: Iterable[pl.Series]) -> pl.DataFrame:
    """The table with more columns. Where names clash, the table's own column keeps its name."""
    columns = list(new_columns)
    names = free_names((column.name for column in columns), table.columns)
    return table.hstack([column.alias(name) for column, name in zip(columns, names, strict=True)])


def with_unmatched(matches: pl.DataFrame, rows: int) -> pl.DataFrame:
    """Matches in the order of their `row`, with an otherwise empty one for each row that has none."""
    every_row = pl.DataFrame({"row": pl.int_range(rows, dtype=pl.UInt32, eager=True)})
    return every_row.join(matches, on="row", how="left", maintain_order="left_right")
