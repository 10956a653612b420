"""The workbench's HTTP routes: the page's files, and the questions that the page asks."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import orjson
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from matcher_server.live import Service
from matcher_server.live.service import Columns
from matcher_server.model.errors import MatcherError
from matcher_server.model.records import RecordKey
from matcher_server.rules.folder import describe
from matcher_server.rules.models import Probability
from matcher_server.server.errors import BadRequest
from matcher_server.server.http.app import read_body
from matcher_server.workbench import lookups
from matcher_server.workbench.decisions import LabelsFile, pair_of
from matcher_server.workbench.display import Json
from matcher_server.workbench.pair_scan import Unfinished
from matcher_server.workbench.session import Label, ReviewSession

_PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)


class Question(BaseModel, extra="forbid", allow_inf_nan=False):
    """A GET's query or a POST's body."""


class Typed(Question, extra="allow"):
    tenant: str = ""


class Ids(Question):
    tenant: str = ""
    left: str
    right: str


class Decision(Ids):
    label: Label


class Scope(Question):
    pattern: str | None = None


class PatternChange(Question):
    pattern: str
    probability: Probability


Asked = TypeVar("Asked", bound=Question)


def workbench_routes(service: Service, data: str, columns: Columns, labels: LabelsFile) -> list[Route]:
    session = ReviewSession(service, data, columns, labels)

    def route(method: str, name: str, kind: type[Asked], answer: Callable[[Asked], Json | None]) -> Route:
        async def endpoint(request: Request) -> Response:
            body = await read_body(request) if method == "POST" else orjson.dumps(dict(request.query_params))
            reply = await run_in_threadpool(_reply, service, answer, _parsed(body, kind, name))
            return Response(orjson.dumps(reply), media_type="application/json")

        return Route(f"/workbench/{name}", endpoint, methods=[method])

    def decide(asked: Decision) -> None:
        keys = RecordKey(asked.tenant, asked.left), RecordKey(asked.tenant, asked.right)
        session.decide(pair_of(*keys), asked.label)

    return [
        *(_file(path) for path in _PAGE.iterdir() if path.suffix in _TYPES),
        route("GET", "outline", Question, lambda _: lookups.outline(service)),
        route("GET", "search", Typed, lambda it: lookups.search(service, it.tenant, it.model_extra or {})),
        route("GET", "why", Ids, lambda it: lookups.why(service, it.tenant, it.left, it.right)),
        route("GET", "review", Scope, lambda it: session.review(it.pattern)),
        route("GET", "rules", Question, lambda _: session.rules()),
        route("GET", "preview", PatternChange, lambda it: session.preview(it.pattern, it.probability)),
        route("POST", "decide", Decision, decide),
        route("POST", "save", PatternChange, lambda it: session.save(it.pattern, it.probability)),
    ]


def _file(path: Path) -> Route:
    content = path.read_bytes()

    async def endpoint(_request: Request) -> Response:
        return Response(content, media_type=_TYPES[path.suffix], headers={"content-security-policy": _POLICY})

    return Route("/" if path.name == "index.html" else f"/workbench/{path.name}", endpoint)


def _parsed(body: bytes, kind: type[Asked], name: str) -> Asked:
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        raise BadRequest(describe(error, None, name)) from None


def _reply(service: Service, answer: Callable[[Any], Json | None], asked: Question) -> Json:
    if not service.ready():
        service.catch_up()
    try:
        return {"status": "ok", **(answer(asked) or {})}
    except Unfinished as progress:
        return {"status": "unfinished", "step": progress.step, "share": progress.share}
    except OSError as error:
        raise MatcherError(str(error)) from error
