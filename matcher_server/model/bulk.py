"""Helpers for work on millions of values."""

import ctypes
import gc
import os
import pickle
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO, TypeVar

from matcher_server.model.errors import MatcherError

Item = TypeVar("Item")
Done = TypeVar("Done")

LARGE = 100_000
"""From so many rows or pairs on, a job is long."""
_MOST_PROCESSES = 8
_MOST_THREADS = 4  # part of every job holds the GIL, so more threads would add only memory


def in_threads(work: Callable[[Item], Done], items: Iterable[Item]) -> Iterator[Done]:
    """`map` on threads: while one runs Python, the others run numpy and Polars, which release the GIL."""
    with ThreadPoolExecutor(min(_cores(), _MOST_THREADS)) as pool:
        yield from pool.map(work, items)


def on_all_cores(work: Callable[[Item], Done], items: Sequence[Item], may_fork: bool) -> Iterator[Done]:
    """`map` for work that holds the GIL: in forked processes where that is safe, else on threads.

    Say `may_fork` only for a long job that runs nothing but our own code, and no Polars, which hangs in a
    forked child. A fork sees the job's data without a copy, and starts in milliseconds.
    """
    count = min(_cores(), _MOST_PROCESSES, len(items))
    if not (may_fork and count > 1 and sys.platform == "linux" and threading.active_count() == 1):
        yield from in_threads(work, items)
        return
    with ExitStack() as stack:
        pipes = [stack.enter_context(_forked(work, items[first::count])) for first in range(count)]
        for place in range(len(items)):
            try:
                done, error = pickle.load(pipes[place % count])
            except (EOFError, pickle.UnpicklingError):
                raise MatcherError("a worker process died, most likely for lack of memory") from None
            if error:
                raise error
            yield done


@contextmanager
def _forked(work: Callable[[Item], Done], items: Sequence[Item]) -> Iterator[BinaryIO]:
    """A pipe of results. Unlike a pool's workers, the child cannot outlive us: its next write would fail."""
    import fcntl  # not on Windows

    reading, writing = os.pipe()
    with suppress(OSError):  # room for a result or two, so that the child need not wait for us
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 1 << 20)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of Polars' idle threads
        child = os.fork()
    if not child:
        try:
            os.close(reading)
            signal.set_wakeup_fd(-1)
            with os.fdopen(writing, "wb") as pipe:
                try:
                    for item in items:
                        pickler = pickle.Pickler(pipe, pickle.HIGHEST_PROTOCOL)
                        pickler.fast = True  # results have no cycles, and noting each text doubles the time
                        pickler.dump((work(item), None))
                        pipe.flush()
                except Exception as error:
                    pickle.dump((None, error), pipe)
        finally:
            os._exit(0)
    os.close(writing)
    try:
        with os.fdopen(reading, "rb") as results:
            yield results
    finally:
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _cores() -> int:
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return int(os.environ.get("POLARS_MAX_THREADS") or usable)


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


def release_memory(rows: int = LARGE) -> None:
    """Hand freed arrays back to the system, which glibc does not do by itself."""
    if (
        rows >= LARGE
        and sys.platform == "linux"
        and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None))
    ):
        trim(0)
