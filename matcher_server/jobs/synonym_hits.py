"""Finds and scores the entries of an index that have an input's words, or words near them."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA, JaroWinkler
from scipy.sparse import csr_array

from matcher_server.jobs.arrays import batches, numbered, owned_spans
from matcher_server.jobs.edits import pairs_within
from matcher_server.jobs.synonym_index import SynonymIndex, words_of
from matcher_server.runtime.arrays import Ints, sorted_distinct

Matrix: TypeAlias = "csr_array[Any, tuple[int, int]]"

CANDIDATES_AT_ONCE = 1_000_000
MARKS_AT_ONCE = 32_000_000
# A sparse matrix cannot tell a score of zero from no score, so scores are stored one too high.
NEAR = 1.0
# Equal words, then those about one slip away. A few cheap rounds spare most inputs the dear last one.
BARS = (1.0, 0.9)
ROUNDING = 1e-3
"""A score this far below a bar cannot tie with one above it, once both are rounded."""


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
        """Chunks of `input`, `entry`, `score` and the words `found`. An input's hits are in one chunk.

        Whatever has all the words has the two rarest. The entries of the second are marked in a table,
        once for all inputs that share it, and those of the first are looked up there.
        """
        by_rarity = (
            self.asked.sort("reach", maintain_order=True)
            .group_by("input")
            .agg("word", cost=pl.col("reach").first())
        )
        inputs = by_rarity.with_columns(second=pl.col("word").list.head(2).list.last()).sort("second")
        entry_count = self.words_of_entry.shape[0]
        # Each new second word takes a row of the table, so it costs a share of the batch.
        row_cost = CANDIDATES_AT_ONCE * entry_count // MARKS_AT_ONCE + 1
        costs = inputs["cost"] + inputs["second"].is_first_distinct().cast(pl.Int64) * row_cost
        marks = np.zeros((CANDIDATES_AT_ONCE // row_cost + 2) * entry_count, dtype=bool)
        for part in batches(costs.to_numpy(), CANDIDATES_AT_ONCE):
            batch = inputs[part]
            seconds, rows = np.unique(batch["second"].to_numpy(), return_inverse=True)
            sizes, entries = self._entries_near(seconds, self.likeness)
            marked = np.repeat(np.arange(len(seconds)) * entry_count, sizes) + entries
            marks[marked] = True
            sizes, entries = self._entries_near(batch["word"].list.first().to_numpy(), self.likeness)
            with_both = np.flatnonzero(marks.take(np.repeat(rows * entry_count, sizes) + entries))
            marks[marked] = False
            owners = np.searchsorted(np.cumsum(sizes), with_both, side="right")
            hits = self._scored(batch, owners, entries[with_both])
            yield hits.filter(pl.col("found") == pl.col("wanted")).drop("wanted")

    def with_any_word(self, threshold: float, limit: int) -> Iterator[pl.DataFrame]:
        """Chunks as above, which hold at least each input's `limit` best hits.

        The bar is lowered step by step, for those inputs only that have too few hits above it so far.
        """
        inputs = self.asked.group_by("input").agg("word", cost=pl.col("reach").sum())
        for bar in [*(bar for bar in BARS if bar > threshold), threshold]:
            # A mean reaches the bar only if one of its words does.
            good_enough = self.likeness > NEAR + bar - ROUNDING
            answered = [inputs["input"].clear()]
            for part in batches(inputs["cost"].to_numpy(), CANDIDATES_AT_ONCE):
                batch = inputs[part]
                words = batch.select(pl.row_index("owner"), "word").explode("word")
                sizes, entries = self._entries_near(words["word"].to_numpy(), good_enough)
                hits = self._scored(batch, np.repeat(words["owner"].to_numpy(), sizes), entries)
                hits = hits.filter(pl.col("score") > bar - ROUNDING).drop("wanted")
                if bar > threshold:
                    hits = hits.filter((pl.col("score") >= bar).sum().over("input") >= limit)
                answered.append(hits["input"].unique())
                yield hits
            inputs = inputs.filter(~pl.col("input").is_in(pl.concat(answered).implode()))

    def _entries_near(self, words: Ints, near: Matrix) -> tuple[Ints, Ints]:
        """The entries that have a word near each of these, end to end and with repeats, and how many each."""
        near_words = near[words]
        entries = self.entries_of_word[near_words.indices]
        return np.diff(entries.indptr[near_words.indptr]), entries.indices

    def _scored(self, batch: pl.DataFrame, owners: Ints, entries: Ints) -> pl.DataFrame:
        """Scores each entry once against its owner, a row of the batch."""
        pairs = sorted_distinct(owners.astype(np.int64) << 32 | entries)
        owners, entries = pairs >> 32, pairs & 0xFFFFFFFF
        sizes = batch["word"].list.len().to_numpy()
        total, found = np.zeros(len(owners)), np.zeros(len(owners), dtype=np.int64)
        for place in range(int(sizes.max())):
            words = batch["word"].list.get(place, null_on_oob=True).fill_null(0).to_numpy()
            active = np.flatnonzero(sizes[owners] > place)
            # Cut down to this batch's rows, the matrix is searched by halving. Whole, SciPy scans it.
            best = self._best_likeness(self.likeness[words], owners[active], entries[active])
            total[active] += np.maximum(best - NEAR, 0)
            found[active] += best > 0
        return pl.DataFrame(
            {
                "input": batch["input"].gather(owners),
                "entry": entries.astype(np.uint32),
                "score": total / found,
                "found": found,
                "wanted": sizes[owners],
            }
        )

    def _best_likeness(self, likeness: Matrix, rows: Ints, entries: Ints) -> NDArray[np.float64]:
        """For each row, its highest likeness among the words of the entry beside it."""
        if not len(rows):
            return np.zeros(0)
        starts = self.words_of_entry.indptr[entries]
        sizes = self.words_of_entry.indptr[entries + 1] - starts
        pair, place = owned_spans(starts, sizes)
        scores = likeness[rows[pair], self.words_of_entry.indices[place]]
        return np.maximum.reduceat(scores, np.cumsum(sizes) - sizes)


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
