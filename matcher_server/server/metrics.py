"""Prometheus metrics. With several workers each scrape gives the sum over all of them."""

import os
from collections.abc import Callable, Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
"""The variable that tells prometheus_client, as it is imported, to keep its values in files."""

_SECONDS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30)


class Metrics(Collector):
    def __init__(self, count_records: Callable[[], int]) -> None:
        self._count_records = count_records
        self._registry = CollectorRegistry()
        self._registry.register(self)
        own: CollectorRegistry | None = self._registry
        if SHARED_FOLDER in os.environ:
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
            own = None
        requests = Counter(
            "matcher_requests", "Requests, by op and by `ok` or error code.", ("op", "code"), registry=own
        )
        seconds = Histogram(
            "matcher_request_seconds", "From request to reply.", ("op",), buckets=_SECONDS, registry=own
        )
        self.connections = Gauge(
            "matcher_connections", "Open connections.", multiprocess_mode="livesum", registry=own
        )
        # Looking up labels costs more than counting.
        self._series = cache(lambda op, code: (requests.labels(op, code), seconds.labels(op)))

    def count(self, op: str, code: str, seconds: float) -> None:
        counter, histogram = self._series(op, code)
        counter.inc()
        histogram.observe(seconds)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield GaugeMetricFamily("matcher_records", "Records served.", value=self._count_records())

    def exposition(self) -> bytes:
        return generate_latest(self._registry)
