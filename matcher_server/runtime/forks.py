"""`map` in forked processes, which see the job's data without a copy.

`runtime.bulk` says when that is safe.
"""

import os
import pickle
import signal
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, BinaryIO, NoReturn, TypeVar

from matcher_server.model.errors import MatcherError

Item = TypeVar("Item")
Done = TypeVar("Done")


def in_forks(work: Callable[[Item], Done], items: Sequence[Item], helpers: int) -> Iterator[Done]:
    """This process takes its turn after the helpers, which spares a fork and the copying of its results."""
    turns = helpers + 1
    with ExitStack() as stack:
        pipes = [_fork(work, items[first::turns], stack) for first in range(helpers)]
        for start in range(0, len(items), turns):
            own = [work(item) for item in items[start + helpers : start + turns]]
            yield from map(_receive, pipes[: len(items) - start])
            yield from own


@contextmanager
def in_fork(work: Callable[[], Done]) -> Iterator[Callable[[], Done]]:
    """Starts the work now. Call what this gives to wait for the result."""
    with ExitStack() as stack:
        yield partial(_receive, _fork(lambda _: work(), [None], stack))


def _receive(pipe: BinaryIO) -> Any:
    try:
        done, error = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        raise MatcherError("a worker process died, most likely for lack of memory") from None
    if error:
        raise error
    return done


def _fork(work: Callable[[Item], Done], items: Sequence[Item], stack: ExitStack) -> BinaryIO:
    """A pipe of results. The child ends with the stack or, if we are killed, when its next write fails."""
    import fcntl  # not on Windows

    reading, writing = os.pipe()
    results = stack.enter_context(os.fdopen(reading, "rb"))
    with os.fdopen(writing, "wb") as pipe:
        with suppress(OSError):  # room for a result or two, so that the child need not wait for us
            fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 1 << 20)
        # The child keeps them blocked. A signal to the whole group would run our handlers there too.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of Polars' threads
                child = os.fork()
            if not child:
                _work_and_exit(work, items, pipe, reading)
            stack.callback(_end, child)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
    return results


def _work_and_exit(
    work: Callable[[Item], Done], items: Sequence[Item], pipe: BinaryIO, reading: int
) -> NoReturn:
    """Never unwinds, since the stack above it and all that it would clean up are the parent's."""
    try:
        os.close(reading)
        try:
            for item in items:
                pickler = pickle.Pickler(pipe, pickle.HIGHEST_PROTOCOL)
                pickler.fast = True  # results have no cycles, and noting each text doubles the time
                pickler.dump((work(item), None))
                pipe.flush()
        except Exception as error:
            pickle.dump((None, error), pipe)
            pipe.flush()
    finally:
        os._exit(0)


def _end(child: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
