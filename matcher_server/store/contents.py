"""What a store hands to its readers: its records, its changes, and the points of its history."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import polars as pl

from matcher_server.columns.sources import Remembered
from matcher_server.model.decisions import Decision
from matcher_server.model.records import Record, RecordKey


class Session(Protocol):
    """A database connection. Parameters are marked with `?`."""

    def execute(self, sql: str, parameters: Sequence[Any] = ..., /) -> Any: ...


Ask = Callable[[str, Sequence[Any]], list[Any]]
"""Gives the rows of a query."""


def asking(session: Session) -> Ask:
    return lambda sql, parameters: list(session.execute(sql, parameters).fetchall())


class Moment(NamedTuple):
    """A point in a store's history."""

    position: int
    stamp: int | None


class Change(NamedTuple):
    position: int
    key: RecordKey
    record: Record | None
    """None if the record was deleted."""
    stamp: int | None = None
    """Only the last change of a transaction has one."""


class DecisionChange(NamedTuple):
    """A change that is a decision. Who made it and why stays in the store."""

    position: int
    decision: Decision
    stamp: int | None = None


class Contents(NamedTuple):
    """A store's records at one moment."""

    table: pl.DataFrame
    keys: pl.DataFrame
    readings: Remembered
    position: int
    samples: list[Change]
    """The oldest and the newest record with their keys, if there are any."""
    decisions: pl.DataFrame
    """Those that stand: `tenant`, `left_source`, `left_id`, `right_source`, `right_id` and `same`."""
    is_old: bool = False
    """Whether the store is of format 1, whose changes cannot be followed."""
    stamp: int | None = None


Rekey = Callable[[Contents, Callable[[RecordKey], Record]], Contents]
"""Gives the contents of a store of format 1 their sources. It may fetch a record by its old key."""


def keep_keys(contents: Contents, _fetch: Callable[[RecordKey], Record]) -> Contents:
    return contents
