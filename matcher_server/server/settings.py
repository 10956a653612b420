"""What a server is to serve, and how."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from matcher_server.model.errors import InputError
from matcher_server.runtime.system import IS_POSIX
from matcher_server.server import limits
from matcher_server.server.access import AccessTokens

if TYPE_CHECKING:
    from starlette.routing import BaseRoute

    from matcher_server.live import Service


@dataclass(frozen=True)
class ServerSettings:
    data: str = field(repr=False)
    """A table file or a store. A URL may hold a password."""
    config: Path | None = None
    columns: Mapping[str, str] | None = None
    show_columns: bool = False
    stdio: bool = False
    socket: str | None = None
    unix: Path | None = None
    http: str | None = None
    tokens: AccessTokens = field(default_factory=AccessTokens.from_environment)
    tls_cert: Path | None = None
    tls_key: Path | None = None
    workers: int = 1
    max_connections: int = limits.CONNECTIONS
    idle_timeout: float = limits.IDLE_SECONDS
    log_requests: bool = False
    routes: "Callable[[Service], Sequence[BaseRoute]] | None" = None
    """Makes further HTTP routes, once the data is loaded."""
    on_ready: Callable[[dict[str, str]], object] | None = None
    """Told each transport's address, once requests are answered."""

    def __post_init__(self) -> None:
        if not (self.stdio or self.socket or self.unix or self.http):
            raise InputError(
                "say where to listen: --stdio, --socket HOST:PORT, --unix PATH or --http HOST:PORT"
            )
        if not IS_POSIX and (self.unix or self.workers > 1):
            raise InputError("--unix and --workers need Linux or macOS; on Windows, use --socket or --http")
        if self.stdio and self.workers > 1:
            raise InputError("--stdio has one client, and so one worker; leave out --workers")
        if self.data in ("-", "/dev/stdin") and (self.stdio or self.workers > 1):
            raise InputError("with --stdio or --workers the data cannot come from standard input")
        if self.tls_key and not self.tls_cert:
            raise InputError("--tls-key needs --tls-cert")
        if self.tls_cert and not (self.socket or self.http):
            raise InputError("TLS is for --socket and --http")
