"""The protocol on standard input and output."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress

from matcher_server.server import limits
from matcher_server.server.access import AccessTokens, Caller
from matcher_server.server.handler import Handler
from matcher_server.server.lines import LineSplitter
from matcher_server.server.replies import Reply


class Stdio:
    """Takes both streams for itself, so make it before any exit is imported.

    From then on whatever an exit, a C library or a child process prints goes to standard error,
    and whatever it reads is empty.
    """

    def __init__(self) -> None:
        self._requests, self._replies = os.dup(0), os.dup(1)
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self._answering = threading.Lock()
        self._stopped = False
        self.failure: OSError | None = None

    def start(self, handler: Handler, on_end: Callable[[], object]) -> None:
        # An event loop cannot watch a redirected file. A daemon, since its read cannot be interrupted.
        threading.Thread(target=self._serve, args=(handler, on_end), daemon=True).start()

    def stop(self) -> None:
        """Wait for the reply that is under way, and start no other."""
        self._stopped = True
        if self._answering.acquire(timeout=limits.GRACE_SECONDS):
            self._answering.release()

    def _serve(self, handler: Handler, on_end: Callable[[], object]) -> None:
        # Whoever holds the pipes has started this process, and needs no token.
        caller = Caller(AccessTokens(), "stdio")
        try:
            for line in self._lines():
                with self._answering:
                    if self._stopped:
                        return
                    answer = handler.answer(line, caller)
                    self._write((answer if isinstance(answer, Reply) else answer.result()).line)
        except BrokenPipeError:
            pass
        except OSError as error:
            self.failure = error
        finally:
            with suppress(RuntimeError):  # The loop has ended already.
                on_end()

    def _lines(self) -> Iterator[bytes]:
        splitter = LineSplitter()
        while data := os.read(self._requests, 1 << 16):
            yield from splitter.feed(data)
        yield from splitter.finish()

    def _write(self, line: bytes) -> None:
        while line:
            line = line[os.write(self._replies, line) :]
