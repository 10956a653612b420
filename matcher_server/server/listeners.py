"""Opens the sockets to listen on, before the data is loaded, so that a bad address fails at once."""

import ipaddress
import os
import socket
import ssl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from matcher_server.model.errors import InputError, MatcherError
from matcher_server.runtime.system import IS_POSIX
from matcher_server.server.settings import ServerSettings

BACKLOG = 1024


class Listener(NamedTuple):
    transport: Literal["socket", "unix", "http"]
    socket: socket.socket

    @property
    def address(self) -> str:
        name = self.socket.getsockname()
        if isinstance(name, str):
            return name
        return f"[{name[0]}]:{name[1]}" if ":" in name[0] else f"{name[0]}:{name[1]}"


@contextmanager
def open_listeners(settings: ServerSettings) -> Iterator[list[Listener]]:
    with ExitStack() as stack:
        listeners = []
        if settings.socket:
            listeners.append(Listener("socket", stack.enter_context(_tcp(settings.socket, settings))))
        if settings.http:
            listeners.append(Listener("http", stack.enter_context(_tcp(settings.http, settings))))
        if settings.unix:
            listeners.append(Listener("unix", stack.enter_context(_unix(settings.unix))))
        yield listeners


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def tls_context(settings: ServerSettings) -> ssl.SSLContext | None:
    if settings.tls_cert is None:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        # Without a password of ours, OpenSSL would wait for one to be typed.
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    except OSError as error:
        files = " and ".join(str(path) for path in (settings.tls_cert, settings.tls_key) if path)
        raise InputError(
            f"{files}: not a PEM certificate with its unencrypted key ({error.strerror})"
        ) from None
    return context


@contextmanager
def _tcp(address: str, settings: ServerSettings) -> Iterator[socket.socket]:
    """Bound but not yet listening: connections are refused until the server can answer them."""
    host, _, port = address.rpartition(":")
    if not (port.isascii() and port.isdigit() and int(port) < 1 << 16):
        raise InputError(f"{address!r} is not an address; write HOST:PORT, such as 127.0.0.1:7700")
    try:
        found = socket.getaddrinfo(host.strip("[]") or "127.0.0.1", int(port), type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise InputError(f"{address}: there is no such host") from None
    family, _, _, _, where = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    if not is_loopback(str(where[0])) and not settings.tokens:
        raise InputError(f"{address} is open to other machines; set MATCHER_TOKEN, or listen on 127.0.0.1")
    with socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        if IS_POSIX:  # On Windows it would let a second server take the same port.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            listener.bind(where)
        except OSError as error:
            raise MatcherError(f"cannot listen on {address}: {error.strerror}") from None
        yield listener


@contextmanager
def _unix(path: Path) -> Iterator[socket.socket]:
    if path.is_socket() and _abandoned(path):
        path.unlink()
    with socket.socket(socket.AF_UNIX) as listener:
        # Private from the first moment, which a chmod afterwards would not be.
        umask = os.umask(0o177)
        try:
            listener.bind(str(path))
        except OSError as error:
            raise MatcherError(f"cannot listen on {path}: {error.strerror or error}") from None
        finally:
            os.umask(umask)
        # Clients take the file as the sign to connect, and another server would take it for abandoned.
        listener.listen(BACKLOG)
        try:
            yield listener
        finally:
            path.unlink(missing_ok=True)


def _abandoned(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        try:
            probe.connect(str(path))
        except OSError as error:
            return isinstance(error, ConnectionRefusedError)
    return False
