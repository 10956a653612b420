"""How `dedupe` and `serve` grow with the number of invented partners, tenfold at each step."""

from benchmarks import batch, live
from benchmarks.bench import Bench
from benchmarks.datasets import invented
from benchmarks.report import Findings, Table
from benchmarks.serving import serving


def run(bench: Bench) -> Findings:
    sizes = [bench.rows // 10, bench.rows]
    while sizes[0] > 100_000:
        sizes.insert(0, sizes[0] // 10)
    deduped, served = [], []
    for rows in sizes:
        data = invented(rows, bench.seed)
        usage, accuracy = batch.dedupe(data, bench.scratch)
        deduped.append((rows, *usage, *accuracy))
        with serving(data.records) as server, server.client() as client:
            answers = live.ask(client, "search", data, data.queries)
            served.append((rows, server.start_seconds, server.resident_mb(), server.peak_mb(), *answers))
    yield Table(["`dedupe`, rows", *batch.COLUMNS], deduped)
    yield Table(["`serve` and search, rows", "Start-up s", "Resident MB", "Peak MB", *live.COLUMNS], served)
