"""Whether a column's dates have the day or the month first. One 23/04/1981 settles its 04/09/1981."""

import re

import polars as pl

_DATE = re.compile(r"^([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4})")
_MONTHS, _DAYS = 12, 31
_MOST_SLIPS = 0.05  # of the dates that show an order; with more, the column mixes both


def date_order(column: pl.Series) -> str:
    """Either "day" or "month", or "" if the dates do not agree on one."""
    parts = column.str.extract_groups(_DATE.pattern).struct.unnest().cast(pl.Int32)
    first, second = parts.to_series(0), parts.to_series(1)
    day_first, month_first = (
        int((day.is_between(_MONTHS + 1, _DAYS) & month.is_between(1, _MONTHS)).sum())
        for day, month in ((first, second), (second, first))
    )
    if min(day_first, month_first) >= _MOST_SLIPS * (day_first + month_first):
        return ""
    return "day" if day_first > month_first else "month"


def with_day_first(text: str, order: str) -> str:
    """With full stops too, which the `date` cleaner reads day first in any country."""
    return _DATE.sub(r"\1.\2.\3" if order == "day" else r"\2.\1.\3", text)


def all_with_day_first(texts: pl.Expr, order: str) -> pl.Expr:
    return texts.str.replace(_DATE.pattern, "${1}.${2}.${3}" if order == "day" else "${2}.${1}.${3}")
