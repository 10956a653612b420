"""Names built from syllables, and drawn as real ones occur: a few common and most rare."""

from collections.abc import Sequence

import numpy as np
import polars as pl

Random = np.random.Generator

ONSETS = "b br c ch d f g gr h j k kr l m n p r s sch st t v w z".split()  # noqa: SIM905
VOWELS = ["a", "e", "i", "o", "u", "a", "e", "ie", "au", "y"]
CODAS = ["", "", "", "", "n", "r", "l", "s", "tt", "ck", "m", "nd"]


def vocabulary(
    random: Random, size: int, endings: Sequence[str] = ("",), vowels: Sequence[str] = VOWELS
) -> pl.Series:
    """Up to `size` different words of two syllables and an ending."""
    sounds = [*(ONSETS, vowels, CODAS) * 2, endings]
    words = pl.select(pl.concat_str(pick(random, choices, size) for choices in sounds)).to_series()
    return words.unique(maintain_order=True).str.to_titlecase()


def pick(random: Random, choices: Sequence[str], count: int) -> pl.Series:
    """Every choice is as likely as any other."""
    return pl.Series(choices).gather(random.integers(len(choices), size=count))


def zipf_ranks(random: Random, size: int, count: int) -> np.ndarray:
    """The offset flattens the top, so that the commonest of 80,000 surnames has about 1%, as Smith does."""
    frequency = 1 / (np.arange(size) + 12)
    return random.choice(size, size=count, p=frequency / frequency.sum())


def zipf(random: Random, words: pl.Series, count: int) -> pl.Series:
    return words.gather(zipf_ranks(random, len(words), count))


def digits(random: Random, low: int, high: int, count: int) -> pl.Series:
    return pl.Series(random.integers(low, high, size=count)).cast(pl.String)


def chance(random: Random, share: float, count: int) -> pl.Series:
    return pl.Series(random.random(count) < share)
