"""Reads a date in any usual spelling."""

import re

from matcher_server.text.folding import to_ascii
from matcher_server.text.word_lists import WordLists

_TIME = re.compile(r"[t ]\s*\d{1,2}:\d\d.*", re.DOTALL)
_PARTS = re.compile(r"\d+|[a-z]{3,}")
_CENTURY_PIVOT = "30"  # two-digit years below it are of this century
_NO_DATE = frozenset({"0000-00-00", "0001-01-01", "1899-12-30", "1900-01-01", "9999-12-31", "9999-99-99"})


class Dates:
    def __init__(self, lists: WordLists) -> None:
        self._months = lists["months"].standard

    def date(self, text: str) -> str:
        """As YYYY-MM-DD, with 00 for a part not given. An impossible date stays: it may be a typo.

        04/09/1981 is read month first. The `date` routine forgives swapped days and months, so that a file
        written the other way round matches as well.
        """
        text = _TIME.sub("", to_ascii(text).lower())
        parts = _PARTS.findall(text)
        numbers = [part for part in parts if part.isdigit()]
        months = [self._months[part] for part in parts if part in self._months]
        if months:
            year, month, day = _with_named_month(numbers, months[0])
        else:
            year, month, day = _from_numbers(numbers, day_first="." in text)
        if not year.strip("0") and not month.strip("0"):
            return ""
        if len(year) == 2:
            year = ("20" if year < _CENTURY_PIVOT else "19") + year
        date = f"{year:0>4}-{month:0>2}-{day:0>2}"
        return "" if len(date) != 10 or date in _NO_DATE else date


def _with_named_month(numbers: list[str], month: str) -> tuple[str, str, str]:
    match numbers:
        case [year]:
            return year, month, ""
        case [year, day] if len(year) == 4:
            return year, month, day
        case [day, year]:
            return year, month, day
    return "", "", ""


def _from_numbers(numbers: list[str], day_first: bool) -> tuple[str, str, str]:
    match numbers:
        case [packed] if len(packed) == 8 and packed[4:6] in ("19", "20") and packed[:2] not in ("19", "20"):
            return _from_numbers([packed[:2], packed[2:4], packed[4:]], day_first=True)
        case [packed] if len(packed) in (4, 8):
            return packed[:4], packed[4:6], packed[6:]
        case [year, month] if len(year) == 4:
            return year, month, ""
        case [month, year] if len(year) == 4:
            return year, month, ""
        case [year, month, day] if len(year) == 4:
            return year, month, day
        case [first, second, year] if len(first) <= 2 and len(second) <= 2:
            swap = int(first) > 12 or (day_first and int(second) <= 12)
            return (year, second, first) if swap else (year, first, second)
    return "", "", ""
