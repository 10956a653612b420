"""uvicorn's HTTP connection, under the limits that the line sockets have."""

import asyncio
import math
from collections.abc import Callable, Sized
from email.utils import formatdate
from http import HTTPStatus
from time import monotonic

from starlette.types import ASGIApp
from uvicorn import Config
from uvicorn.protocols.http.flow_control import FlowControl
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.server import ServerState

from matcher_server.model.errors import MatcherError, TooLarge
from matcher_server.server import limits
from matcher_server.server.access import AccessTokens, Caller
from matcher_server.server.connections import Connections, address_of
from matcher_server.server.errors import HTTP_STATUS, BadRequest, TooManyConnections
from matcher_server.server.handler import Handler


def http_connections(
    app: ASGIApp, handler: Handler, connections: Connections
) -> Callable[[], asyncio.Protocol]:
    config = Config(
        app,
        ws="none",
        lifespan="off",
        interface="asgi3",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_keep_alive=math.ceil(connections.idle_seconds),
    )
    state = ServerState()
    return lambda: _HttpConnection(config, state, handler, connections)


class _Backpressure(FlowControl):
    """uvicorn reads on after each response, so requests that are sent ahead would pile up without end."""

    def __init__(self, transport: asyncio.Transport, waiting: Sized) -> None:
        super().__init__(transport)
        self._waiting = waiting

    def resume_reading(self) -> None:
        if not self._waiting:
            super().resume_reading()


class _HttpConnection(HttpToolsProtocol):
    """uvicorn alone sets no limit on the size of headers, or on the time that a request takes to arrive."""

    def __init__(
        self, config: Config, state: ServerState, handler: Handler, connections: Connections
    ) -> None:
        super().__init__(config, state, app_state={})
        self._handler = handler
        self._connections = connections
        self._bytes_without_progress = 0
        self.active_at = monotonic()

    @property
    def working(self) -> bool:
        cycle = self.cycle
        return bool(cycle and not (cycle.more_body or cycle.response_complete or self.flow.write_paused))

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.flow = _Backpressure(transport, self.pipeline)
        try:
            self._connections.admit(self)
        except TooManyConnections as error:
            self._turn_away(error)

    def connection_lost(self, exc: Exception | None) -> None:
        self._connections.forget(self)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._bytes_without_progress += len(data)
        super().data_received(data)
        if self._bytes_without_progress > limits.HEADER_BYTES:
            self._turn_away(TooLarge(f"the headers may have {limits.HEADER_BYTES >> 10} KiB"))

    def on_headers_complete(self) -> None:
        self._bytes_without_progress = 0
        self.server_state.default_headers = [(b"date", formatdate(usegmt=True).encode())]
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._bytes_without_progress = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        self.active_at = monotonic()
        super().on_response_complete()

    def send_400_response(self, msg: str) -> None:
        self._turn_away(BadRequest("the request is not valid HTTP"))

    def _turn_away(self, error: MatcherError) -> None:
        if self.transport.is_closing():
            return
        line = self._handler.refuse(error, Caller(AccessTokens(), address_of(self.transport))).line
        status = HTTPStatus(HTTP_STATUS[error.code])
        head = (
            f"HTTP/1.1 {status.value} {status.phrase}\r\n"
            f"content-type: application/json\r\ncontent-length: {len(line)}\r\nconnection: close\r\n\r\n"
        )
        self.transport.write(head.encode() + line)
        self.transport.close()
