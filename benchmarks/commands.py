"""Every command as a whole process, start-up included."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from benchmarks.bench import SIZES, Bench
from benchmarks.datasets import Dataset, invented, read_text
from benchmarks.report import Findings, Table, Target
from benchmarks.serving import ANY_PORT, running
from benchmarks.timing import time_matcher

COLUMNS = ["Seconds", "Peak MB"]

Commands = dict[str, Sequence[object]]


def run(bench: Bench) -> Findings:
    small, rules = invented(min(bench.rows, SIZES["small"]), bench.seed), bench.scratch / "shipped-rules"
    cold = {
        "--help": time_matcher("--help", repeats=3),
        f"search, {small.rows:,} rows": (
            search := time_matcher("search", small.records, *_fields(small), repeats=3)
        ),
        "init": time_matcher("init", rules),
        "validate": time_matcher("validate", rules),
    }
    yield Table(["Cold start", *COLUMNS], [(name, *usage) for name, usage in cold.items()])
    yield Target("`--help`, seconds", cold["--help"].seconds, "at most", 0.2)
    yield Target("Search of a small file, seconds", search.seconds, "at most", 1)

    commands = _lookups(bench) | _batch(bench) | _file_jobs(bench)
    rows = [(name, *time_matcher(*arguments)) for name, arguments in commands.items()]
    page: list[str | Path] = ["--http", ANY_PORT, "--no-browser", "--labels", bench.scratch / "labels.csv"]
    with running("workbench", bench.data.records, *page) as server:
        rows.append(("workbench, until it is ready", server.start_seconds, server.peak_mb()))
    yield Table([f"On {bench.rows:,} rows", *COLUMNS], rows)


def _lookups(bench: Bench) -> Commands:
    records, store, fields = bench.data.records, bench.scratch / "commands.db", _fields(bench.data)
    return {
        "load": ["load", records, "--store", store],
        "backup": ["backup", store, bench.scratch / "backup.db"],
        "search, file": ["search", records, *fields],
    }


def _batch(bench: Bench) -> Commands:
    data, tuned, output = bench.data, bench.scratch / "tuned", bench.scratch / "commands.csv"
    newcomers = bench.scratch / "newcomers.csv"
    read_text(data.folder / "queries.csv").drop("entity").write_csv(newcomers)
    return {
        "tune": ["tune", data.records, "-o", tuned],
        "dedupe, tuned rules given": ["dedupe", data.records, "--config", tuned, "-o", output],
        "evaluate": ["evaluate", data.records, "--truth", data.truth],
        f"link, from {len(data.queries):,} rows": ["link", newcomers, data.records, "-o", output],
    }


def _file_jobs(bench: Bench) -> Commands:
    records, queries = bench.data.records, bench.data.folder / "queries.csv"
    zones, output = bench.scratch / "zones.csv", ["-o", bench.scratch / "job.csv"]
    starts = pl.int_range(0, 100_000, 100, eager=True)
    pl.DataFrame({"low": starts, "high": starts + 99, "zone": starts // 100}).write_csv(zones)
    keys = ["--key", "last_name:levenshtein:0-1", "--key", "city:metaphone"]
    bounds = ["--min", "low", "--max", "high", "--rejects", bench.scratch / "rejects.csv"]
    return {
        f"join, from {len(bench.data.queries):,} rows": ["join", queries, records, *keys, *output],
        "synonyms, nicknames": ["synonyms", records, "--search", "first_name=nicknames", *output],
        "interval, postcodes": ["interval", records, zones, "--search", "postcode", *bounds, *output],
        "uniq": ["uniq", records, "--key", "last_name", "postcode", *output],
    }


def _fields(data: Dataset) -> list[str]:
    fullest = max((query.record for query in data.queries), key=len)
    return [f"{name}={value}" for name, value in fullest.items()]
