"""The same rows in each table format: what reading and writing it costs."""

from functools import partial

from benchmarks.bench import Bench
from benchmarks.datasets import read_text
from benchmarks.report import Findings, Table
from benchmarks.timing import time_matcher, time_work
from matcher_server.tables import read_table, write_table

SUFFIXES = ["csv", "tsv", "parquet", "jsonl", "xlsx"]
MOST_ROWS = 100_000
"""A workbook of a million rows would take longer than all the other parts together."""


def run(bench: Bench) -> Findings:
    table, rows = read_text(bench.data.records).head(MOST_ROWS), []
    for suffix in SUFFIXES:
        path = bench.scratch / f"table.{suffix}"
        writing = time_work(partial(write_table, table, path))
        reading = time_work(partial(read_table, path), repeats=2)  # the first pays for imports
        dedupe = time_matcher("dedupe", path, "-o", path.with_stem("clusters"))
        rows.append((suffix, writing, reading, *dedupe))
    yield Table([f"{len(table):,} rows", "Write s", "Read s", "`dedupe`, in and out, s", "Peak MB"], rows)
