"""What counts as a value in a column of text."""

from typing import TypeVar

import polars as pl

Texts = TypeVar("Texts", pl.Series, pl.Expr)


def trimmed(texts: Texts) -> Texts:
    """The texts without the spaces around them. A blank one is null."""
    return texts.str.strip_chars().replace("", None)


def filled(column: pl.Series) -> pl.Series:
    """The trimmed texts that are not blank."""
    return trimmed(column).drop_nulls()


def has_values(column: pl.Series) -> bool:
    return bool(column.str.len_bytes().max())


def is_constant(column: pl.Series) -> bool:
    """Whether there are several rows, and all have the same value."""
    return len(column) > 1 and bool(column[0]) and column.eq_missing(column[0]).all()
