"""Finds the columns that only repeat others, as a sort term or a match code does the name."""

from collections.abc import Collection, Sequence

import polars as pl
from anyascii import anyascii

from matcher_server.columns.readings import IGNORE, OTHER_KINDS, Reading
from matcher_server.columns.sampling import sample_rows

_SAMPLE = 300
_LEAST_SHARE = 0.7  # of the filled rows; the rest were renamed since, or spelt otherwise
_LEAST_LETTERS = 4  # a shorter text is found in others by chance


def without_echoes(
    readings: Sequence[Reading], table: pl.DataFrame, stated: Collection[Reading]
) -> list[Reading]:
    """Ignores each column of no known kind whose words all stand in the row's known columns."""
    known = [each.column for each in readings if each.is_matched and each.kind not in OTHER_KINDS]
    doubted = [each for each in readings if each.kind in ("text", "code") and each not in stated]
    if not known or not doubted:
        return list(readings)
    sample = sample_rows(table, _SAMPLE)
    said = _words(sample.select(pl.concat_str(known, ignore_nulls=True)).to_series()).list.join("")
    echoes = {each for each in doubted if _repeats(_words(sample[each.column]), said)}
    return [
        Reading(each.column, "", IGNORE, "it only repeats other columns") if each in echoes else each
        for each in readings
    ]


def _words(texts: pl.Series) -> pl.Series:
    plain = pl.Series([anyascii(text or "") for text in texts], dtype=pl.String)
    return plain.str.to_lowercase().str.extract_all("[a-z0-9]+")


def _repeats(values: pl.Series, said: pl.Series) -> bool:
    found = [
        sum(map(len, words)) >= _LEAST_LETTERS and all(word in text for word in words)
        for words, text in zip(values.to_list(), said, strict=True)
        if words
    ]
    return sum(found) > _LEAST_SHARE * len(found)
