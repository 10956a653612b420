"""The arguments that the page may send to each of the views' functions."""

from typing import Annotated

from pydantic import BaseModel, Field, Json

from matcher_server.model.decisions import Choice
from matcher_server.rules.models import Probability
from matcher_server.workbench.downloads import Format, Table
from matcher_server.workbench.views import clusters

Count = Annotated[int, Field(ge=0, lt=2**63)]
Token = Annotated[str, Field(pattern=r"^[0-9a-z]{1,40}$")]


class Arguments(BaseModel, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True):
    """A GET's query or a POST's body. Its fields are the arguments of the view's function."""


class InTenant(Arguments):
    tenant: str = ""


class Typed(InTenant):
    text: str = ""
    fields: Json[dict[str, str]] = {}


class Ids(InTenant):
    left: str
    right: str


class NextPair(InTenant):
    tab: Token
    pattern: str = ""
    left: str = ""
    right: str = ""


class Skip(Ids):
    skipped: bool


class PairDecision(Ids):
    decision: Choice
    seen: Count | None = None
    by: str = ""
    reason: str = ""


class Undo(Arguments):
    after: Count
    entries: Count
    by: str = ""


class History(Arguments):
    text: str = ""
    start: Count = 0


class Listing(Arguments):
    order: clusters.Order = "largest"
    start: Count = 0


class Cluster(InTenant):
    id: str
    other: str = ""
    start: Count = 0


class Split(InTenant):
    id: str
    size: Count
    by: str = ""


class Join(Split):
    other: str


class PatternChange(Arguments):
    pattern: str
    probability: Probability


class Correction(Arguments, str_strip_whitespace=False):
    columns: dict[str, str]


class Download(Arguments):
    ticket: Token
    table: Table
    format: Format
