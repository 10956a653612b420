"""Takes the scan in a process of its own, so that searches go on and its working memory is given back."""

import multiprocessing
import signal
import threading
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from matcher_server.live.service import Columns
from matcher_server.model.errors import MatcherError
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.contents import Rules
from matcher_server.server.logs import log_failure, start_logging
from matcher_server.workbench.scanned_pairs import ScannedPairs, scan_pairs, without_probabilities


@dataclass
class Unfinished(Exception):
    """How far the scan has come."""

    step: str
    share: float


News = ScannedPairs | tuple[str, float] | str
"""The scan, a step with the share of it that is done, or the reason why there will be none."""


class PairScan:
    def __init__(self, data: str, columns: Columns, rulebook: Rulebook) -> None:
        self._data, self._columns = data, columns
        self._rulebook = rulebook
        self._job = _Job(data, columns, rulebook)

    def result(self, rulebook: Rulebook) -> ScannedPairs:
        """The scan for these rules. Raises `Unfinished` until there is one."""
        if rulebook is not self._rulebook:
            self._rulebook = rulebook
            if _basis(rulebook) != self._job.basis or isinstance(self._job.news, str):
                self._job.process.kill()
                self._job = _Job(self._data, self._columns, rulebook)
        news = self._job.news
        if isinstance(news, tuple):
            raise Unfinished(*news)
        if isinstance(news, str):
            raise MatcherError(f"the pairs could not be compared: {news}")
        return news


class _Job:
    def __init__(self, data: str, columns: Columns, rulebook: Rulebook) -> None:
        self.basis = _basis(rulebook)
        self.news: News = ("Reading the records", 0)
        # Polars hangs in a forked child.
        spawn = multiprocessing.get_context("spawn")
        ours, theirs = spawn.Pipe(duplex=False)
        self.process = spawn.Process(target=_work, args=(data, columns, rulebook.rules, theirs), daemon=True)
        _start_deaf(self.process)
        theirs.close()
        threading.Thread(target=self._listen, args=(ours,), daemon=True).start()

    def _listen(self, pipe: Connection) -> None:
        with pipe:
            try:
                while isinstance(self.news, tuple):
                    self.news = pipe.recv()
            except (EOFError, OSError):
                self.news = "the process that compares them ended; is there enough memory?"


def _start_deaf(process: BaseProcess) -> None:
    """Ctrl-C and SIGHUP reach the whole group, but are for the server. A process inherits what is blocked."""
    resource_tracker.ensure_running()  # or its start would unblock them
    before = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGHUP, signal.SIGINT))
    try:
        process.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _basis(rulebook: Rulebook) -> str:
    return Rulebook(without_probabilities(rulebook.rules), rulebook.plugins).version


def _work(data: str, columns: Columns, rules: Rules, pipe: Connection) -> None:
    start_logging()
    news: News
    try:
        news = scan_pairs(data, columns, rules, lambda step, done, total: pipe.send((step, done / total)))
    except Exception as error:
        log_failure("survey_failed", error)
        news = str(error) if isinstance(error, MatcherError) else f"{type(error).__name__}; see the log"
    with suppress(BrokenPipeError):
        pipe.send(news)
