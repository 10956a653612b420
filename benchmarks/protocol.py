"""Every op on every transport and in the Python API, on a SQLite store."""

import time
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

from benchmarks.bench import Bench
from benchmarks.datasets import Record
from benchmarks.report import Findings, Table
from benchmarks.serving import ANY_PORT, Message, serving
from benchmarks.timing import Latency, time_each, time_work
from matcher_server import InsufficientInput, Matcher

TRANSPORTS = ["stdio", "unix", "socket", "http"]
REQUESTS = 300
PACKAGE = 100
FREEING_SECONDS = 3
"""The replaced engine is freed in the background."""


def run(bench: Bench) -> Findings:
    requests = every_op([query.record for query in bench.data.queries[:REQUESTS]])
    store, columns = bench.new_store("protocol"), {}
    with serving(store, "--stdio", "--unix", bench.scratch / "socket", "--http", ANY_PORT) as server:
        resident, peak = server.resident_mb(), server.peak_mb()
        for transport in TRANSPORTS:
            with server.client(transport) as client:
                columns[transport] = time_all(client, requests)
        with server.client() as client:
            reload_seconds = time_work(lambda: client({"op": "reload"}))
        time.sleep(min(FREEING_SECONDS, 4 * reload_seconds))
        reloaded = ("`reload`", reload_seconds, server.resident_mb(), server.peak_mb())

    opened: list[Matcher] = []
    open_seconds = time_work(lambda: opened.append(Matcher(store)))
    with opened[0] as matcher:
        columns["Python API"] = time_all(lambda request: _call(matcher, request), requests)

    yield "p50 / p99 in milliseconds. Each request has been sent once before, so no column warms another."
    rows = [
        (name, *("{:.3f} / {:.2f}".format(*column[name]) for column in columns.values())) for name in requests
    ]
    yield Table(["Op", *columns], rows)
    starts = [("`serve`", server.start_seconds, resident, peak), ("`Matcher()`", open_seconds, None, None)]
    yield Table(["On a store", "Seconds", "Resident MB", "Peak MB"], [*starts, reloaded])


def every_op(records: list[Record]) -> dict[str, list[Message]]:
    """In this order they leave the store as it was."""
    stored = [{**record, "id": f"benchmark-{number}"} for number, record in enumerate(records)]
    packages = [stored[start : start + PACKAGE] for start in range(0, len(stored), PACKAGE)]
    newcomers = [{"id": record["id"], "email": f"{record['id']}@example.net"} for record in stored]
    return {
        "search": [{"op": "search", "record": record} for record in records],
        "search, explained": [{"op": "search", "record": record, "explain": True} for record in records],
        "search, filtered": [{"op": "search", "record": one, "filter": {"country": "US"}} for one in records],
        "check": [{"op": "check", "record": record} for record in records],
        "compare": [{"op": "compare", "left": a, "right": b} for a, b in pairwise(records)],
        "status": [{"op": "status"}] * len(records),
        "upsert unless duplicate": [
            {"op": "upsert", "records": [record], "unless_duplicate": True} for record in newcomers
        ],
        "upsert": [{"op": "upsert", "records": [record]} for record in stored],
        f"upsert of {len(packages[0])}": [{"op": "upsert", "records": package} for package in packages],
        "get": [{"op": "get", "id": record["id"]} for record in stored],
        "delete": [{"op": "delete", "id": record["id"]} for record in stored],
    }


def time_all(ask: Callable[[Message], object], requests: dict[str, list[Message]]) -> dict[str, Latency]:
    for series in requests.values():
        time_each(ask, series)
    return {name: time_each(ask, series)[0] for name, series in requests.items()}


def _call(matcher: Matcher, request: Message) -> object:
    """The method that does what the op does."""
    arguments = dict(request)
    op, records = arguments.pop("op"), arguments.pop("records", ())
    # The server, too, counts too little input as an answer.
    with suppress(InsufficientInput):
        return len(matcher) if op == "status" else getattr(matcher, op)(*records, **arguments)
    return None
