"""Runs long work in a process of its own, so that the page is answered meanwhile and memory is given back."""

import multiprocessing
import signal
import threading
import time
from collections.abc import Callable, Sized
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import resource_tracker
from multiprocessing.process import BaseProcess
from typing import Any, Generic, TypeVar

from matcher_server.model.errors import InputError, MatcherError
from matcher_server.model.progress import Progress, quietly
from matcher_server.runtime.system import IS_POSIX
from matcher_server.server.logs import log_failure, start_logging

Outcome = TypeVar("Outcome")

FEW_RECORDS = 500
"""Work on no more than these is done on the spot, sooner than a process could start."""
_LOOK_SECONDS = 0.1  # between two reports of progress


@dataclass
class Unfinished(Exception):
    """How far some work has come."""

    step: str
    share: float


class Job(Generic[Outcome]):
    """One call of `task(*arguments, progress)` on so many `records`."""

    def __init__(self, task: Callable[..., Outcome], records: float, *arguments: Any) -> None:
        self._news: Any = Unfinished("Reading the records", 0)
        self._process: BaseProcess | None = None
        if records <= FEW_RECORDS:
            self._news = _outcome(task, arguments, quietly)
            return
        # Polars hangs in a forked child.
        spawn = multiprocessing.get_context("spawn")
        ours, theirs = spawn.Pipe()
        self._process = process = spawn.Process(target=_work, args=(theirs,), daemon=True)
        _start_without_signals(process)
        theirs.close()
        threading.Thread(target=self._listen, args=(process, ours, (task, arguments)), daemon=True).start()

    def result(self) -> Outcome:
        """Raises `Unfinished` until there is one."""
        if isinstance(news := self._news, Exception):
            raise news.with_traceback(None)
        outcome: Outcome = news
        return outcome

    def wait(self, progress: Progress) -> Outcome:
        while True:
            try:
                return self.result()
            except Unfinished as news:
                progress(news.step, round(news.share * 100), 100)
            time.sleep(_LOOK_SECONDS)

    def cancel(self) -> None:
        if self._process:
            self._process.terminate()

    def _listen(self, process: BaseProcess, pipe: Any, order: object) -> None:
        with pipe:
            try:
                pipe.send(order)
                while isinstance(self._news, Unfinished):
                    news = pipe.recv()
                    self._news = Unfinished(*news) if type(news) is tuple else news
            except (EOFError, OSError):
                self._news = MatcherError("the process that does this work ended; is there enough memory?")
        process.join()


class Latest(Generic[Outcome]):
    """The job on some records for the latest order. An order says what the outcome depends on."""

    def __init__(self, task: Callable[..., Outcome]) -> None:
        self._task = task
        self._order: object = None
        self._job: Job[Outcome] | None = None

    def result(self, order: object, records: Sized, *arguments: Any) -> Outcome:
        """Raises `Unfinished` until there is one. Work that failed is tried again at the next call."""
        if self._job is None or order != self._order:
            if self._job:
                self._job.cancel()
            self._order, self._job = order, Job(self._task, len(records), records, *arguments)
        try:
            return self._job.result()
        except MatcherError:
            self._job = None
            raise


def _start_without_signals(process: BaseProcess) -> None:
    """Ctrl-C and SIGHUP reach the whole group, but are for the server. A process inherits what is blocked."""
    if not IS_POSIX:
        process.start()
        return
    resource_tracker.ensure_running()  # or its start would unblock them
    before = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGHUP, signal.SIGINT))
    try:
        process.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _work(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # where it could not be blocked
    start_logging()
    with suppress(EOFError, OSError):  # The server has ended.
        task, arguments = pipe.recv()
        pipe.send(
            _outcome(task, arguments, lambda step, done, total: pipe.send((step, done / max(total, 1))))
        )


def _outcome(
    task: Callable[..., Outcome], arguments: tuple[Any, ...], progress: Progress
) -> Outcome | MatcherError:
    """A failure becomes one that can be sent and shown."""
    try:
        return task(*arguments, progress)
    except BrokenPipeError:
        raise
    except InputError as error:
        return InputError(str(error))
    except Exception as error:
        log_failure("background_work_failed", error)
        is_explained = isinstance(error, MatcherError | OSError)
        return MatcherError(str(error) if is_explained else f"{type(error).__name__}; see the log")
