"""Reads a whole column of dates, each with any time of day, as moments that can be put in order."""

import polars as pl

from matcher_server.model.errors import InputError
from matcher_server.runtime.arrays import Column
from matcher_server.values.dates import Dates

_CLOCK = (
    r"(?i)[t ]\s*(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))?\s*(?:(?<half>[ap])\.?m\.?)?"
    r"\s*(?:z|utc|(?<sign>[+-])(?<ahead_hours>\d\d):?(?<ahead_minutes>\d\d)?)?$"
)
_SAP_TIME_STAMP = r"^(\d{8})(\d\d)(\d\d)(\d\d)$"
_SAYS_SOMETHING = r"[1-8]|\pL{4}"  # unlike 00000000, 99999999 or n/a
_FILLER_YEARS = [1, 1753, 1899, 1900, 9999]  # databases' defaults for a missing date


def moments(texts: pl.Series, dates: Dates, day_first: bool) -> pl.Series:
    """In UTC; null where a text is no whole date. `day_first` settles 03/04/2020."""
    texts = texts.str.replace(_SAP_TIME_STAMP, "${1} ${2}:${3}:${4}")
    spellings = Column.of(texts.str.replace(_CLOCK, ""))
    # A time that is still there could not be read.
    days = ["" if ":" in text else dates.as_written(text, day_first) for text in spellings.values]
    midnights = pl.Series(days).str.to_datetime("%Y-%m-%d", time_unit="us", strict=False)
    return midnights.gather(spellings.codes) + _since_midnight(texts)


def is_day_first(texts: pl.Series, dates: Dates) -> bool:
    """The column itself must show it."""
    by_day, by_month = (moments(texts, dates, day_first) for day_first in (True, False))
    if by_day.null_count() == by_month.null_count() and not by_day.equals(by_month):
        raise InputError(f"column {texts.name!r}: cannot tell day from month; write its dates as YYYY-MM-DD")
    return by_day.null_count() <= by_month.null_count()


def checked_moments(texts: pl.Series, dates: Dates, day_first: bool) -> pl.Series:
    """`moments`, where a text that is no date is an error. Fillers are null."""
    best = moments(texts, dates, day_first)
    if (unread := best.is_null() & texts.str.contains(_SAYS_SOMETHING)).any():
        row = unread.arg_true()[0]
        raise InputError(f"column {texts.name!r}, data row {row + 1}: {texts[row]!r} is not a date")
    return best.set(best.dt.year().is_in(_FILLER_YEARS), None)


def _since_midnight(texts: pl.Series) -> pl.Series:
    hour, minute, second, ahead_hours, ahead_minutes = (
        pl.col(name).cast(pl.Float64, strict=False).fill_null(0)
        for name in ("hour", "minute", "second", "ahead_hours", "ahead_minutes")
    )
    of_day = (hour % 12 + 12 * (pl.col("half").str.to_lowercase() == "p")).fill_null(hour)
    ahead = (60 * ahead_hours + ahead_minutes) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    seconds = pl.when(hour < 24, minute < 60, second < 61).then(60 * (60 * of_day + minute - ahead) + second)
    clocks = texts.str.extract_groups(_CLOCK).struct.unnest()
    return clocks.select((seconds * 1e6).round().cast(pl.Duration("us"))).to_series()
