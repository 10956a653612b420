"""What a clerk types: two or three words of a stored partner, as they are, with a slip, or cut short."""

import random
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from benchmarks.datasets import Record

FIELDS = ["company", "first_name", "last_name", "street", "postcode", "city"]
SHAPES = [
    ("last_name", "city"),
    ("first_name", "last_name"),
    ("first_name", "last_name", "city"),
    ("last_name", "street"),
    ("last_name", "postcode"),
    ("company",),
    ("company", "city"),
    ("street", "city"),
]
MANNERS = ["As stored", "A slip", "Cut short"]
EACH = 100
"""Queries per shape and manner."""
_KINDS_OF_STREET = {"street", "st", "avenue", "ave", "road", "rd", "drive", "dr", "lane", "ln"}
_SHORTEST_MISTYPED, _SHORTEST_BEGINNING = 5, 3  # letters


class Typed(NamedTuple):
    manner: str
    fields: Record
    meant: Record

    @property
    def text(self) -> str:
        return " ".join(self.fields.values())

    def is_answered_by(self, record: Record) -> bool:
        """Namesakes cannot be told apart by so few words, so any of them will do."""
        return all(remembered(field, record[field] or "") == value for field, value in self.meant.items())


def remembered(field: str, value: str) -> str:
    """A clerk recalls a company's first two words, and a street without its kind."""
    words = value.lower().split()
    if field == "street" and len(words) > 1 and words[-1] in _KINDS_OF_STREET:
        del words[-1]
    return " ".join(words[:2] if field == "company" else words)


def typed_queries(records: pl.DataFrame, seed: int) -> Iterator[Typed]:
    chance = random.Random(seed)
    for shape in (shape for shape in SHAPES if set(shape) <= set(records.columns)):
        able = records.select(shape).filter(pl.all_horizontal(pl.all().str.strip_chars().str.len_chars() > 1))
        for manner in MANNERS * EACH * bool(len(able)):
            row = able.row(chance.randrange(len(able)), named=True)
            meant = {field: remembered(field, value) for field, value in row.items()}
            fields = dict(meant)
            if manner == "A slip":
                field = chance.choice([field for field in shape if field != "postcode"])
                fields[field] = _mistyped(fields[field], chance)
            elif manner == "Cut short":
                before, space, last = fields[shape[-1]].rpartition(" ")
                fields[shape[-1]] = before + space + last[: max(_SHORTEST_BEGINNING, len(last) * 2 // 3)]
            yield Typed(manner, fields, meant)


def _mistyped(text: str, chance: random.Random) -> str:
    """With a letter dropped, changed, added, or swapped with the next."""
    places = [at for at in range(len(text) - 1) if text[at].isalpha() and text[at + 1].isalpha()]
    if len(text) < _SHORTEST_MISTYPED or not places:
        return text
    at, stray = chance.choice(places), chance.choice("abcdefghiklmnoprstu")
    this, following = text[at], text[at + 1]
    wrong = chance.choice([following, stray + following, this + stray + following, following + this])
    return text[:at] + wrong + text[at + 2 :]
