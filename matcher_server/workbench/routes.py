"""The workbench's HTTP routes: the page's files, and the page's queries and actions."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import orjson
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from matcher_server.live import Service
from matcher_server.model.errors import InputError, MatcherError
from matcher_server.rules.folder import describe
from matcher_server.server.errors import BadRequest
from matcher_server.server.http.app import read_body
from matcher_server.workbench import arguments
from matcher_server.workbench.arguments import Arguments
from matcher_server.workbench.background import Unfinished
from matcher_server.workbench.display import Json
from matcher_server.workbench.ledger import Overtaken
from matcher_server.workbench.session import ReviewSession
from matcher_server.workbench.views import clusters, decisions, overview, review, rules, search, why

_PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

View = Callable[..., Json]

_QUERIES: dict[str, tuple[type[Arguments], View]] = {
    "outline": (Arguments, overview.outline),
    "setup": (Arguments, overview.setup),
    "progress": (Arguments, overview.progress),
    "download": (arguments.Download, overview.download),
    "search": (arguments.Typed, search.search),
    "why": (arguments.Ids, why.why),
    "review": (arguments.NextPair, review.review),
    "clusters": (arguments.Listing, clusters.listing),
    "cluster": (arguments.Cluster, clusters.cluster),
    "history": (arguments.History, decisions.history),
    "rules": (Arguments, rules.rules),
    "preview": (arguments.PatternChange, rules.preview),
}
_ACTIONS: dict[str, tuple[type[Arguments], View]] = {
    "correct": (arguments.Correction, overview.correct),
    "skip": (arguments.Skip, review.skip),
    "decide": (arguments.PairDecision, decisions.decide),
    "undo": (arguments.Undo, decisions.undo),
    "split": (arguments.Split, clusters.split),
    "join": (arguments.Join, clusters.join),
    "save": (arguments.PatternChange, rules.save),
}


def workbench_routes(service: Service, session: ReviewSession) -> list[Route]:
    session.start(service)

    def route(method: str, name: str, kind: type[Arguments], view: View) -> Route:
        async def endpoint(request: Request) -> Response:
            body = await read_body(request) if method == "POST" else orjson.dumps(dict(request.query_params))
            edition = request.query_params.get("edition") if method == "POST" else None
            reply = await run_in_threadpool(_reply, session, view, _parsed(body, kind, name), edition)
            return Response(orjson.dumps(reply), media_type="application/json")

        return Route(f"/workbench/{name}", endpoint, methods=[method])

    async def downloaded(request: Request) -> Response:
        try:
            path = session.downloads.file(request.path_params["ticket"])
        except Unfinished:
            raise InputError("this download is not written yet") from None
        return FileResponse(path, filename=path.name)

    return [
        *(_file(path) for path in _PAGE.iterdir() if path.suffix in _TYPES),
        *(route("GET", name, *how) for name, how in _QUERIES.items()),
        *(route("POST", name, *how) for name, how in _ACTIONS.items()),
        Route("/workbench/downloads/{ticket}", downloaded),
    ]


def _file(path: Path) -> Route:
    content = path.read_bytes()

    async def endpoint(_request: Request) -> Response:
        return Response(content, media_type=_TYPES[path.suffix], headers={"content-security-policy": _POLICY})

    return Route("/" if path.name == "index.html" else f"/workbench/{path.name}", endpoint)


def _parsed(body: bytes, kind: type[Arguments], name: str) -> Arguments:
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        raise BadRequest(describe(error, None, name)) from None


def _reply(session: ReviewSession, view: View, asked: Arguments, edition: str | None) -> Json:
    """`edition` is that of the records which the steward was looking at."""
    if not session.service.ready():
        session.service.catch_up()
    try:
        # A search needs only the engine, and so need not wait while the rest is tuned or read again.
        with nullcontext() if view is search.search else session.in_use():
            if edition not in (None, session.edition):
                raise Overtaken("nothing was written: the data has changed since this was shown")
            answer = {"status": "ok", **view(session, **dict(asked)), "edition": session.edition}
    except Unfinished as progress:
        answer = {"status": "unfinished", "step": progress.step, "share": progress.share}
    except OSError as error:
        raise MatcherError(str(error)) from error
    return answer | {"troubles": list(session.troubles.values())}
