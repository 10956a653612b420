"""Times the four file jobs beside the fastest general tool for each, and checks that their answers agree.

    uv run --group benchmarks benchmarks/file_jobs.py [small|large]

Every figure is the best of a few runs in a process that has already started.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import duckdb
import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from matcher_server import jobs
from matcher_server.tables import read_table, write_table

Figure = tuple[str, float, str, float]
"""The case, our seconds, the peer's name and its seconds."""

EDITS = 2
# The peer compares at most this many pairs. Its time grows with their number, so the rest is extrapolated.
MOST_PEER_PAIRS = 1_000_000_000
ONSETS = "b br c ch d f g gr h j k kr l m n p r s sch st t v w z".split()  # noqa: SIM905
VOWELS = ["a", "e", "i", "o", "u", "a", "e", "ie", "au", "y"]
CODAS = ["", "", "", "", "n", "r", "l", "s", "tt", "ck", "m", "nd"]


def run(size: Literal["small", "large"], folder: Path) -> list[Figure]:
    random = np.random.default_rng(1)
    if size == "small":
        return [
            *_names(random, folder, 2_000, 20_000),
            _interval(random, folder, 100_000),
            _uniq(random, folder, 100_000),
        ]
    return [
        *_names(random, folder, 10_000, 100_000),
        *_names(random, folder, 100_000, 1_000_000, repeats=1),
        _interval(random, folder, 1_000_000),
        _uniq(random, folder, 1_000_000),
    ]


def _names(
    random: np.random.Generator, folder: Path, inputs: int, known: int, repeats: int = 2
) -> list[Figure]:
    main, lookup, output = folder / "main.csv", folder / "lookup.csv", folder / "output.csv"
    names = _full_names(random, known)
    asked = [_mistyped(random, name) for name in names.gather(random.integers(known, size=inputs))]
    pl.DataFrame({"name": asked}).write_csv(main)
    pl.DataFrame({"word": names, "synonyms": None}).write_csv(lookup)

    compared = asked[: MOST_PEER_PAIRS // known]
    nearest: list[int] = []
    peer_seconds = (
        _seconds(lambda: nearest.extend(_nearest(compared, names.to_list())), 1) * inputs / len(compared)
    )
    peer = "rapidfuzz cdist" + (
        f" (extrapolated from {len(compared):,} rows)" if len(compared) < inputs else ""
    )

    key = f"name=word:levenshtein:0-{EDITS}"
    join = _seconds(lambda: write_table(jobs.join(main, lookup, key).table, output), repeats)
    distances = read_table(output)["distance"].cast(pl.Int64).fill_null(EDITS + 1)
    _agree("join", distances.head(len(nearest)).to_list() == nearest)

    def search() -> None:
        result = jobs.synonyms(main, {"name": lookup}, mode="all-fuzzy", max_edits=EDITS)
        write_table(result.table, output)

    sizes = f"{inputs:,} x {known:,} names, {EDITS} edits"
    return [
        (f"join, {sizes}", join, peer, peer_seconds),
        (f"synonyms all-fuzzy, {sizes}", _seconds(search, repeats), peer, peer_seconds),
    ]


def _nearest(asked: list[str], names: list[str]) -> list[int]:
    step = 200_000_000 // len(names)
    options = {"scorer": Levenshtein.distance, "score_cutoff": EDITS, "dtype": np.uint8, "workers": -1}
    blocks = (
        process.cdist(asked[start : start + step], names, **options) for start in range(0, len(asked), step)
    )
    return [distance for block in blocks for distance in block.min(axis=1).tolist()]


def _interval(random: np.random.Generator, folder: Path, rows: int) -> Figure:
    main, lookup = folder / "main.csv", folder / "lookup.csv"
    ours, theirs = folder / "output.csv", folder / "peer.csv"
    ranges = rows * 2 // 5
    edges = np.sort(random.choice(1 << 32, size=2 * ranges, replace=False))
    table = pl.DataFrame({"low": edges[::2], "high": edges[1::2], "zone": random.integers(250, size=ranges)})
    table.sample(fraction=1, shuffle=True, seed=1).write_csv(lookup)
    pl.DataFrame({"id": np.arange(rows), "address": random.integers(1 << 32, size=rows)}).write_csv(main)

    def match() -> None:
        result = jobs.interval(main, lookup, search="address", minimum="low", maximum="high", values="zone")
        write_table(result.table, ours)

    query = f"""
        COPY (
            SELECT id, address, CASE WHEN address <= high THEN zone END AS zone
            FROM '{main}' ASOF LEFT JOIN '{lookup}' ON address >= low
        ) TO '{theirs}'
    """
    seconds, peer_seconds = _seconds(match), _seconds(lambda: duckdb.sql(query))
    _agree("interval", pl.read_csv(ours).equals(pl.read_csv(theirs).sort("id")))
    return f"interval, {rows:,} values, {ranges:,} ranges", seconds, "DuckDB ASOF join", peer_seconds


def _uniq(random: np.random.Generator, folder: Path, rows: int) -> Figure:
    main, ours, theirs = folder / "main.csv", folder / "output.csv", folder / "peer.csv"
    names = _full_names(random, rows)
    people = pl.DataFrame({"name": names.str.to_titlecase(), "city": _words(random, 5_000, rows)})
    people[random.integers(rows, size=rows)].with_row_index("id").with_columns(
        street=_words(random, 20_000, rows) + " Street",
        phone=random.integers(10**9, 10**10, size=rows),
        email=pl.col("name").str.replace(" ", ".") + "@example.com",
    ).write_csv(main)

    def one_liner() -> None:
        key = pl.struct(pl.col("name", "city").str.to_lowercase())
        pl.read_csv(main, infer_schema=False).filter(key.is_first_distinct()).write_csv(theirs)

    seconds = _seconds(lambda: write_table(jobs.uniq(main, ["name", "city"]).table, ours))
    peer_seconds = _seconds(one_liner)
    _agree("uniq", ours.read_bytes() == theirs.read_bytes())
    return f"uniq, {rows:,} rows", seconds, "Polars one-liner", peer_seconds


def _full_names(random: np.random.Generator, count: int) -> pl.Series:
    return _words(random, 5_000, count) + " " + _words(random, 50_000, count)


def _words(random: np.random.Generator, vocabulary: int, count: int) -> pl.Series:
    """Invented names of two syllables, a few common and most rare, as real ones are."""
    parts = [random.choice(sounds, size=vocabulary) for sounds in (ONSETS, VOWELS, CODAS) * 2]
    words = pl.Series(["".join(sounds) for sounds in zip(*parts, strict=True)])
    frequency = 1 / (np.arange(vocabulary) + 20)
    return words.gather(random.choice(vocabulary, size=count, p=frequency / frequency.sum()))


def _mistyped(random: np.random.Generator, name: str) -> str:
    for _ in range(random.integers(EDITS + 2)):
        place = random.integers(1, len(name) - 1)
        name = name[:place] + random.choice(["", "e", "n", "h"]) + name[place + random.integers(2) :]
    return name


def _seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def _agree(job: str, same: bool) -> None:
    if not same:
        raise RuntimeError(f"{job} and its peer gave different answers")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for case, seconds, peer, peer_seconds in run(
            "large" if "large" in sys.argv else "small", Path(scratch)
        ):
            print(f"{case}: {seconds:.2f} s; {peer}: {peer_seconds:.2f} s")
