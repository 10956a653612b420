"""Texts as vectors of their words and letter triples, each weighted by its rarity (TF-IDF)."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
import scipy  # which loads its parts at their first use, so that no other job waits for them

from matcher_server.batch.likeness.words import MORE_TEXTS
from matcher_server.model.records import SEVERAL
from matcher_server.rules.models import LikenessRules
from matcher_server.runtime.arrays import Column, Flags, Floats, Ints

Vectors = Any
"""A sparse array with a row for each text. The product of two rows is their likeness, from 0 to 1."""

_MEETINGS = 30_000_000  # of two rows in a window, which the rows of a short list share among them
_MEETINGS_AT_ONCE = 2_000_000
_PAIRS_AT_ONCE = 100_000


class Neighbours(NamedTuple):
    """Pairs of rows, by `left` and the most alike first."""

    left: Ints
    right: Ints
    likeness: Floats

    def only(self, chosen: Ints | Flags) -> Self:
        return type(self)(self.left[chosen], self.right[chosen], self.likeness[chosen])


class Tokens(NamedTuple):
    vectors: Vectors
    is_key: Flags
    """For each token, whether it is a window key."""

    @classmethod
    def of(cls, texts: Sequence[str], keys: Collection[str]) -> Self:
        """`keys` says whether each "word" is a key, each "triple", or both."""
        vectors, words = _vectors(texts)
        return cls(vectors, np.where(np.arange(vectors.shape[1]) < words, "word" in keys, "triple" in keys))

    def likeness(self, left: Ints, right: Ints) -> Floats:
        chunks = (slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(left), _PAIRS_AT_ONCE))
        found = [(self.vectors[left[chunk]] * self.vectors[right[chunk]]).sum(axis=1) for chunk in chunks]
        return np.concatenate([np.empty(0), *found]).round(9)


def _vectors(texts: Sequence[str]) -> tuple[Vectors, int]:
    """With the number of words, which are the first tokens."""
    distinct = Column.of(texts)
    words = (
        pl.DataFrame({"word": distinct.values})
        .with_row_index("text")
        .with_columns(pl.col("word").str.extract_all(f"[^ {SEVERAL}]+"))
        .explode("word")
        .drop_nulls()
    )
    word, is_character = pl.col("word"), pl.col("word").str.contains(r"^[^\x00-\x7f]$")
    # A script without spaces has a word for each character, and two in a row say what a triple does.
    doubles = words.with_columns(word + word.shift(-1).over("text")).filter(
        words.select(is_character).to_series()
    )
    words = pl.concat([words, doubles.drop_nulls()])
    vocabulary = words["word"].unique().sort()
    has_word = _incidence(words["text"], words["word"], len(distinct.values))
    tokens = scipy.sparse.hstack([has_word, has_word @ _triples(vocabulary)], format="csr")
    counts = np.bincount(tokens.indices, minlength=tokens.shape[1])
    tokens.data = np.log2((len(distinct.values) + MORE_TEXTS) / counts[tokens.indices])
    lengths = np.sqrt((tokens * tokens).sum(axis=1))
    tokens.data /= np.repeat(lengths, np.diff(tokens.indptr))
    tokens.sort_indices()
    return tokens[distinct.codes], len(vocabulary)


def _triples(vocabulary: pl.Series) -> Vectors:
    word = pl.col("word")
    triples = (
        vocabulary.to_frame()
        .with_row_index("number")
        .filter(~word.str.contains(r"^[^\x00-\x7f]{1,2}$"))
        .with_columns(start=pl.int_ranges(word.str.len_chars()))
        .explode("start")
        .select("number", triple=(" " + word + " ").str.slice("start", 3))
    )
    return _incidence(triples["number"], triples["triple"], len(vocabulary))


def _incidence(rows: pl.Series, tokens: pl.Series, height: int) -> Vectors:
    """A column for each distinct token, in their order."""
    columns = tokens.rank("dense").to_numpy().astype(np.int32) - 1
    entries = np.ones(len(rows)), (rows.to_numpy().astype(np.int32), columns)
    return scipy.sparse.csr_array(entries, shape=(height, columns.max(initial=-1) + 1))


def weighted(parts: Sequence[Tokens], weights: Floats) -> Tokens:
    """Tokens whose likeness is the weighted mean of the parts'."""
    counted = [(part, share) for part, share in zip(parts, weights / weights.sum(), strict=True) if share]
    vectors = scipy.sparse.hstack([part.vectors * share**0.5 for part, share in counted], "csr")
    return Tokens(vectors, np.concatenate([part.is_key for part, _ in counted]))


def nearest(tokens: Tokens, our_rows: Ints, their_rows: Ints, rules: LikenessRules) -> Neighbours:
    """Each of our rows' candidates. It looks into as many of its smallest windows as its budget allows."""
    of_keys = tokens.vectors if tokens.is_key.all() else tokens.vectors[:, tokens.is_key]
    ours, windows = of_keys[our_rows], of_keys[their_rows].T.tocsr()
    budget = max(rules.window_rows, _MEETINGS // max(ours.shape[0], 1))
    keys, step = _rarest(ours, np.diff(windows.indptr), budget), max(_MEETINGS_AT_ONCE // budget, 1)
    lefts, rights = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for start in range(0, ours.shape[0], step):
        met = keys[start : start + step] @ windows
        rows = np.repeat(np.arange(met.shape[0]), np.diff(met.indptr))
        order = np.argsort(rows - met.data / 2, kind="stable")  # by row, the most alike first
        chosen = order[np.arange(len(rows)) - met.indptr[rows] < rules.candidates]
        lefts.append(rows[chosen] + start)
        rights.append(met.indices[chosen])
    left, right = our_rows[np.concatenate(lefts)], their_rows[np.concatenate(rights)]
    alike = tokens.likeness(left, right)
    order = np.lexsort((right, -alike, left))
    return Neighbours(left[order], right[order], alike[order])


def _rarest(ours: Vectors, window_sizes: Ints, budget: int) -> Vectors:
    rows = np.repeat(np.arange(ours.shape[0]), np.diff(ours.indptr))
    sizes = window_sizes[ours.indices].astype(np.int64)
    order = np.argsort(rows << 32 | sizes, kind="stable")
    spent = np.r_[0, np.cumsum(sizes[order])]
    keys = ours.copy()
    keys.data[order[spent[1:] - spent[ours.indptr[rows]] > budget]] = 0
    keys.eliminate_zeros()
    return keys
