"""Texts as vectors of their words and letter triples, each weighted by its rarity (TF-IDF)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import scipy  # which loads its parts at their first use, so that no other job waits for them

from matcher_server.model.records import SEVERAL
from matcher_server.runtime.arrays import Column, Floats, Ints

Vectors = Any
"""A sparse array with a row for each text. The product of two rows is their likeness, from 0 to 1."""

_MORE_TEXTS = 100  # as if there were so many others, or in a short list a shared word would count for nothing
_MEETINGS = 30_000_000  # of two rows in a window, for all the rows together
_LEAST_MEETINGS = 300  # for each row
_MEETINGS_AT_ONCE = 2_000_000
_PAIRS_AT_ONCE = 100_000


class Neighbours(NamedTuple):
    """Pairs of rows, by `left` and the most alike first."""

    left: Ints
    right: Ints
    likeness: Floats


def vectors(texts: Sequence[str]) -> Vectors:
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
    tokens.data = np.log2((len(distinct.values) + _MORE_TEXTS) / counts[tokens.indices])
    lengths = np.sqrt((tokens * tokens).sum(axis=1))
    tokens.data /= np.repeat(lengths, np.diff(tokens.indptr))
    tokens.sort_indices()
    return tokens[distinct.codes]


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


def weighted(parts: Sequence[Vectors], weights: Floats) -> Vectors:
    """Vectors whose likeness is the weighted mean of the parts'."""
    shares = weights / weights.sum()
    return scipy.sparse.hstack(
        [part * share**0.5 for part, share in zip(parts, shares, strict=True) if share], "csr"
    )


def likeness(ours: Vectors, theirs: Vectors, left: Ints, right: Ints) -> Floats:
    chunks = (slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(left), _PAIRS_AT_ONCE))
    found = [(ours[left[chunk]] * theirs[right[chunk]]).sum(axis=1) for chunk in chunks]
    return np.concatenate([np.empty(0), *found]).round(9)


def nearest(ours: Vectors, theirs: Vectors, most: int) -> Neighbours:
    """For each of our rows, up to so many of theirs.

    Each token is a window key. A row looks into as many of its smallest windows as its budget allows.
    """
    windows = theirs.T.tocsr()
    budget = max(_LEAST_MEETINGS, _MEETINGS // max(ours.shape[0], 1))
    keys, step = _rarest(ours, np.diff(windows.indptr), budget), max(_MEETINGS_AT_ONCE // budget, 1)
    lefts, rights = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for start in range(0, ours.shape[0], step):
        met = keys[start : start + step] @ windows
        rows = np.repeat(np.arange(met.shape[0]), np.diff(met.indptr))
        order = np.argsort(rows - met.data / 2, kind="stable")  # by row, the most alike first
        chosen = order[np.arange(len(rows)) - met.indptr[rows] < most]
        lefts.append(rows[chosen] + start)
        rights.append(met.indices[chosen])
    left, right = np.concatenate(lefts), np.concatenate(rights)
    alike = likeness(ours, theirs, left, right)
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
