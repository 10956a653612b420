"""The baseline for company lists: the cosine of letter triples, weighted by TF-IDF.

It is flattered, since the truth picks its cut, and whether it reads all columns or only the name.
"""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array, vstack
from scipy.sparse.csgraph import connected_components

from benchmarks.datasets import Accuracy

NAME_HEADING = re.compile("name|company|title", re.IGNORECASE)
CUTS = np.arange(30, 100) / 100
ROWS_AT_ONCE = 500


def best_dedupe(records: pl.DataFrame, truth: pl.DataFrame) -> Accuracy:
    """Clusters are the connected components of the pairs above the cut."""
    entities = records.select("id").join(truth, on="id", maintain_order="left")["entity"]
    results = []
    for texts in _readings(records):
        _, firsts, places = np.unique(texts, return_index=True, return_inverse=True)
        vectors = _vectors(texts)[firsts]
        near = vstack([csr_array(block * (block >= CUTS[0])) for block in _cosines(vectors, vectors)])
        for cut in CUTS:
            clusters = connected_components(near >= cut, directed=False)[1][places]
            results.append(Accuracy.of_clusters(pl.DataFrame({"cluster": clusters, "entity": entities})))
    return max(results, key=lambda result: result.f1)


def best_link(left: pl.DataFrame, right: pl.DataFrame, links: set[tuple[str, str]]) -> Accuracy:
    """Each left row is linked to its nearest right row, if that is above the cut."""
    results = []
    for ours, theirs in zip(_readings(left), _readings(right), strict=True):
        vectors = _vectors(ours + theirs)
        cosines = np.vstack(list(_cosines(vectors[: len(ours)], vectors[len(ours) :])))
        pairs = zip(left["id"], right["id"].gather(cosines.argmax(axis=1)), strict=True)
        is_true, best = np.array([pair in links for pair in pairs]), cosines.max(axis=1)
        for cut in np.unique(best):
            results.append(Accuracy.of(int(is_true[best >= cut].sum()), int((best >= cut).sum()), len(links)))
    return max(results, key=lambda result: result.f1)


def _readings(table: pl.DataFrame) -> Iterator[list[str]]:
    """Each row as one text: of all its columns, and then of those that hold a name."""
    columns = table.drop("id").columns
    for chosen in (columns, list(filter(NAME_HEADING.search, columns)) or columns):
        yield [_plain(" ".join(row)) for row in table.select(chosen).fill_null("").iter_rows()]


def _plain(text: str) -> str:
    letters = (each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return " ".join(re.findall(r"[^\W_]+", "".join(letters).casefold()))


def _vectors(texts: list[str]) -> csr_array:
    """A row of length 1 for each text. No triple reaches across two words."""
    numbers: dict[str, int] = {}
    cells = [
        (row, numbers.setdefault(f" {word} "[start : start + 3], len(numbers)))
        for row, text in enumerate(texts)
        for word in text.split()
        for start in range(len(word))
    ]
    counts = csr_array((np.ones(len(cells)), tuple(np.array(cells).T)), shape=(len(texts), len(numbers)))
    rarity = 1 + np.log((1 + len(texts)) / (1 + np.bincount(counts.indices)))
    counts.data = (1 + np.log(counts.data)) * rarity[counts.indices]
    lengths = np.sqrt(counts.power(2).sum(axis=1))
    return csr_array(diags_array(1 / np.maximum(lengths, 1)) @ counts, dtype=np.float32)


def _cosines(left: csr_array, right: csr_array) -> Iterator[np.ndarray]:
    """Of some left rows at a time, with all the right ones."""
    for start in range(0, left.shape[0], ROWS_AT_ONCE):
        yield (right @ left[start : start + ROWS_AT_ONCE].T.toarray()).T
