"""What a job is given: tables, column names, and values in the form in which they are compared."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from matcher_server.model.errors import InputError
from matcher_server.tables import TableLike, as_table, find_column
from matcher_server.tables.reading import input_name


@dataclass(frozen=True)
class JobInput:
    """An input table, with the name by which errors call it."""

    name: str
    table: pl.DataFrame

    def column(self, name: str) -> pl.Series:
        try:
            return self.table[find_column(self.table.columns, name)]
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None


def source(data: TableLike, role: str) -> JobInput:
    return JobInput(input_name(data) if isinstance(data, str | Path) else f"the {role} table", as_table(data))


def comparable(values: pl.Series, *, case_sensitive: bool = False) -> pl.Series:
    """Trimmed, in lower case, with one form of each character (such as a space), and null where blank."""
    values = values.str.strip_chars().str.normalize("NFKC").replace("", None)
    return values if case_sensitive else values.str.to_lowercase()


def listed(names: str | Iterable[str]) -> list[str]:
    """A single name would otherwise be taken letter by letter."""
    return [names] if isinstance(names, str) else list(names)
