"""A clerk's two or three words on a socket, in fields and in one box, beside Tantivy in process."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import NamedTuple

import polars as pl

from benchmarks.bench import Bench
from benchmarks.clerk import FIELDS, MANNERS, Typed, typed_queries
from benchmarks.datasets import read_text
from benchmarks.report import Findings, Table, Target
from benchmarks.serving import serving
from benchmarks.timing import time_each

LEAST_FOUND = 0.995
ONE_TEXT = "Tantivy, one text"


class Answers(NamedTuple):
    p50: float
    p99: float
    found: float
    """The share of queries with the partner meant among the first ten hits."""
    by_manner: list[float]


def run(bench: Bench) -> Findings:
    records = read_text(bench.data.records)
    queries = list(typed_queries(records, bench.seed))
    ours = {
        "Form": _served(bench, records, queries, lambda query: {"record": query.fields}),
        "Box": _served(bench, records, queries, lambda query: {"text": query.text}),
    }
    peers = _tantivy(bench, records, queries) if find_spec("tantivy") else {}
    rows = [(name, each.p50, each.p99, each.found, *each.by_manner) for name, each in (ours | peers).items()]
    yield Table([f"{len(queries):,} queries", "p50 ms", "p99 ms", "In the first ten", *MANNERS], rows)
    if not peers:
        yield "Tantivy is not installed, so that peer is left out."
    for name, answers in ours.items():
        yield Target(f"{name}: in the first ten", answers.found, "at least", LEAST_FOUND)
        if peer := peers.get(ONE_TEXT):
            yield Target(f"{name}: p50 ÷ Tantivy's for one text", answers.p50 / peer.p50, "at most", 1)
            yield Target(f"{name}: p99 ÷ Tantivy's for one text", answers.p99 / peer.p99, "at most", 1)


def _served(
    bench: Bench, records: pl.DataFrame, queries: list[Typed], request: Callable[[Typed], dict[str, object]]
) -> Answers:
    """On a fresh server, which remembers no word from an earlier round."""
    with serving(bench.data.records) as server, server.client() as client:

        def search(query: Typed) -> list[str]:
            return [hit["id"] for hit in client({"op": "search", **request(query)}).get("matches", [])]

        return _measured(records, queries, search)


def _tantivy(bench: Bench, records: pl.DataFrame, queries: list[Typed]) -> dict[str, Answers]:
    from benchmarks.peers.tantivy_search import ALL_FIELDS, Tantivy

    (folder := bench.scratch / "tantivy").mkdir()
    peer = Tantivy(records, [field for field in FIELDS if field in records.columns], folder)
    return {
        "Tantivy, fields": _measured(records, queries, lambda query: peer.search(query.fields)),
        ONE_TEXT: _measured(records, queries, lambda query: peer.search({ALL_FIELDS: query.text})),
    }


def _measured(records: pl.DataFrame, queries: list[Typed], search: Callable[[Typed], list[str]]) -> Answers:
    latency, replies = time_each(search, queries)
    returned = records.filter(pl.col("id").is_in([id for ids in replies for id in ids]))
    by_id = {record["id"]: record for record in returned.iter_rows(named=True)}
    found: dict[str, list[bool]] = {manner: [] for manner in MANNERS}
    for query, ids in zip(queries, replies, strict=True):
        found[query.manner].append(any(query.is_answered_by(by_id[id]) for id in ids))
    by_manner = [sum(each) / len(each) for each in found.values()]
    return Answers(*latency, sum(map(sum, found.values())) / len(queries), by_manner)
