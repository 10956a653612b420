"""Stopwatches: for whole processes, for one piece of work, and for a series of requests."""

import gc
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

MATCHER = Path(sys.executable).with_name("matcher")
METER = Path(__file__).with_name("meter.py")

Request = TypeVar("Request")
Reply = TypeVar("Reply")


class Usage(NamedTuple):
    seconds: float
    peak_mb: int


class Latency(NamedTuple):
    """In milliseconds."""

    p50: float
    p99: float

    @classmethod
    def of(cls, seconds: list[float]) -> "Latency":
        return cls(*(1000 * np.percentile(seconds, [50, 99])).tolist())


def time_process(*command: object) -> Usage:
    done = subprocess.run([sys.executable, "-IS", METER, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    seconds, peak_kib = done.stdout.split()
    return Usage(float(seconds), int(peak_kib) // 1024)


def time_matcher(*arguments: object, repeats: int = 1) -> Usage:
    """The fastest run, since other work on the machine can only add time."""
    return min(time_process(MATCHER, *arguments) for _ in range(repeats))


def time_work(work: Callable[[], object], repeats: int = 1) -> float:
    """The seconds of the fastest run."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def time_each(ask: Callable[[Request], Reply], requests: Iterable[Request]) -> tuple[Latency, list[Reply]]:
    waits, replies = [], []
    # The client's own collections, over the replies that it keeps, would pass for the server's tail.
    gc.disable()
    try:
        for request in requests:
            began = time.perf_counter()
            replies.append(ask(request))
            waits.append(time.perf_counter() - began)
    finally:
        gc.enable()
    return Latency.of(waits), replies
