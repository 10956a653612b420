"""The OpenAPI description, made from the request models and the contents of the replies."""

from importlib.metadata import version
from typing import Any, Literal, get_type_hints

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from matcher_server.model.decisions import HistoryEntry
from matcher_server.model.results import Hit
from matcher_server.server import operations
from matcher_server.server.errors import HTTP_STATUS
from matcher_server.server.requests import REQUESTS


class Problem(BaseModel):
    code: str
    message: str


class Failure(BaseModel):
    """Never to be taken for "no duplicates"."""

    ref: Any = None
    status: Literal["error", "insufficient_input"]
    error: Problem
    matches: list[Hit] = []
    """The duplicates, when they are why a write was refused."""
    decisions: list[HistoryEntry] = []
    """Those that a refused decision contradicts."""


class Success(BaseModel):
    ref: Any = None
    status: Literal["ok"]


def describe() -> dict[str, Any]:
    functions = {
        **operations.READS,
        **operations.SLOW_READS,
        **operations.WRITES,
        "reload": operations.status,
    }
    contents = {op: get_type_hints(function)["return"] for op, function in functions.items()}
    mode: JsonSchemaMode = "validation"
    kinds = dict.fromkeys([*REQUESTS.values(), *contents.values(), Success, Failure])
    references, definitions = TypeAdapter.json_schemas(
        [(kind, mode, TypeAdapter(kind)) for kind in kinds], ref_template="#/components/schemas/{model}"
    )
    schema = {kind: references[kind, mode] for kind in kinds}

    failures = {
        str(status): _json(
            ", ".join(code for code in HTTP_STATUS if HTTP_STATUS[code] == status), schema[Failure]
        )
        for status in sorted(set(HTTP_STATUS.values()) - {200})
    }
    paths: dict[str, Any] = {
        f"/v1/{op}": {
            "post": {
                "operationId": op,
                "summary": request.__doc__,
                "requestBody": _json("The request; `op` may be left out.", schema[request]),
                "responses": {
                    "200": _json("ok", {"allOf": [schema[Success], schema[contents[op]]]}),
                    **failures,
                },
            }
        }
        for op, request in REQUESTS.items()
    }
    paths["/health"] = {
        "get": {
            "operationId": "health",
            "summary": "Whether this server can answer searches.",
            "security": [],
            "responses": {
                "200": _json("ok", schema[Success]),
                "403": failures["403"],
                "503": failures["503"],
            },
        }
    }
    paths["/metrics"] = {
        "get": {
            "operationId": "metrics",
            "summary": "Metrics in Prometheus's text format.",
            "responses": {
                "200": {"description": "ok", "content": {"text/plain": {"schema": {"type": "string"}}}},
                "401": failures["401"],
                "403": failures["403"],
            },
        }
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "matcher-server", "version": version("matcher-server")},
        "paths": paths,
        "security": [{"bearer": []}, {"basic": []}],
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {scheme: {"type": "http", "scheme": scheme} for scheme in ("bearer", "basic")},
        },
    }


def _json(description: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
