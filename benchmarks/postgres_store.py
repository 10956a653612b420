"""Two servers on one PostgreSQL store: loading, start-up, each op, and how soon the other sees a write."""

import uvloop

from benchmarks import load_test, protocol
from benchmarks.bench import Bench
from benchmarks.datasets import Record
from benchmarks.peers import postgres
from benchmarks.report import Findings, Table, Target
from benchmarks.serving import Client, serving
from benchmarks.timing import Latency, time_each, time_matcher

FOLLOWED_WRITES = 50


def run(bench: Bench) -> Findings:
    if not (programs := postgres.programs()):
        yield "Left out: PostgreSQL's server programs or psycopg are not installed."
        return
    records = [query.record for query in bench.data.queries[: protocol.REQUESTS]]
    with postgres.scratch_server(programs) as database:
        loading = time_matcher("load", bench.data.records, "--store", database.url)
        database.settle()
        with serving(database.url) as server, server.client() as client:
            start = ("`serve`", server.start_seconds, server.resident_mb(), server.peak_mb())
            ops = protocol.time_all(client, protocol.every_op(records))
            crowd = load_test.Crowd(server, bench.data.queries, write_share=0.1)
            under_load = uvloop.run(crowd.run(load_test.CLIENTS, load_test.seconds_for(bench)))
            with serving(database.url) as other, other.client() as follower:
                ops["upsert, until a second server has it"] = _followed(client, follower, records)

    yield f"PostgreSQL {database.version} runs on the servers' cores, and is reached over the loopback."
    starts = [("`load`", loading.seconds, None, loading.peak_mb), start]
    yield Table([f"{bench.rows:,} partners", "Seconds", "Resident MB", "Peak MB"], starts)
    yield Table(["On a socket", "p50 ms", "p99 ms"], [(name, *latency) for name, latency in ops.items()])
    yield Table(load_test.COLUMNS, [under_load])
    yield Target("Errors under load on PostgreSQL", crowd.errors.total(), "at most", 0)


def _followed(writer: Client, follower: Client, records: list[Record]) -> Latency:
    """Each write comes just after a poll has brought the last, so these are the longest waits."""

    def write_and_await(record: Record) -> None:
        before = follower({"op": "status"})["records"]
        writer({"op": "upsert", "record": record})
        while follower({"op": "status"})["records"] == before:
            pass

    new = [{**record, "id": f"followed-{number}"} for number, record in enumerate(records[:FOLLOWED_WRITES])]
    return time_each(write_and_await, new)[0]
