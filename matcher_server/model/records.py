"""Records, queries and candidates: what goes into the matcher."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Record = dict[str, str]
"""A record as its owner gave it: their column names, and values as typed."""

Fields = dict[str, str]
"""Values under the rules' field names. A field that is not given is absent."""

ProfileName = Literal["search", "duplicate"]


class RecordKey(NamedTuple):
    tenant: str
    """Empty where the data has no tenants."""
    id: str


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


@dataclass(slots=True)
class Candidate:
    """A stored record that is about to be compared with the query."""

    id: str
    record: Record
    values: Fields
    """The cleaned values that will be compared. A change holds for this request only."""


@dataclass(slots=True)
class Entry:
    """A record or query that has been cleaned and is about to get its window keys."""

    record: Record
    values: Fields
    """The cleaned values that keys and grades will use. The record itself stays as it was given."""
    searchable: bool = True
    """False keeps a stored record out of the index: it is never a candidate."""
