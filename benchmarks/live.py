"""Search and duplicate check by one client on a socket, beside PostgreSQL."""

from pathlib import Path
from typing import NamedTuple

from benchmarks.bench import Bench
from benchmarks.datasets import Dataset, Query
from benchmarks.peers import postgres
from benchmarks.report import Findings, Table, Target
from benchmarks.serving import Client, serving
from benchmarks.shapes import COMMONEST, WHOLE, shapes
from benchmarks.timing import Latency, time_each, time_matcher, time_work

TRIGRAM_QUERIES = 100
"""Each takes a good part of a second on a large table."""
COLUMNS = ["p50 ms", "p99 ms", "First hit right"]
MORE_EXITS = """
[[exit]]
file = "exits/skip_flagged.py"

[[exit]]
file = "exits/prefer_values.py"
settings = { column = "country", values = ["DE", "US"] }
"""


class Answers(NamedTuple):
    p50: float
    p99: float
    right: float | None
    """The share of first hits that were the partner meant; None if the queries mean nobody in particular."""


def run(bench: Bench) -> Findings:
    data, asked = bench.data, shapes(bench.data)
    with serving(data.records) as server, server.client() as client:
        by_shape = {name: ask(client, "search", data, queries) for name, queries in asked.items()}
        ours = {"search": by_shape[WHOLE], "check": ask(client, "check", data, data.queries)}
        resident, peak = server.resident_mb(), server.peak_mb()
    with serving(data.records, "--config", _with_all_exits(bench)) as hooked, hooked.client() as client:
        with_exits = {f"{op}, all shipped exits on": ask(client, op, data, data.queries) for op in ours}

    starts = [
        ("Shipped rules", server.start_seconds, resident, peak),
        ("All shipped exits on", hooked.start_seconds, None, None),
    ]
    yield Table(["Server on a CSV file", "Start-up s", "Resident MB", "Peak MB"], starts)
    yield Table(["Whole records", *COLUMNS], [(name, *row) for name, row in (ours | with_exits).items()])
    yield "A partial query often fits several partners equally, so its first hit cannot always be right."
    rows = [(name, len(asked[name]), *answers) for name, answers in by_shape.items()]
    yield Table(["Search by shape", "Queries", *COLUMNS], rows)
    yield Target("Server's resident MB", resident, "at most", 1000)
    if COMMONEST in by_shape:
        yield Target(
            "Commonest surname ÷ search p99", by_shape[COMMONEST].p50 / ours["search"].p99, "at most", 10
        )
    yield from _beside_postgres(data, ours, server.start_seconds)


def ask(client: Client, op: str, data: Dataset, queries: list[Query]) -> Answers:
    latency, replies = time_each(client, [{"op": op, "record": query.record} for query in queries])
    first_ids = [reply["matches"][0]["id"] if reply.get("matches") else None for reply in replies]
    return _judged(data, queries, latency, first_ids)


def _beside_postgres(data: Dataset, ours: dict[str, Answers], start_seconds: float) -> Findings:
    if not (programs := postgres.programs()):
        yield "PostgreSQL's server programs or psycopg are not installed, so that peer is left out."
        return
    few = data.queries[:TRIGRAM_QUERIES]
    with postgres.scratch_server(programs) as peer:
        key_seconds = time_work(lambda: peer.load(data.records))
        load_seconds = key_seconds + time_work(peer.index_trigrams)
        peer.settle()
        keys = _judged(data, data.queries, *peer.search(postgres.BY_KEYS, data.queries))
        trigrams = _judged(data, few, *peer.search(postgres.BY_TRIGRAMS, few))

    rows = [
        (f"{len(postgres.KEYS)} key indexes", key_seconds, *keys),
        (f"pg_trgm index added, {len(few)} queries", load_seconds, *trigrams),
    ]
    yield Table([f"PostgreSQL {peer.version}, whole records", "Load s", *COLUMNS], rows)
    for op, answers in ours.items():
        yield Target(f"{op} p50 ÷ key indexes'", answers.p50 / keys.p50, "at most", 2)
        yield Target(f"{op} p99 ÷ key indexes'", answers.p99 / keys.p99, "at most", 0.5)
    if keys.right is not None and keys.right < 1 and (right := ours["search"].right) is not None:
        yield Target("search misses ÷ key indexes'", (1 - right) / (1 - keys.right), "at most", 0.5)
    yield Target(
        "Start-up ÷ PostgreSQL's load with all indexes", start_seconds / load_seconds, "at most", 1 / 3
    )


def _judged(data: Dataset, queries: list[Query], latency: Latency, first_ids: list[str | None]) -> Answers:
    return Answers(*latency, data.first_hit_rate(queries, first_ids) if queries[0].entity else None)


def _with_all_exits(bench: Bench) -> Path:
    rules = bench.scratch / "rules-with-exits"
    time_matcher("init", rules)
    with (rules / "matcher.toml").open("a") as file:
        file.write(MORE_EXITS)
    return rules
