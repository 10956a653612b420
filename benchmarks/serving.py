"""Starts `matcher serve` on this machine's loopback, and talks to it on each transport."""

import os
import re
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from io import BufferedRWPair
from pathlib import Path
from typing import IO, Any

import orjson

from benchmarks.timing import MATCHER

HOST = "127.0.0.1"
ANY_PORT = f"{HOST}:0"
TROUBLE = re.compile(rb'"level":"(?!info)|^Error')

Message = dict[str, Any]
Client = Callable[[Message], Message]


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    workers: list[Message]
    """The log entry in which each worker said that it was ready."""
    start_seconds: float

    def resident_mb(self) -> int:
        return self._memory_mb("VmRSS:")

    def peak_mb(self) -> int:
        return self._memory_mb("VmHWM:")

    def port(self, transport: str) -> int:
        return int(self.workers[0]["listening"][transport].rpartition(":")[2])

    @contextmanager
    def client(self, transport: str = "socket") -> Iterator[Client]:
        """A reply with an error raises, so that a quick refusal cannot pass for a quick answer."""
        if transport == "stdio":
            assert self.process.stdin and self.process.stdout
            yield _line_client(self.process.stdin, self.process.stdout)
            return
        unix = transport == "unix"
        with socket.socket(socket.AF_UNIX if unix else socket.AF_INET) as connection:
            connection.connect(self.workers[0]["listening"]["unix"] if unix else (HOST, self.port(transport)))
            with connection.makefile("rwb") as stream:
                yield _http_client(stream) if transport == "http" else _line_client(stream, stream)

    def _memory_mb(self, label: str) -> int:
        files = (Path(f"/proc/{worker['pid']}/status") for worker in self.workers)
        lines = (line for file in files for line in file.read_text().splitlines())
        return sum(int(line.split()[1]) for line in lines if line.startswith(label)) // 1024


def serving(data: Path | str, *options: str | Path, workers: int = 1) -> AbstractContextManager[Server]:
    """It always listens on a socket; `options` may add other transports."""
    return running("serve", data, "--socket", ANY_PORT, "--workers", str(workers), *options, workers=workers)


@contextmanager
def running(*arguments: str | Path, workers: int = 1) -> Iterator[Server]:
    """Any command that serves, from when it is ready."""
    command = [MATCHER, *arguments]
    without_tokens = {name: value for name, value in os.environ.items() if not name.startswith("MATCHER_")}
    pipe = subprocess.PIPE
    began = time.perf_counter()
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=without_tokens) as process:
        assert process.stderr
        # A full pipe would stall the server.
        drain = threading.Thread(target=_pass_on_trouble, args=(process.stderr,))
        try:
            ready = [_await_ready(process.stderr) for _ in range(workers)]
            drain.start()
            yield Server(process, ready, time.perf_counter() - began)
        finally:
            process.terminate()
            if drain.is_alive():
                drain.join()


def _await_ready(log: IO[bytes]) -> Message:
    earlier = b""
    for line in log:
        if b'"event":"ready"' in line:
            return dict(orjson.loads(line))
        earlier += line
    raise RuntimeError(f"the server did not start: {earlier.decode()}")


def _pass_on_trouble(log: IO[bytes]) -> None:
    sys.stderr.writelines(line.decode() for line in log if TROUBLE.search(line))


def _line_client(requests: IO[bytes] | BufferedRWPair, replies: IO[bytes] | BufferedRWPair) -> Client:
    def ask(request: Message) -> Message:
        requests.write(orjson.dumps(request, option=orjson.OPT_APPEND_NEWLINE))
        requests.flush()
        return _accepted(replies.readline())

    return ask


def _http_client(stream: BufferedRWPair) -> Client:
    """The standard library's client takes about as long as the server does, and would hide it."""

    def ask(request: Message) -> Message:
        body = orjson.dumps(request)
        stream.write(
            b"POST /v1/%s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            b"Content-Length: %d\r\n\r\n%s" % (request["op"].encode(), len(body), body)
        )
        stream.flush()
        length = 0
        while header := stream.readline().strip().lower():
            if header.startswith(b"content-length:"):
                length = int(header.partition(b":")[2])
        return _accepted(stream.read(length))

    return ask


def _accepted(line: bytes) -> Message:
    if not line:
        raise RuntimeError("the server hung up")
    reply: Message = orjson.loads(line)
    if reply["status"] == "error":
        raise RuntimeError(f"the server refused a request: {reply['error']}")
    return reply
