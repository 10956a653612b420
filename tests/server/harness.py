"""Real server processes, and a client for each transport."""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

MATCHER = [str(Path(sys.executable).with_name("matcher"))]
ANY_PORT = "127.0.0.1:0"
PATIENCE = 60
LIKE_WINDOWS = {"PYTHONPATH": str(Path(__file__).parents[1] / "like_windows")}


def environment(**more):
    return {name: value for name, value in os.environ.items() if not name.endswith("_TOKEN")} | more


def matcher(*arguments, input=b"", env=None):
    command = [*MATCHER, *map(str, arguments)]
    return subprocess.run(
        command, input=input, capture_output=True, env=environment(**env or {}), timeout=PATIENCE
    )


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def encode(request):
    return request if isinstance(request, bytes) else json.dumps(request).encode()


class Lines:
    """A conversation in JSON lines."""

    def __init__(self, requests, replies):
        self._requests, self._replies = requests, replies

    def send(self, *requests):
        self._requests.write(b"".join(encode(request) + b"\n" for request in requests))
        self._requests.flush()

    def receive(self):
        line = self._replies.readline()
        if not line.endswith(b"\n"):
            raise ConnectionResetError("the server hung up")
        return json.loads(line)

    def ask(self, request):
        self.send(request)
        return self.receive()

    def __call__(self, op, **request):
        return self.ask({"op": op, **request})


class Socket(Lines):
    def __init__(self, connection):
        connection.settimeout(PATIENCE)
        self.socket = connection
        super().__init__(connection.makefile("wb"), connection.makefile("rb"))

    def rest(self):
        """All that arrives until the server hangs up."""
        try:
            return self._replies.read()
        except ConnectionResetError:
            return b""

    def close(self):
        for part in (self._requests, self._replies, self.socket):
            with suppress(OSError):
                part.close()


class Http:
    def __init__(self, connection):
        self.connection = connection

    def request(self, method, path, body=None, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        self.connection.request(method, path, body, headers)
        self.response = self.connection.getresponse()
        return self.response.status, self.response.read()

    def post(self, op, request, **headers):
        status, body = self.request(
            "POST", f"/v1/{op}", encode(request), **{"Content_Type": "application/json", **headers}
        )
        return status, json.loads(body)

    def close(self):
        self.connection.close()


class Server:
    """`matcher serve` on a TCP socket and HTTP, with its log in a file."""

    def __init__(self, folder, data, *options, env=None, workers=1):
        self._log = folder / f"server-{time.monotonic_ns()}.log"
        self._clients = []
        listen = ["--socket", ANY_PORT, "--http", ANY_PORT, "--workers", workers]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*MATCHER, "serve", *map(str, [data, *listen, *options])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                # The folder takes what a killed server leaves behind.
                env=environment(TMPDIR=str(folder), **env or {}),
                start_new_session=True,
            )
        self.stdio = Lines(self.process.stdin, self.process.stdout)
        eventually(lambda: len(self.events("ready")) == workers or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.addresses = self.events("ready")[0]["listening"]

    @property
    def log(self):
        return self._log.read_text()

    def events(self, name):
        entries = (json.loads(line) for line in self.log.split("\n")[:-1] if line.startswith("{"))
        return [entry for entry in entries if entry["event"] == name]

    def port(self, transport):
        return int(self.addresses[transport].rpartition(":")[2])

    def socket(self, transport="socket", tls=None):
        if transport == "unix":
            connection = socket.socket(socket.AF_UNIX)
            connection.connect(self.addresses["unix"])
        else:
            connection = socket.create_connection(("127.0.0.1", self.port(transport)))
        return self._keep(
            Socket(tls.wrap_socket(connection, server_hostname="127.0.0.1") if tls else connection)
        )

    def http(self, tls=None):
        kind, more = (
            (http.client.HTTPSConnection, {"context": tls}) if tls else (http.client.HTTPConnection, {})
        )
        return self._keep(Http(kind("127.0.0.1", self.port("http"), timeout=PATIENCE, **more)))

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def close(self):
        if self.process.poll() is None:
            self.kill()
        for part in (*self._clients, self.process.stdin, self.process.stdout):
            part.close()

    def _keep(self, client):
        self._clients.append(client)
        return client


def code(reply):
    return reply["error"]["code"] if "error" in reply else reply["status"]


def ids(reply):
    return [hit["id"] for hit in reply["matches"]]
