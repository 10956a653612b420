"""Puts a column of dates in order of time, however they are spelt."""

from collections.abc import Callable

import polars as pl

from matcher_server.model.errors import InputError
from matcher_server.runtime.arrays import Column

_DAY_AND_MONTH = r"^(\d\d?)[/-](\d\d?)[/-](\d{2,4})\b"
_SAYS_SOMETHING = r"[1-8]|\pL{4}"  # unlike 00000000, 99999999 or n/a
_DATABASE_DEFAULT = r"0001|1753|1899|1900|9999"


def moments(texts: pl.Series, read_date: Callable[[str], str]) -> pl.Series:
    """Each date, with any time of day, as text that sorts; null where there is none."""
    spellings = Column.of(_days_marked(texts))
    dates = pl.Series(list(map(read_date, spellings.values))).gather(spellings.codes)
    unread = (dates == "") & texts.str.contains(_SAYS_SOMETHING) & ~texts.str.contains(_DATABASE_DEFAULT)
    if unread.any():
        row = unread.arg_true()[0]
        raise InputError(f"column {texts.name!r}, data row {row + 1}: {texts[row]!r} is not a date")
    return dates.replace("", None) + _times_of_day(texts)


def _days_marked(texts: pl.Series) -> pl.Series:
    """The whole column says whether 03/04/2020 starts with the day. If so it gets dots, which say that."""
    first, second = (texts.str.extract(_DAY_AND_MONTH, group).cast(pl.Int32) for group in (1, 2))
    first_is_day, second_is_day = (first > 12).any(), (second > 12).any()
    if first.count() and first_is_day == second_is_day:
        raise InputError(f"column {texts.name!r}: cannot tell day from month; write its dates as YYYY-MM-DD")
    return texts.str.replace(_DAY_AND_MONTH, "${1}.${2}.${3}") if first_is_day else texts


def _times_of_day(texts: pl.Series) -> pl.Series:
    """On the 24-hour clock."""
    texts = texts.str.replace(r"^\d{8}(\d\d)(\d\d)(\d\d)$", "${1}:${2}:${3}")  # SAP's time stamps
    hours = texts.str.extract(r"(\d\d?):\d\d").cast(pl.Int32).fill_null(0)
    is_afternoon = texts.str.to_lowercase().str.extract(r"\d\s*([ap])\.?m\b") == "p"
    hours = (hours % 12 + 12 * is_afternoon.cast(pl.Int32)).fill_null(hours)
    return hours.cast(pl.String).str.zfill(2) + texts.str.extract(r"\d(:\d\d[:.\d]*)").fill_null("")
