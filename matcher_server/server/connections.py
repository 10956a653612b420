"""A worker's open connections: how many there may be, how long they may idle, and how they end."""

import asyncio
from time import monotonic
from typing import Protocol

from prometheus_client import Gauge

from matcher_server.server import limits
from matcher_server.server.errors import TooManyConnections


class ClientConnection(Protocol):
    transport: asyncio.Transport
    active_at: float
    """When it was opened or last answered. Sending a request drop by drop does not count."""

    @property
    def working(self) -> bool:
        """Whether the client is waiting for us, rather than we for the client."""

    def shutdown(self) -> None:
        """Close, once the requests that have arrived are answered."""


class Connections:
    def __init__(self, most: int, idle_seconds: float, gauge: Gauge) -> None:
        self._most = most
        self.idle_seconds = idle_seconds
        self._gauge = gauge
        self._open: set[ClientConnection] = set()

    def admit(self, connection: ClientConnection) -> None:
        if len(self._open) >= self._most:
            raise TooManyConnections(f"this worker already has its {self._most} connections; try again")
        self._open.add(connection)
        self._gauge.set(len(self._open))

    def forget(self, connection: ClientConnection) -> None:
        self._open.discard(connection)
        self._gauge.set(len(self._open))

    async def drop_idle(self) -> None:
        while True:
            await asyncio.sleep(min(1, self.idle_seconds / 2))
            long_ago = monotonic() - self.idle_seconds
            for connection in list(self._open):
                if connection.active_at < long_ago and not connection.working:
                    connection.transport.abort()

    async def close(self) -> None:
        deadline = monotonic() + limits.GRACE_SECONDS
        while self._open and monotonic() < deadline:
            # Each time round, for those whose TLS handshake has ended since.
            for connection in list(self._open):
                connection.shutdown()
            await asyncio.sleep(0.02)
        for connection in list(self._open):
            connection.transport.abort()


def address_of(transport: asyncio.BaseTransport) -> str:
    peer = transport.get_extra_info("peername")
    return str(peer[0]) if isinstance(peer, tuple) else "unix"
