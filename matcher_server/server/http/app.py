"""The HTTP routes, all on the one request handler."""

import asyncio
from collections.abc import Sequence
from functools import cache

import orjson
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp

from matcher_server.model.errors import MatcherError, TooLarge
from matcher_server.server import limits, replies
from matcher_server.server.access import AccessTokens, Caller
from matcher_server.server.errors import HTTP_STATUS, BadRequest, NotFound, WrongMethod
from matcher_server.server.handler import Answer, Handler
from matcher_server.server.http.guard import Guard
from matcher_server.server.http.openapi import describe
from matcher_server.server.parsing import TOO_LARGE
from matcher_server.server.replies import Reply
from matcher_server.server.requests import REQUESTS

_JSON = "application/json"


def make_app(handler: Handler, tokens: AccessTokens, routes: Sequence[BaseRoute] = ()) -> ASGIApp:
    """The server's app, with further `routes` under the same access rules.

    On those a GET needs a token that may read, and any other method one that may write. They can
    use `read_body`, and a `MatcherError` that they raise becomes an error reply.
    """

    def refuse(error: MatcherError, caller: Caller) -> Response:
        return _response(handler.refuse(error, caller))

    def operation(op: str) -> Route:
        async def endpoint(request: Request) -> Response:
            body = await read_body(request) or b"{}"
            return _response(await _reply(handler.answer(body, request.scope["caller"], op)))

        return Route(f"/v1/{op}", endpoint, methods=["POST"])

    async def health(_request: Request) -> Response:
        reply = await _reply(handler.answer(b"{}", Caller(AccessTokens(), "health"), "status"))
        if reply.code == "ok":
            return Response(b'{"status":"ok"}\n', media_type=_JSON)
        # Anybody may ask, so the details stay in the log.
        error = MatcherError("this server cannot answer searches; its log says why")
        error.code = reply.code
        return Response(replies.failure(error).line, 503, media_type=_JSON)

    async def metrics(_request: Request) -> Response:
        return Response(handler.metrics.exposition(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def openapi(_request: Request) -> Response:
        return Response(_description(), media_type=_JSON)

    async def failed(request: Request, error: Exception) -> Response:
        assert isinstance(error, MatcherError)
        return refuse(error, request.scope["caller"])

    async def misdirected(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        hint = f"POST to /v1/OP, where OP is one of: {', '.join(REQUESTS)}"
        if error.status_code == 404:
            return await failed(request, NotFound(f"there is no such path; {hint}"))
        response = await failed(request, WrongMethod(f"this path does not take {request.method}; {hint}"))
        response.headers.update(error.headers or {})
        return response

    app = Starlette(
        routes=[
            *map(operation, REQUESTS),
            Route("/health", health),
            Route("/metrics", metrics),
            Route("/openapi.json", openapi),
            *routes,
        ],
        exception_handlers={MatcherError: failed, 404: misdirected, 405: misdirected},
    )
    # A client that does not follow redirects would get an empty body, with no error in it.
    app.router.redirect_slashes = False
    return Guard(app, tokens, refuse)


async def read_body(request: Request) -> bytes:
    """The body, refused as soon as it is known to be too large."""
    if int(request.headers.get("content-length", 0)) > limits.REQUEST_BYTES:
        raise TooLarge(TOO_LARGE)
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limits.REQUEST_BYTES:
                raise TooLarge(TOO_LARGE)
    except ClientDisconnect:
        raise BadRequest("the connection ended before the body did") from None
    return bytes(body)


async def _reply(answer: Answer) -> Reply:
    return answer if isinstance(answer, Reply) else await asyncio.wrap_future(answer)


def _response(reply: Reply) -> Response:
    response = Response(reply.line, HTTP_STATUS.get(reply.code, 500), media_type=_JSON)
    if reply.code == "unauthorized":
        for scheme in ("Bearer", "Basic"):
            response.headers.append("WWW-Authenticate", f'{scheme} realm="matcher"')
    return response


@cache
def _description() -> bytes:
    return orjson.dumps(describe())
