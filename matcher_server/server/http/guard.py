"""The access rules of every HTTP route: the token, and keeping web pages out."""

import base64
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from matcher_server.model.errors import MatcherError
from matcher_server.server.access import AccessTokens, Caller, Right
from matcher_server.server.errors import Forbidden, WrongContentType
from matcher_server.server.listeners import is_loopback

_PUBLIC = {"/health", "/openapi.json"}
_SAFE_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


class Guard:
    """Lets a request through with its `Caller` in `scope["caller"]`, or refuses it."""

    def __init__(
        self, app: ASGIApp, tokens: AccessTokens, refuse: Callable[[MatcherError, Caller], Response]
    ) -> None:
        self._app = app
        self._tokens = tokens
        self._refuse = refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_SAFE_HEADERS]
            await send(message)

        caller = scope["caller"] = Caller(self._tokens, (scope.get("client") or ("unknown",))[0])
        app = self._app
        try:
            self._check(scope, caller)
        except MatcherError as error:
            app = self._refuse(error, caller)
        await app(scope, receive, send_safely)

    def _check(self, scope: Scope, caller: Caller) -> None:
        headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        host = headers.get(b"host", "").lower()
        # A page can point its own domain at 127.0.0.1, but its requests still name that domain.
        if not self._tokens and not _names_this_machine(host):
            raise Forbidden("without a token, this server answers only under localhost or a loopback address")
        if b"origin" in headers and headers[b"origin"].lower().partition("://")[2] != host:
            raise Forbidden("this server does not answer pages from other sites")
        reading = scope["method"] in ("GET", "HEAD")
        if reading and scope["path"] in _PUBLIC:
            return
        scheme, _, credentials = headers.get(b"authorization", "").partition(" ")
        caller.show(_token(scheme.lower(), credentials.strip()))
        # Under /v1 every op is a POST, and the handler knows which of them write.
        caller.right.require(Right.READ if reading or scope["path"].startswith("/v1/") else Right.WRITE)
        # A page may send a form or plain text to any site unasked, but neither JSON nor a bearer token.
        if not reading and not (self._tokens and scheme.lower() == "bearer"):
            _require_json(headers)


def _token(scheme: str, credentials: str) -> str:
    """A browser or an SM59 destination gives the token as the password of basic authentication."""
    if scheme == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).decode().partition(":")[2]
    return credentials if scheme == "bearer" else ""


def _names_this_machine(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return False
    return name == "localhost" or is_loopback(name)


def _require_json(headers: dict[bytes, str]) -> None:
    kind = headers.get(b"content-type", "").partition(";")[0].strip().lower()
    has_body = headers.get(b"content-length", "0") != "0" or b"transfer-encoding" in headers
    if kind != "application/json" and (kind or has_body):
        raise WrongContentType("send the header `Content-Type: application/json`")
