"""What a worker does between requests, on threads of its own."""

import ctypes
import gc
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from matcher_server.server.logs import log, log_failure
from matcher_server.server.reloading import Reloader
from matcher_server.service import Service

POLL_SECONDS = 0.05
_RETRY_SECONDS = 0.5


@contextmanager
def upkeep(service: Service, reloader: Reloader) -> Iterator[None]:
    stop = threading.Event()
    memory = _Memory(service)
    # Apart, since following the store must go on while a new engine is built.
    chores = {
        "following": service.catch_up,
        "reloading": reloader.reload_if_wanted,
        "tidying": service.tidy,
        "freeing": memory.free_replaced_engine,
    }
    threads = [threading.Thread(target=_repeat, args=(*chore, stop)) for chore in chores.items()]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def _repeat(name: str, chore: Callable[[], None], stop: threading.Event) -> None:
    """A chore that keeps failing is logged once, and again when it works."""
    failing = False
    while not stop.wait(_RETRY_SECONDS if failing else POLL_SECONDS):
        try:
            chore()
        except Exception as error:
            if not failing:
                log_failure(f"{name}_failed", error)
            failing = True
        else:
            if failing:
                log(f"{name}_resumed")
            failing = False


class _Memory:
    """Hides the engine from the garbage collector, whose walks over it would stall requests."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._freeze()

    def free_replaced_engine(self) -> None:
        if self._frozen() is not self._service.engine:
            gc.unfreeze()
            self._freeze()

    def _freeze(self) -> None:
        self._frozen = weakref.ref(self._service.engine)
        gc.collect()
        gc.freeze()
        # glibc keeps what a build has freed, unless asked.
        with suppress(AttributeError, OSError, TypeError):
            ctypes.CDLL(None).malloc_trim(0)
