"""Long work on the engine, done so that searches get their turn in between."""

import threading
import time
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

_QUICK_TO_MAKE = 20_000  # rows; an index of so many takes some 10 ms
_TURN_SECONDS = 0.005
# Python's locks are not fair: without a pause, the thread that lets go of one takes it again.
_PAUSE_SECONDS = 0.0002


def in_turns(lock: threading.RLock, work: Callable[[Item], object], items: Iterable[Item]) -> None:
    """Do the work on each item under the lock, and let go of that every few milliseconds."""
    remaining = iter(items)
    while True:
        with lock:
            end = time.monotonic() + _TURN_SECONDS
            for item in remaining:
                work(item)
                if time.monotonic() > end:
                    break
            else:
                return
        time.sleep(_PAUSE_SECONDS)


class Deferred(Exception):
    """An impatient request needs something that takes a while to make. Make it elsewhere, and ask again."""

    def __init__(self, make: Callable[[], None]) -> None:
        self.make = make


is_impatient = ContextVar("is_impatient", default=False)
"""Set for a request that keeps others waiting, and whose caller can deal with `Deferred`."""


def now_or_elsewhere(make: Callable[[], None], rows: int) -> None:
    if rows > _QUICK_TO_MAKE and is_impatient.get():
        raise Deferred(make)
    make()
