"""Many clients on one server at once, some of their requests being writes.

Run alone, it loads your records into a temporary store and serves that on 127.0.0.1:

    python -m benchmarks.load_test RECORDS.csv QUERIES.csv [--clients 32] [--seconds 60] [--workers 1]
"""

import argparse
import asyncio
import random
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import orjson
import uvloop

from benchmarks.bench import Bench
from benchmarks.datasets import Query, read_queries
from benchmarks.report import Cell, Findings, Table, Target
from benchmarks.serving import HOST, Message, Server, serving
from benchmarks.timing import Latency, time_matcher

CLIENTS = 32
WORKERS = [1, 2]
IDS_PER_CLIENT = 200
"""Each client writes and deletes among its own few ids, so the data does not grow and memory should not."""
COLUMNS = [
    "Load",
    "Requests/s",
    "Read p50 ms",
    "Read p99 ms",
    "Write p50 ms",
    "Write p99 ms",
    "Errors",
    "Resident MB over time",
]


@dataclass
class Crowd:
    """Clients that each send their next request as soon as they have a reply."""

    server: Server
    queries: list[Query]
    write_share: float
    reads: list[float] = field(default_factory=list)
    writes: list[float] = field(default_factory=list)
    errors: Counter[str] = field(default_factory=Counter)

    async def run(self, clients: int, seconds: float) -> list[Cell]:
        """Gives a row under COLUMNS."""
        memory, began = [self.server.resident_mb()], time.perf_counter()
        async with asyncio.TaskGroup() as group:
            for number in range(clients):
                group.create_task(self._client(number, began + seconds))
            for _ in range(4):
                await asyncio.sleep(seconds / 4)
                memory.append(self.server.resident_mb())
        return [
            f"{clients} clients, {self.write_share:.0%} writes, workers: {len(self.server.workers)}",
            round((len(self.reads) + len(self.writes)) / (time.perf_counter() - began)),
            *(Latency.of(self.reads) if self.reads else (None, None)),
            *(Latency.of(self.writes) if self.writes else (None, None)),
            ", ".join(f"{count} {code}" for code, count in self.errors.items()) or 0,
            ", ".join(map(str, memory)),
        ]

    async def _client(self, number: int, until: float) -> None:
        chance = random.Random(number)
        replies, requests = await asyncio.open_connection(HOST, self.server.port("socket"), limit=1 << 24)
        while (began := time.perf_counter()) < until:
            request = self._request(number, chance)
            requests.write(orjson.dumps(request, option=orjson.OPT_APPEND_NEWLINE))
            reply = orjson.loads(await replies.readline())
            waits = self.writes if request["op"] in ("upsert", "delete") else self.reads
            waits.append(time.perf_counter() - began)
            if reply["status"] == "error":
                self.errors[reply["error"]["code"]] += 1
        requests.close()

    def _request(self, client: int, chance: random.Random) -> Message:
        record = chance.choice(self.queries).record
        if chance.random() >= self.write_share:
            return {"op": chance.choice(("search", "check")), "record": record}
        id = f"load-{client}-{chance.randrange(IDS_PER_CLIENT)}"
        if chance.random() < 0.1:
            return {"op": "delete", "id": id}
        return {"op": "upsert", "record": {**record, "id": id}}


def run(bench: Bench) -> Findings:
    seconds = seconds_for(bench)
    rows, errors = [], 0
    for workers in WORKERS:
        with serving(bench.new_store(f"load-{workers}"), workers=workers) as server:
            for write_share in (0.1, 0.9):
                crowd = Crowd(server, bench.data.queries, write_share)
                rows.append(uvloop.run(crowd.run(CLIENTS, seconds)))
                errors += crowd.errors.total()
    yield f"{seconds:g} s each, on a SQLite store. The clients run on the server's cores."
    yield Table(COLUMNS, rows)
    yield Target("Errors under load", errors, "at most", 0)


def seconds_for(bench: Bench) -> float:
    return min(6, bench.rows / 2_000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("records", type=Path)
    parser.add_argument("queries", type=Path, help="a column per field")
    parser.add_argument("--clients", type=int, default=CLIENTS)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="matcher-load-") as folder:
        store = Path(folder, "partners.db")
        time_matcher("load", options.records, "--store", store)
        with serving(store, workers=options.workers) as server:
            crowd = Crowd(server, read_queries(options.queries), write_share=0.1)
            print(Table(COLUMNS, [uvloop.run(crowd.run(options.clients, options.seconds))]))
    sys.exit(1 if crowd.errors else 0)


if __name__ == "__main__":
    main()
