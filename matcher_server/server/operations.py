"""What each op does, and the content of its reply."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from matcher_server.live import Service
from matcher_server.live.engine import Engine
from matcher_server.model.errors import InputError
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


def search(engine: Engine, request: Search) -> Result:
    return (engine.check if type(request) is Check else engine.search)(
        request.record,
        tenant=request.tenant or None,
        limit=request.limit,
        threshold=request.threshold,
        filter=request.filter,
        explain=request.explain,
    )


def compare(engine: Engine, request: Compare) -> Comparison:
    return engine.compare(request.left, request.right, request.profile, tenant=request.tenant or None)


def get(engine: Engine, request: Get) -> Fetched:
    return Fetched(engine.get(_key(engine, request)))


def status(engine: Engine, _request: Request) -> State:
    return State(len(engine), engine.rulebook.version, engine.rulebook.exits)


def upsert(service: Service, request: Upsert) -> Written:
    records = request.records
    if request.tenant:
        with service.lock:
            tenant = service.engine.tenant(request.tenant)
        records = [_of_tenant(service.engine, record, tenant) for record in records]
    return Written([key.id for key in service.upsert(records, request.unless_duplicate)])


def delete(service: Service, request: Delete) -> Deleted:
    if request.id_was_number:
        service.catch_up()
    with service.lock:
        key = _key(service.engine, request)
    return Deleted(service.delete(key))


def _key(engine: Engine, request: Get) -> RecordKey:
    ids = engine.rulebook.mapping.possible_ids(request.id) if request.id_was_number else [request.id]
    keys = [RecordKey(engine.tenant(request.tenant), id) for id in ids]
    return next((key for key in keys if engine.get(key) is not None), keys[0])


def _of_tenant(engine: Engine, record: Record, tenant: str) -> Record:
    """A stored record carries its tenant, since its key is taken from it again at each start."""
    own = engine.rulebook.mapping.fields(record).get("tenant")
    if own not in (None, tenant):
        raise InputError(f"the request is for tenant {tenant!r}, but a record for tenant {own!r}")
    return record if own else {**record, "tenant": tenant}


READS: dict[str, Callable[[Engine, Any], Any]] = {
    "search": search,
    "check": search,
    "compare": compare,
    "get": get,
    "status": status,
}
WRITES: dict[str, Callable[[Service, Any], Any]] = {"upsert": upsert, "delete": delete}
