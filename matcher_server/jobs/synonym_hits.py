"""Finds and scores the entries of an index that have an input's words, or words near them."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA, JaroWinkler
from scipy.sparse import csr_array

from matcher_server.jobs.arrays import Integers, batches, numbered, runs
from matcher_server.jobs.edits import pairs_within
from matcher_server.jobs.synonym_index import SynonymIndex, words_of

Matrix: TypeAlias = "csr_array[Any, tuple[int, int]]"

CANDIDATES_AT_ONCE = 500_000
# A sparse matrix cannot tell a score of zero from no score, so scores are stored one too high.
NEAR = 1.0


class WordSearch:
    """The words of some inputs, set against the words of an index."""

    def __init__(self, inputs: pl.Series, index: SynonymIndex, max_edits: int) -> None:
        asked = pl.DataFrame({"word": words_of(inputs)}).with_row_index("input").explode("word")
        asked = asked.unique(maintain_order=True)
        known = index.terms.select("entry", word=words_of(index.terms["text"])).explode("word")
        asked_words, asked_numbers = numbered(asked["word"])
        known_words, known_numbers = numbered(known["word"])

        self.likeness = _likeness(asked_words, known_words, max_edits)
        """Input words by index words."""
        self.words_of_entry = _incidence(
            known["entry"], known_numbers, (index.words.len(), known_words.len())
        )
        self.entries_of_word = self.words_of_entry.T.tocsr()
        reach = (self.likeness > 0) @ np.diff(self.entries_of_word.indptr).astype(np.int64)
        self.asked = asked.with_columns(word=asked_numbers, reach=reach[asked_numbers.to_numpy()])
        """Each input's words, with about how many entries have a word near each."""

    def with_all_words(self) -> Iterator[pl.DataFrame]:
        """Chunks of `input`, `entry`, `score` and the words `found`. An input's hits are in one chunk."""
        # Whatever has all the words has the rarest, so only that one is looked up.
        asked = self.asked.sort("input", "reach")
        rarest = pl.col("input").is_first_distinct()
        return self._hits(asked.with_columns(looked_up=rarest), self.likeness > 0, needs_all=True)

    def with_any_word(self, threshold: float) -> Iterator[pl.DataFrame]:
        # A mean reaches the threshold only if one of its words does. The margin is for rounding.
        good_enough = self.likeness > NEAR + threshold - 1e-3
        return self._hits(self.asked.with_columns(looked_up=True), good_enough, needs_all=False)

    def _hits(self, asked: pl.DataFrame, near: Matrix, *, needs_all: bool) -> Iterator[pl.DataFrame]:
        inputs = asked.group_by("input", maintain_order=True).agg(
            "word", seeds=pl.col("word").filter("looked_up"), cost=pl.col("reach").filter("looked_up").sum()
        )
        for part in batches(inputs["cost"].to_numpy(), CANDIDATES_AT_ONCE):
            batch = inputs[part]
            seeds = batch.select(pl.row_index("owner"), "seeds").explode("seeds")
            looked_up = _incidence(seeds["owner"], seeds["seeds"], (batch.height, near.shape[0]))
            owners, entries = (looked_up @ near @ self.entries_of_word).tocoo().coords
            yield self._scored(batch, owners, entries, needs_all)

    def _scored(
        self, batch: pl.DataFrame, owners: Integers, entries: Integers, needs_all: bool
    ) -> pl.DataFrame:
        sizes = batch["word"].list.len().to_numpy()
        total, found = np.zeros(len(owners)), np.zeros(len(owners), dtype=np.int64)
        # Last first, which leaves the word that was looked up until the others have thinned the candidates.
        for place in range(1, int(sizes.max()) + 1):
            words = batch["word"].list.get(-place, null_on_oob=True).fill_null(0).to_numpy()
            active = np.flatnonzero(sizes[owners] >= place)
            best = self._best_likeness(words[owners[active]], entries[active])
            total[active] += np.maximum(best - NEAR, 0)
            found[active] += best > 0
            if needs_all:
                whole = np.flatnonzero(found == np.minimum(sizes[owners], place))
                owners, entries, total, found = owners[whole], entries[whole], total[whole], found[whole]
        return pl.DataFrame(
            {
                "input": batch["input"].gather(owners),
                "entry": entries.astype(np.uint32),
                "score": total / found,
                "found": found,
            }
        )

    def _best_likeness(self, words: Integers, entries: Integers) -> NDArray[np.float64]:
        """For each word, its likeness to the nearest word of the entry beside it."""
        if not len(words):
            return np.zeros(0)
        starts = self.words_of_entry.indptr[entries]
        sizes = self.words_of_entry.indptr[entries + 1] - starts
        pair, place = runs(starts, sizes)
        likeness = self.likeness[words[pair], self.words_of_entry.indices[place]]
        return np.maximum.reduceat(likeness, np.cumsum(sizes) - sizes)


def _likeness(asked: pl.Series, known: pl.Series, max_edits: int) -> Matrix:
    none = pl.DataFrame(schema=dict.fromkeys(["left", "right", "distance"], pl.UInt32))
    pairs = pl.concat([none, *pairs_within(asked, known, max_edits, OSA.distance)])
    left, right = pairs["left"].to_numpy(), pairs["right"].to_numpy()
    scores = process.cpdist(
        asked.to_numpy()[left], known.to_numpy()[right], scorer=JaroWinkler.similarity, dtype=np.float64
    )
    return csr_array((NEAR + scores, (left, right)), shape=(asked.len(), known.len()))


def _incidence(rows: pl.Series, columns: pl.Series, shape: tuple[int, int]) -> Matrix:
    return csr_array((np.ones(rows.len(), dtype=bool), (rows.to_numpy(), columns.to_numpy())), shape=shape)
