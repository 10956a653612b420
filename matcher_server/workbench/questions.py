"""What the page may ask and send, for each of the views' functions."""

from typing import Annotated

from pydantic import BaseModel, Field, Json

from matcher_server.model.decisions import Choice
from matcher_server.rules.models import Probability
from matcher_server.workbench.downloads import Format, Table
from matcher_server.workbench.views import clusters

Count = Annotated[int, Field(ge=0, lt=2**63)]
Token = Annotated[str, Field(pattern=r"^[0-9a-z]{1,40}$")]


class Question(BaseModel, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True):
    """A GET's query or a POST's body. Its fields are the arguments of the view's function."""


class InTenant(Question):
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


class Decide(Ids):
    decision: Choice
    seen: Count | None = None
    by: str = ""
    reason: str = ""


class Undo(Question):
    after: Count
    entries: Count
    by: str = ""


class History(Question):
    text: str = ""
    start: Count = 0


class Listing(Question):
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


class PatternChange(Question):
    pattern: str
    probability: Probability


class Correction(Question, str_strip_whitespace=False):
    columns: dict[str, str]


class Download(Question):
    ticket: Token
    table: Table
    format: Format
