"""The four file jobs beside the fastest general tool for each, file to file, start-up aside."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from benchmarks.bench import SIZES, Bench
from benchmarks.datasets import read_text
from benchmarks.invented.mistakes import mistyped
from benchmarks.invented.words import Random, chance, vocabulary, zipf
from benchmarks.report import Findings, Table, Target
from benchmarks.timing import time_matcher, time_work
from matcher_server import jobs
from matcher_server.tables import write_table

EDITS = 2
MOST_PEER_PAIRS = 1_000_000_000
"""The peer's time grows with the number of pairs, so past this many it is extrapolated."""


class Race(NamedTuple):
    job: str
    seconds: float
    peer: str
    peer_seconds: float
    target: float
    """The most that our time may be, as a multiple of the peer's."""


def run(bench: Bench) -> Findings:
    random, folder = np.random.default_rng(bench.seed), bench.scratch
    races = [
        *_names(random, folder, bench.rows // 10, target=0.5),
        *_names(random, folder, bench.rows, target=0.1),
        _uniq(bench.data.records, folder),
    ]
    if find_spec("duckdb"):
        races.append(_interval(random, folder, bench.rows))
    else:
        yield "DuckDB is not installed, so `interval` is left out."
    yield "Every job but `synonyms`, which matches word by word, gave the same answers as its peer."
    yield Table(["Job", "Seconds", "Peer", "Peer's seconds"], [race[:4] for race in races])
    for race in races:
        yield Target(f"{race.job}: time ÷ peer's", race.seconds / race.peer_seconds, "at most", race.target)
    yield from _uniq_on_disk(bench)


def _names(random: Random, folder: Path, known: int, target: float) -> list[Race]:
    main, lookup, output = folder / "main.csv", folder / "lookup.csv", folder / "output.csv"
    given, surnames = (zipf(random, vocabulary(random, size), known) for size in (5_000, 50_000))
    names, inputs = (given + " " + surnames).str.to_lowercase(), known // 10
    asked = names.gather(random.integers(known, size=inputs)).to_frame("name")
    # One typo more than is allowed, so that some names have no match.
    for _ in range(EDITS + 1):
        typo = pl.when(chance(random, 0.4, inputs)).then(mistyped(random, pl.col("name"), inputs))
        asked = asked.select(name=typo.otherwise("name").str.strip_chars())
    asked.write_csv(main)
    pl.DataFrame({"word": names, "synonyms": None}).write_csv(lookup)

    compared, all_names = asked["name"].head(MOST_PEER_PAIRS // known).to_list(), names.to_list()
    nearest: list[int] = []
    peer_seconds = time_work(lambda: nearest.extend(_nearest(compared, all_names))) * inputs / len(compared)
    peer = "rapidfuzz cdist" + (
        f", extrapolated from {len(compared):,} rows" if len(compared) < inputs else ""
    )

    # A first run pays for imports, which only a long one can ignore.
    repeats = 2 if known < SIZES["large"] else 1
    key = f"name=word:levenshtein:0-{EDITS}"
    join = time_work(lambda: write_table(jobs.join(main, lookup, key).table, output), repeats)
    distances = read_text(output)["distance"].cast(pl.Int64).fill_null(EDITS + 1)
    _agree("join", distances.head(len(nearest)).to_list() == nearest)

    def search() -> None:
        result = jobs.synonyms(main, {"name": lookup}, mode="all-fuzzy", max_edits=EDITS)
        write_table(result.table, output)

    sizes = f"{inputs:,} × {known:,} names, {EDITS} edits"
    return [
        Race(f"`join`, {sizes}", join, peer, peer_seconds, target),
        Race(f"`synonyms`, {sizes}", time_work(search, repeats), peer, peer_seconds, target),
    ]


def _nearest(asked: list[str], names: list[str]) -> list[int]:
    step = 200_000_000 // len(names)
    cdist = partial(
        process.cdist, scorer=Levenshtein.distance, score_cutoff=EDITS, dtype=np.uint8, workers=-1
    )
    blocks = (cdist(asked[start : start + step], names) for start in range(0, len(asked), step))
    return [distance for block in blocks for distance in block.min(axis=1).tolist()]


def _interval(random: Random, folder: Path, rows: int) -> Race:
    import duckdb

    main, lookup = folder / "main.csv", folder / "lookup.csv"
    ours, theirs = folder / "output.csv", folder / "peer.csv"
    ranges = rows * 2 // 5
    edges = np.sort(random.choice(1 << 32, size=2 * ranges, replace=False))
    table = pl.DataFrame({"low": edges[::2], "high": edges[1::2], "zone": random.integers(250, size=ranges)})
    table[random.permutation(ranges)].write_csv(lookup)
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
    seconds, peer_seconds = time_work(match, repeats=3), time_work(lambda: duckdb.sql(query), repeats=3)
    _agree("interval", pl.read_csv(ours).equals(pl.read_csv(theirs).sort("id")))
    return Race(
        f"`interval`, {rows:,} values, {ranges:,} ranges", seconds, "DuckDB ASOF join", peer_seconds, 2
    )


def _uniq(records: Path, folder: Path) -> Race:
    ours, theirs, key = folder / "output.csv", folder / "peer.csv", ["company", "last_name", "city"]

    def one_liner() -> None:
        first = pl.struct(pl.col(key).str.to_lowercase()).is_first_distinct()
        read_text(records).filter(first).write_csv(theirs)

    seconds = time_work(lambda: write_table(jobs.uniq(records, key).table, ours), repeats=3)
    peer_seconds = time_work(one_liner, repeats=3)
    _agree("uniq", ours.read_bytes() == theirs.read_bytes())
    return Race("`uniq`, the partners", seconds, "Polars one-liner", peer_seconds, 2)


def _uniq_on_disk(bench: Bench) -> Findings:
    main, output = bench.scratch / "main.csv", bench.scratch / "output.csv"
    records, usages = read_text(bench.data.records).select("id", "last_name", "city").lazy(), {}
    for copies in (1, 10):
        pl.concat(records.with_columns(copy=copy) for copy in range(copies)).sink_csv(main)
        usages[copies] = time_matcher("uniq", main, "--buffer-size", bench.rows // 2, "-o", output)
    rows = [(copies * bench.rows, *usage) for copies, usage in usages.items()]
    yield Table(["`uniq` on disk, rows", "Seconds", "Peak MB"], rows)
    growth = usages[10].peak_mb / usages[1].peak_mb
    yield Target("`uniq` on disk: growth of memory as the file grows tenfold", growth, "at most", 1.25)


def _agree(job: str, same: bool) -> None:
    if not same:
        raise RuntimeError(f"{job} and its peer gave different answers")
