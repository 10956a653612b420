"""Gives a long job the cores, through threads or forks, and hands its memory back."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

from matcher_server.runtime.forks import Done, Item, in_fork, in_forks
from matcher_server.runtime.system import IS_POSIX

LARGE = 100_000
"""From so many rows or pairs on, a job is long."""
_MOST_PROCESSES = 8
_MOST_THREADS = 4  # part of every job holds the GIL, so more threads would add only memory
_TINY = 500  # rows; starting threads would take longer than the work
_is_tiny = ContextVar("is_tiny", default=False)


@contextmanager
def sized_for(rows: int) -> Iterator[None]:
    """Work on few rows stays on its own thread, which adds up where there are many small tenants."""
    token = _is_tiny.set(rows < _TINY)
    try:
        yield
    finally:
        _is_tiny.reset(token)


def in_threads(work: Callable[[Item], Done], items: Iterable[Item]) -> Iterator[Done]:
    """`map` on threads: while one runs Python, the others run numpy and Polars, which release the GIL."""
    if _is_tiny.get():
        yield from map(work, items)
        return
    with ThreadPoolExecutor(min(_cores(), _MOST_THREADS)) as pool:
        yield from pool.map(work, items)


def side_by_side(one: Callable[[], Done], other: Callable[[], Item]) -> tuple[Done, Item]:
    """Two steps that are mostly numpy or Polars, and need nothing from each other."""
    if _is_tiny.get():
        return one(), other()
    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(other)
        return one(), second.result()


def on_all_cores(work: Callable[[Item], Done], items: Sequence[Item], may_fork: bool) -> Iterator[Done]:
    """`map` for work that holds the GIL: in forked processes where that is safe, else on threads.

    Say `may_fork` only for a long job that runs nothing but our own code, and no Polars, which hangs in a
    forked child. A fork sees the job's data without a copy, and starts in milliseconds.
    """
    helpers = min(_cores(), _MOST_PROCESSES, len(items)) - 1
    yield from (
        in_forks(work, items, helpers) if helpers > 0 and _can_fork(may_fork) else in_threads(work, items)
    )


def meanwhile(work: Callable[[], Done], may_fork: bool) -> AbstractContextManager[Callable[[], Done]]:
    """Gives a function for the work's result. Where forking is safe, the work runs beside the body."""
    return in_fork(work) if _can_fork(may_fork) else nullcontext(work)


def _can_fork(may_fork: bool) -> bool:
    is_safe = IS_POSIX and sys.platform == "linux" and threading.active_count() == 1
    return may_fork and _cores() > 1 and is_safe


def _cores() -> int:
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return int(os.environ.get("POLARS_MAX_THREADS") or usable)


def release_memory(rows: int = LARGE) -> None:
    """Hand freed arrays back to the system, which glibc does not do by itself."""
    if (
        rows >= LARGE
        and sys.platform == "linux"
        and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None))
    ):
        trim(0)
