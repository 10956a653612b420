"""Reads text as numbers, dates or IP addresses that can be put in order. What cannot be read is null."""

import socket
from collections.abc import Callable
from functools import cache

import polars as pl

from matcher_server.jobs.inputs import comparable
from matcher_server.rules.folder import read_word_lists
from matcher_server.values.dates import Dates
from matcher_server.values.moments import moments
from matcher_server.values.word_lists import WordLists

Reading = Callable[[pl.Series], pl.Series]

# Exact, where floats would take two long ids for the same.
EXACT_NUMBER = pl.Decimal(38, 16)
# IPv4 lies at ::ffff:0:0 within IPv6, so that one table can hold both.
IPV4_START = 0xFFFF << 32


def decimal_point(texts: pl.Series) -> pl.Series:
    return _numbers(texts, decimal=".", thousands=",")


def decimal_comma(texts: pl.Series) -> pl.Series:
    return _numbers(texts, decimal=",", thousands=".")


def day_first(texts: pl.Series) -> pl.Series:
    return _dates(texts, day_first=True)


def month_first(texts: pl.Series) -> pl.Series:
    return _dates(texts, day_first=False)


def addresses(texts: pl.Series) -> pl.Series:
    # A padded 010 is ten, never octal. Python's `ipaddress` refuses it.
    octets = texts.str.splitn(".", 4).struct.unnest().cast(pl.UInt8, strict=False).cast(pl.Int64)
    first, second, third, fourth = octets
    numbers = IPV4_START + ((first * 256 + second) * 256 + third) * 256 + fourth
    rest = unread(texts, numbers)
    if rest.is_empty():
        return numbers
    return numbers.cast(pl.UInt128).scatter(rest, pl.Series(map(_ipv6, texts[rest]), dtype=pl.UInt128))


def text(texts: pl.Series) -> pl.Series:
    return comparable(texts)


def _numbers(texts: pl.Series, decimal: str, thousands: str) -> pl.Series:
    whole = texts.cast(pl.Int64, strict=False)
    if whole.null_count() == texts.null_count():
        return whole
    # Most numbers are plain, and taking one apart costs ten times as much as reading it.
    is_plain = texts.str.contains(rf"^-?[0-9]+(?:[{decimal}][0-9]+)?$")
    plain = texts.set(~is_plain, None).str.replace(",", ".", literal=True).cast(EXACT_NUMBER, strict=False)
    rest = (~is_plain).arg_true()
    return plain.scatter(rest, _dressed_numbers(texts[rest], decimal, thousands))


def _dressed_numbers(texts: pl.Series, decimal: str, thousands: str) -> pl.Series:
    # SAP puts the minus last, and word processors make it a dash.
    texts = texts.str.replace("−", "-", literal=True).str.replace(r"^([^-]+)-$", "-$1")
    grouping = rf"[{thousands}'’\p{{Zs}}]"
    digits = rf"(?:\d*|[1-9]\d{{0,2}}(?:{grouping}\d{{3}})+)"
    well_formed = texts.str.contains(rf"^[+-]?{digits}(?:[{decimal}]\d*)?(?:[eE][+-]?\d+)?$")
    plain = texts.str.replace_all(grouping, "").str.replace(decimal, ".", literal=True)
    return plain.set(~(well_formed & texts.str.contains(r"\d")), None).cast(EXACT_NUMBER, strict=False)


def _dates(texts: pl.Series, day_first: bool) -> pl.Series:
    # A year of two digits could be in any century, and could be the day.
    whole = texts.str.contains(r"\d{4}") & texts.str.contains(r"^(?:\d|\pL+\W+\d\d?\W)")
    return moments(texts.set(~whole, None), _shipped_dates(), day_first)


@cache
def _shipped_dates() -> Dates:
    return Dates(WordLists(read_word_lists()))


def _ipv6(text: str) -> int | None:
    try:
        return int.from_bytes(socket.inet_pton(socket.AF_INET6, text))
    except (OSError, ValueError):
        return None


def unread(texts: pl.Series, values: pl.Series) -> pl.Series:
    return (values.is_null() & texts.is_not_null()).arg_true()
