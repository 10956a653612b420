"""One field of a table as it was typed, reduced to the values that its cleaners have to see."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import polars as pl

from matcher_server.runtime.arrays import Column, Ints
from matcher_server.values.functions import Shortcut


class TypedValues(NamedTuple):
    """Row `n` has the text and the country at `codes[n]`. The codes past the texts stand for `finished`."""

    texts: list[str]
    countries: list[str]
    """Empty if they do not matter."""
    codes: Ints
    finished: pl.Series
    """The cleaned values of the rows that took a shortcut."""

    def column(self, results: pl.Series) -> Column:
        """The rows' cleaned values, from a cleaner's result for each of the texts."""
        cleaned = Column.of(pl.concat([results, self.finished]))
        if cleaned.is_blank:
            return Column.blank(len(self.codes))
        return Column(cleaned.values, cleaned.codes.take(self.codes))


def typed_values(texts: pl.Series, country: Column | None = None) -> TypedValues:
    column, nothing = Column.of(texts), pl.Series(dtype=pl.String)
    values, codes = column.values, column.codes
    if country is None or country.is_blank:
        return TypedValues(values, [], codes, nothing)
    # Each value goes with one of its rows' countries. Only where it is in others too does it need more codes.
    countries = np.zeros(len(values), np.int32)
    countries[codes] = country.codes
    abroad = np.flatnonzero((countries[codes] != country.codes) & (codes > 0))
    pairs, places = np.unique(
        codes[abroad].astype(np.int64) << 32 | country.codes[abroad], return_inverse=True
    )
    codes[abroad] = len(values) + places
    values += [values[code] for code in (pairs >> 32).tolist()]
    of_values = Column(country.values, np.r_[countries, pairs & 0xFFFFFFFF]).texts()
    return TypedValues(values, of_values, codes, nothing)


def with_shortcut(texts: pl.Series, shortcut: Shortcut, placeholders: Collection[str]) -> TypedValues:
    """The plain values are cleaned here, all at once, and only the others are left for the cleaner."""
    texts = texts.rechunk()
    results = lowered = texts.str.to_lowercase()
    if shortcut.signs:
        results = results.str.replace_many(list(shortcut.signs), [""])
    if shortcut.padding:
        results = results.str.strip_chars_start(shortcut.padding)
    is_doubtful = results.str.contains(shortcut.doubtful) | lowered.is_in(list(placeholders))
    is_plain = texts.str.contains(shortcut.plain) & ~is_doubtful
    rows, others = is_plain.arg_true().to_numpy(), (~is_plain).arg_true().to_numpy()
    left, codes = Column.of(texts.gather(others)), np.zeros(len(texts), np.int32)
    codes[others], codes[rows] = left.codes, len(left.values) + np.arange(len(rows))
    return TypedValues(left.values, [], codes, results.gather(rows))
