"""Seeded, invented lists of company names."""

import random

import polars as pl

from tests.invented import TRADES, word


def firms(count, seed):
    dice = random.Random(seed)
    return [f"{word(dice)} {word(dice)} {dice.choice(TRADES)}" for _ in range(count)]


def company_list(names, **columns):
    return pl.DataFrame({"id": list(map(str, range(len(names)))), "company": names, **columns})


def reworded(names):
    dice = random.Random(1)
    return [dice.choice([name.rsplit(" ", 1)[0], f"{name} and Partners Worldwide"]) for name in names]
