"""The duplicate check on a store with as many decisions as records, beside the same store without them."""

from pathlib import Path

import polars as pl

from benchmarks.bench import Bench
from benchmarks.datasets import Dataset, read_text
from benchmarks.report import Findings, Table, Target
from benchmarks.serving import Message, serving
from benchmarks.timing import Latency, time_each
from matcher_server.model.decisions import Decision
from matcher_server.model.records import RecordKey
from matcher_server.store import open_store

STORED_CHECKS = 2_000
DECIDED_ONE_BY_ONE = 200
MOST_SLOWDOWN = 1.25
"""Of the median. It leaves room for the drift between two servers' runs."""


def run(bench: Bench) -> Findings:
    data, store = bench.data, bench.new_store("decisions")
    decisions = _true_decisions(data)
    some = decisions.gather_every(max(len(decisions) // DECIDED_ONE_BY_ONE, 1)).rows()
    stored = read_text(data.records).gather_every(max(bench.rows // STORED_CHECKS, 1)).to_dicts()
    checks = {
        "`check` of a new record": [{"op": "check", "record": query.record} for query in data.queries],
        "`check` of a stored record": [{"op": "check", "record": record} for record in stored],
    }
    others = {
        "`partner`": [{"op": "partner", "id": left} for left, _, _ in some],
        "`decide`, taken back and made again": [
            {"op": "decide", "left": left, "right": right, "decision": choice}
            for left, right, decision in some
            for choice in ("none", decision)
        ],
    }

    start_without, without = _served(store, checks)
    _write(store, decisions)
    start, ours = _served(store, checks | others)

    same = (decisions["label"] == "same").sum()
    yield f"{len(decisions):,} decisions, {same:,} of them `same`, on a SQLite store."
    starts = [("With them", *start), ("Without", *start_without)]
    yield Table(["`serve`", "Start-up s", "Resident MB", "Peak MB"], starts)
    rows = [(name, *latency, *without.get(name, (None, None))) for name, latency in ours.items()]
    yield Table(["On a socket", "p50 ms", "p99 ms", "Without: p50 ms", "p99 ms"], rows)
    for name in checks:
        slowdown = ours[name].p50 / without[name].p50
        yield Target(f"{name}: p50 with decisions ÷ without", slowdown, "at most", MOST_SLOWDOWN)


def _true_decisions(data: Dataset) -> pl.DataFrame:
    """Each partner's records are the same, and the records that sort next to each other differ.

    Those are namesakes and relatives, whom a check does meet.
    """
    records = read_text(data.records).join(read_text(data.truth), on="id")

    def neighbours(*order: str) -> pl.DataFrame:
        is_same = pl.col("entity") == pl.col("entity").shift()
        label = pl.when(is_same).then(pl.lit("same")).otherwise(pl.lit("different"))
        pairs = records.sort(*order, "id").select(left_id="id", right_id=pl.col("id").shift(), label=label)
        return pairs.drop_nulls()

    same = neighbours("entity").filter(label="same")
    different = neighbours("company", "last_name", "postcode").filter(label="different")
    return pl.concat([same, different]).head(data.rows)


def _write(path: Path, decisions: pl.DataFrame) -> None:
    """Straight into the store, since `decide --from` would also look up every id, which takes minutes."""
    keyed = [
        Decision(RecordKey("", left), RecordKey("", right), label) for left, right, label in decisions.rows()
    ]
    with open_store(path) as store, store.writing() as writer:
        writer.decide(keyed)


def _served(
    store: Path, requests: dict[str, list[Message]]
) -> tuple[tuple[float, int, int], dict[str, Latency]]:
    with serving(store) as server, server.client() as client:
        start = (server.start_seconds, server.resident_mb(), server.peak_mb())
        return start, {name: time_each(client, series)[0] for name, series in requests.items()}
