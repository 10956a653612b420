"""What a job gives back, and the steps that the jobs share on the way there."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from matcher_server.model.errors import InputError
from matcher_server.tables import TableLike, as_table, find_column
from matcher_server.tables.columns import free_names
from matcher_server.tables.reading import input_name


@dataclass(frozen=True)
class JobResult:
    table: pl.DataFrame
    rejects: pl.DataFrame
    """The input rows that were set aside, unchanged: unmatched, unreadable or duplicate, by job."""
    counts: dict[str, int]
    """`rows` read, then how many had each outcome (these add up to `rows`), then the rows written."""


@dataclass(frozen=True)
class Source:
    """An input table, with the name by which errors call it."""

    name: str
    table: pl.DataFrame

    def column(self, name: str) -> pl.Series:
        try:
            return self.table[find_column(self.table.columns, name)]
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None


def source(data: TableLike, role: str) -> Source:
    return Source(input_name(data) if isinstance(data, str | Path) else f"the {role} table", as_table(data))


def beside(table: pl.DataFrame, new_columns: Iterable[pl.Series]) -> pl.DataFrame:
    """The table with more columns. Where names clash, the table's own column keeps its name."""
    columns = list(new_columns)
    names = free_names((column.name for column in columns), table.columns)
    return table.hstack([column.alias(name) for column, name in zip(columns, names, strict=True)])


def with_unmatched(matches: pl.DataFrame, rows: int) -> pl.DataFrame:
    """Matches in the order of their `row`, with an otherwise empty one for each row that has none."""
    every_row = pl.DataFrame({"row": pl.int_range(rows, dtype=pl.UInt32, eager=True)})
    return every_row.join(matches, on="row", how="left", maintain_order="left_right")


def comparable(values: pl.Series, *, case_sensitive: bool = False) -> pl.Series:
    """Trimmed, in lower case, with one form of each character (such as a space), and null where blank."""
    values = values.str.strip_chars().str.normalize("NFKC").replace("", None)
    return values if case_sensitive else values.str.to_lowercase()


def listed(names: str | Iterable[str]) -> list[str]:
    """A single name would otherwise be taken letter by letter."""
    return [names] if isinstance(names, str) else list(names)
