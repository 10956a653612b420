"""Carries a reload to every worker, by way of a few numbers in shared memory."""

import math
import threading
from contextlib import suppress
from multiprocessing.sharedctypes import RawArray
from time import monotonic, sleep

from matcher_server.live import Service
from matcher_server.model.errors import MatcherError
from matcher_server.server.logs import log, log_failure


class ReloadSignal:
    """When a reload was last wanted, and when each worker last began one that has ended.

    Each number has one writer at a time, so there is no lock for a killed process to leave held.
    The times come from the monotonic clock, which all processes of a machine share.
    """

    def __init__(self, workers: int) -> None:
        self.wanted = RawArray("d", workers + 1)
        """Per worker, and last for SIGHUP."""
        self.attempted = RawArray("d", [math.inf] * workers)
        """Infinite for a worker that is not serving, so that nobody waits for it."""
        self.loaded = RawArray("d", [math.inf] * workers)

    def hang_up(self, *_signal: object) -> None:
        self.wanted[-1] = monotonic()

    def anyone_serving(self) -> bool:
        return bool(min(self.attempted) < math.inf)

    def leave(self, worker: int) -> None:
        self.attempted[worker] = self.loaded[worker] = math.inf


class Reloader:
    """One worker's part in reloads."""

    def __init__(self, service: Service, reload_signal: ReloadSignal, worker: int, loaded_at: float) -> None:
        self._service = service
        self._signal = reload_signal
        self._worker = worker
        self._lock = threading.Lock()
        reload_signal.attempted[worker] = reload_signal.loaded[worker] = loaded_at

    def reload_everywhere(self, asked_at: float) -> None:
        """Bad rules stop here, before any other worker has tried them."""
        reload_signal = self._signal
        with self._lock:
            # Requests that queued up behind one another share a reload.
            if reload_signal.loaded[self._worker] < asked_at:
                self._reload()
        reload_signal.wanted[self._worker] = asked_at
        while min(reload_signal.attempted) < asked_at:
            sleep(0.01)
        if min(reload_signal.loaded) < asked_at:
            raise MatcherError(
                "another worker could not reload and keeps its old rules; see the log, and retry"
            )

    def reload_if_wanted(self) -> None:
        with self._lock:
            if max(self._signal.wanted) > self._signal.attempted[self._worker]:
                with suppress(Exception):  # Logged, and nobody else is waiting to hear.
                    self._reload()

    def _reload(self) -> None:
        began = monotonic()
        try:
            self._service.reload()
            self._signal.loaded[self._worker] = began
        except Exception as error:
            log_failure("reload_failed", error)
            raise
        finally:
            self._signal.attempted[self._worker] = began
        version = self._service.rulebook.version
        log("reloaded", rules_version=version, seconds=round(monotonic() - began, 3))
