"""Many clients on one server for a while, a tenth of their requests being writes.

Usage: load_test.py RECORDS.csv QUERIES.csv [--clients 32] [--seconds 60] [--workers 1]

It loads the records into a store in a temporary folder and serves that on 127.0.0.1. Memory is read
from /proc, so it needs Linux.
"""

import argparse
import asyncio
import csv
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import orjson
import uvloop

MATCHER = Path(sys.executable).with_name("matcher")
WRITE_SHARE = 0.1
IDS_PER_CLIENT = 200
"""Each client writes and deletes among its own few ids, so the data does not grow and memory should not."""

Record = dict[str, str]


@dataclass
class Figures:
    records: int
    load_seconds: float
    start_seconds: float
    socket_p50_ms: float
    """Searches by a lone client, before the others start."""
    http_p50_ms: float
    requests: int
    requests_per_second: float
    errors: dict[str, int]
    read_p50_ms: float
    read_p99_ms: float
    write_p50_ms: float
    write_p99_ms: float
    memory_mb: list[int]
    """Resident in all workers together: at the start, and after each sixth of the time."""


@dataclass
class Server:
    pids: list[int]
    socket_port: int
    http_port: int
    records: int

    def memory_mb(self) -> int:
        lines = (line for pid in self.pids for line in Path(f"/proc/{pid}/status").read_text().splitlines())
        return sum(int(line.split()[1]) for line in lines if line.startswith("VmRSS:")) // 1024


@dataclass
class Tally:
    reads: list[float] = field(default_factory=list)
    writes: list[float] = field(default_factory=list)
    errors: Counter[str] = field(default_factory=Counter)
    memory_mb: list[int] = field(default_factory=list)


def load_test(
    data: Path, queries: Path, *, clients: int = 32, seconds: float = 60, workers: int = 1
) -> Figures:
    """`queries` has a column per field; a column `entity`, the expected answer, is left out."""
    with queries.open(newline="", encoding="utf-8-sig") as file:
        asked = [
            {name: value for name, value in row.items() if name != "entity"} for row in csv.DictReader(file)
        ]
    with tempfile.TemporaryDirectory(prefix="matcher-load-") as folder:
        store = Path(folder, "partners.db")
        began = time.perf_counter()
        subprocess.run([MATCHER, "load", data, "--store", store], check=True)
        loaded = time.perf_counter()
        with _serving(store, workers) as server:
            ready = time.perf_counter()
            on_socket, on_http = _lone_client(server, asked)
            crowd_began = time.perf_counter()
            tally = uvloop.run(_crowd(server, asked, clients, seconds))
            elapsed = time.perf_counter() - crowd_began
    requests = len(tally.reads) + len(tally.writes)
    return Figures(
        records=server.records,
        load_seconds=round(loaded - began, 2),
        start_seconds=round(ready - loaded, 2),
        socket_p50_ms=_percentile(on_socket, 50),
        http_p50_ms=_percentile(on_http, 50),
        requests=requests,
        requests_per_second=round(requests / elapsed),
        errors=dict(tally.errors),
        read_p50_ms=_percentile(tally.reads, 50),
        read_p99_ms=_percentile(tally.reads, 99),
        write_p50_ms=_percentile(tally.writes, 50),
        write_p99_ms=_percentile(tally.writes, 99),
        memory_mb=tally.memory_mb,
    )


@contextmanager
def _serving(store: Path, workers: int) -> Iterator[Server]:
    listen = ["--socket", "127.0.0.1:0", "--http", "127.0.0.1:0", "--workers", str(workers)]
    without_tokens = {name: value for name, value in os.environ.items() if not name.startswith("MATCHER_")}
    with subprocess.Popen(
        [MATCHER, "serve", store, *listen], stderr=subprocess.PIPE, env=without_tokens
    ) as process:
        try:
            assert process.stderr
            ready: list[dict[str, Any]] = []
            while len(ready) < workers:
                line = process.stderr.readline()
                if b'"event":"ready"' not in line:
                    raise RuntimeError(f"the server did not start: {line.decode()}")
                ready.append(json.loads(line))
            # A full pipe would stall the server.
            threading.Thread(target=sys.stderr.buffer.writelines, args=(process.stderr,), daemon=True).start()
            ports = (int(ready[0]["listening"][name].rpartition(":")[2]) for name in ("socket", "http"))
            yield Server([entry["pid"] for entry in ready], next(ports), next(ports), ready[0]["records"])
        finally:
            process.terminate()
            process.wait()


def _lone_client(server: Server, queries: list[Record]) -> tuple[list[float], list[float]]:
    """Each search on both transports, which take turns to go first and warm the caches."""
    waits: tuple[list[float], list[float]] = ([], [])
    with (
        socket.create_connection(("127.0.0.1", server.socket_port)) as lines,
        socket.create_connection(("127.0.0.1", server.http_port)) as http,
    ):
        for number, query in enumerate(queries):
            body = orjson.dumps({"op": "search", "record": query}) + b"\n"
            head = b"POST /v1/search HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            turns = [
                (lines, body, waits[0]),
                (http, head + b"Content-Length: %d\r\n\r\n" % len(body) + body, waits[1]),
            ]
            for connection, request, own in turns[:: 1 if number % 2 else -1]:
                began = time.perf_counter()
                connection.sendall(request)
                reply = b""
                while not reply.endswith(b"}\n"):
                    if not (more := connection.recv(1 << 16)):
                        raise RuntimeError("the server hung up")
                    reply += more
                own.append(time.perf_counter() - began)
                if b'"status":"error"' in reply:
                    raise RuntimeError(reply.decode())
    return waits


async def _crowd(server: Server, queries: list[Record], clients: int, seconds: float) -> Tally:
    tally = Tally(memory_mb=[server.memory_mb()])
    until = time.perf_counter() + seconds
    async with asyncio.TaskGroup() as group:
        for number in range(clients):
            group.create_task(_client(number, server, queries, until, tally))
        for _ in range(6):
            await asyncio.sleep(seconds / 6)
            tally.memory_mb.append(server.memory_mb())
    return tally


async def _client(number: int, server: Server, queries: list[Record], until: float, tally: Tally) -> None:
    chance = random.Random(number)
    replies, requests = await asyncio.open_connection("127.0.0.1", server.socket_port, limit=1 << 24)
    while (began := time.perf_counter()) < until:
        record = chance.choice(queries)
        request: dict[str, object] = {"op": chance.choice(("search", "check")), "record": record}
        if writes := chance.random() < WRITE_SHARE:
            id = f"load-{number}-{chance.randrange(IDS_PER_CLIENT)}"
            deletes = chance.random() < 0.1
            request = (
                {"op": "delete", "id": id} if deletes else {"op": "upsert", "record": {**record, "id": id}}
            )
        requests.write(orjson.dumps(request) + b"\n")
        reply = orjson.loads(await replies.readline())
        (tally.writes if writes else tally.reads).append(time.perf_counter() - began)
        if reply["status"] == "error":
            tally.errors[reply["error"]["code"]] += 1
    requests.close()


def _percentile(seconds: list[float], rank: int) -> float:
    return round(1000 * statistics.quantiles(seconds, n=100)[rank - 1], 3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--workers", type=int, default=1)
    figures = load_test(**vars(parser.parse_args()))
    print(json.dumps(asdict(figures), indent=2))
    sys.exit(1 if figures.errors else 0)
