import random

import polars as pl
import pytest
from rapidfuzz.distance import OSA, Levenshtein

from matcher_server.jobs import edits


def near_texts(seed, length):
    """Texts around a few stems, so that many pairs lie just inside and just outside any limit."""
    chance = random.Random(seed)
    stems = ["".join(random.Random(stem).choices("abcdeé王😀", k=length)) for stem in range(6)]
    texts = set()
    for _ in range(90):
        letters = list(chance.choice(stems))
        for _ in range(chance.randrange(4)):
            place = chance.randrange(len(letters) + 1)
            pair = letters[place : place + 2]
            letters[place : place + 2] = chance.choice([pair[::-1], pair[1:], ["x", *pair], ["y", *pair[1:]]])
        texts.add("".join(letters) or "a")
    return sorted(texts)


@pytest.mark.parametrize("distance", [Levenshtein.distance, OSA.distance])
@pytest.mark.parametrize("limit", range(6))
@pytest.mark.parametrize("length", [2, 9, 12, 23, 64])
def test_the_index_finds_exactly_the_pairs_that_comparing_all_does(monkeypatch, distance, limit, length):
    # Several parts on both sides, and never too many candidates for the index.
    monkeypatch.setattr(edits, "PROBED_REMNANTS", 4000)
    monkeypatch.setattr(edits, "CANDIDATE_COST", 1e-6)
    left, right = near_texts(1, length), near_texts(2, length)
    found = pl.concat(edits.pairs_within(pl.Series(left), pl.Series(right), limit, distance))
    every_pair = [(i, j, distance(a, b)) for i, a in enumerate(left) for j, b in enumerate(right)]
    assert sorted(found.rows()) == [pair for pair in every_pair if pair[2] <= limit]


def test_texts_with_one_long_beginning_are_still_told_apart(monkeypatch):
    monkeypatch.setattr(edits, "INDEXED_REMNANTS", 5000)
    texts = [f"https://example.com/customers/{number * 37:04}" for number in range(60)]
    found = pl.concat(edits.pairs_within(pl.Series(texts), pl.Series(texts), 2, Levenshtein.distance))
    expected = [
        (i, j) for i, a in enumerate(texts) for j, b in enumerate(texts) if Levenshtein.distance(a, b) <= 2
    ]
    assert sorted(found.select("left", "right").rows()) == expected
