"""What each op does, and the content of its reply."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from matcher_server.live import Service
from matcher_server.model.records import Record, RecordKey
from matcher_server.model.results import Comparison, Result
from matcher_server.server.requests import Check, Compare, Delete, Get, Request, Search, Upsert


@dataclass(slots=True)
class Fetched:
    record: Record | None


@dataclass(slots=True)
class Written:
    ids: list[str]


@dataclass(slots=True)
class Deleted:
    deleted: bool
    """False if there was no such record."""


@dataclass(slots=True)
class State:
    records: int
    rules_version: str
    exits: list[str]


def search(service: Service, request: Search) -> Result:
    return service.look_up(
        "duplicate" if type(request) is Check else "search",
        request.record,
        tenant=request.tenant or None,
        limit=request.limit,
        threshold=request.threshold,
        filter=request.filter,
        explain=request.explain,
    )


def compare(service: Service, request: Compare) -> Comparison:
    return service.compare(request.left, request.right, request.profile, tenant=request.tenant or None)


def get(service: Service, request: Get) -> Fetched:
    return Fetched(service.get(RecordKey(request.tenant, request.id)))


def status(service: Service, _request: Request) -> State:
    return State(service.outline().records, service.rulebook.version, service.rulebook.exits)


def upsert(service: Service, request: Upsert) -> Written:
    records = service.with_tenant(request.records, request.tenant) if request.tenant else request.records
    return Written([key.id for key in service.upsert(records, request.unless_duplicate)])


def delete(service: Service, request: Delete) -> Deleted:
    return Deleted(service.delete(RecordKey(request.tenant, request.id)))


READS: dict[str, Callable[[Service, Any], Any]] = {
    "search": search,
    "check": search,
    "compare": compare,
    "get": get,
    "status": status,
}
WRITES: dict[str, Callable[[Service, Any], Any]] = {"upsert": upsert, "delete": delete}
