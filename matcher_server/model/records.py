"""Records, queries and candidates: what goes into the matcher."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Record = dict[str, str]
"""A record as its owner gave it: their column names, and values as typed. A list is its JSON text."""

Fields = dict[str, str]
"""Values under the rules' field names. A field that is not given is absent."""

SEVERAL = "¦"
"""Stands between a field's values where it has several, so that the usual single value is plain text."""

NO_SOURCE = "-"
"""Names the records without a source, where an id alone could also mean others."""

ProfileName = Literal["search", "duplicate"]


class RecordKey(NamedTuple):
    tenant: str
    """Empty where the data has no tenants."""
    id: str
    source: str = ""
    """The system or table that the id belongs to; empty if none was named."""

    @property
    def qualified_id(self) -> str:
        """Tells the record from those of other sources wherever an id is asked for."""
        return f"{self.source or NO_SOURCE}:{self.id}"


class WindowKey(NamedTuple):
    """Records that have a window key in common are compared."""

    name: str
    parts: tuple[str, ...]

    def __str__(self) -> str:
        return "".join(self.parts).upper()


@dataclass(slots=True)
class Query:
    """A search or duplicate check on its way through the user exits."""

    profile: ProfileName
    tenant: str
    record: Record
    values: Fields
    """The record's cleaned values."""
    keys: list[WindowKey]
    cap: int | None = None
    """The most candidates to score."""
    text: str = ""
    """What was typed into the one box."""
    context: dict[str, str | list[str]] = field(default_factory=dict)
    """What the request carries for the exits, such as the user or a purchasing organisation."""
    filter: dict[str, str | list[str]] = field(default_factory=dict)
    """Filters that exits add to the request's own. They apply before the cap."""


@dataclass(slots=True)
class Candidate:
    """A stored record that is about to be compared with the query."""

    id: str
    record: Record
    values: Fields
    """The cleaned values that will be compared. A change holds for this request only."""
    source: str | None = None


@dataclass(slots=True)
class Entry:
    """A record or query that has been cleaned and is about to get its window keys."""

    record: Record
    values: Fields
    """The cleaned values that keys and grades will use. The record itself stays as it was given."""
    searchable: bool = True
    """False keeps a stored record out of the index: it is never a candidate."""
