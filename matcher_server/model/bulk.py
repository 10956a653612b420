"""Helpers for work on millions of values."""

import ctypes
import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")

_MOST_THREADS = 4  # part of every job holds the GIL, so more threads would add only memory


def in_threads(work: Callable[[Item], Done], items: Iterable[Item]) -> Iterator[Done]:
    """`map` on threads: while one runs Python, the others run numpy and Polars, which release the GIL."""
    threads = int(os.environ.get("POLARS_MAX_THREADS") or os.cpu_count() or 1)
    with ThreadPoolExecutor(min(threads, _MOST_THREADS)) as pool:
        yield from pool.map(work, items)


@contextmanager
def bulk_work() -> Iterator[None]:
    """Sets the interpreter up for a long job on large lists and arrays."""
    collecting, interval = gc.isenabled(), sys.getswitchinterval()
    gc.disable()  # the job makes no cycles, yet would have its huge lists searched for them again and again
    sys.setswitchinterval(0.0002)  # or a thread would wait 5 ms for the GIL after each call to numpy
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        if collecting:
            gc.enable()


def release_memory() -> None:
    """Hand freed arrays back to the system, which glibc does not do by itself between live ones."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
