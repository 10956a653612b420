"""The Python API: search, check and keep partners from a program. `docs/searching.md` is the guide."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, Unpack, get_args

from matcher_server.columns.mapped_table import records_of
from matcher_server.columns.readings import Reading
from matcher_server.live import MemoryService, Service, open_service
from matcher_server.live.engine import LookupOptions
from matcher_server.model.decisions import Choice, Decision, Despite, Member, Partner, Reference
from matcher_server.model.errors import InputError, MatcherError, unknown
from matcher_server.model.records import NO_SOURCE, ProfileName, Record, RecordKey
from matcher_server.model.results import Comparison, Explanation, Hit, Result
from matcher_server.pipeline.rulebook import load_rulebook
from matcher_server.rules.models import PROFILES
from matcher_server.tables import TableLike, as_table

RecordLike = Mapping[str, Any]
"""Values by column name. Numbers and dates are spelt as text, and None is not given."""
Named = str | Mapping[str, str] | Hit | Member | Reference
"""A stored record: its id, `source:id`, a dict of both, or as a result gave it."""


class Matcher:
    """Some records under some rules. Any thread may call any method.

    `data` is a table file (read-only), a store, or a table in memory: Polars, pandas, Arrow or a list of
    dicts. Writes to a table in memory last as long as the matcher, and leave the table itself as it was.
    `config` is a folder of rules; without it the shipped ones apply. `columns` says what some
    of a table's columns hold, where the guess is wrong.
    """

    def __init__(
        self,
        data: TableLike = (),
        config: Path | str | None = None,
        *,
        columns: Mapping[str, str] | None = None,
    ) -> None:
        if isinstance(data, str | Path):
            self._service = open_service(data, Path(config) if config else None, columns)
        else:
            self._service = MemoryService(load_rulebook(config), data, columns)

    def search(self, record: RecordLike | str = "", **options: Unpack[LookupOptions]) -> Result:
        """The partners that fit these fields, or these words from any fields, best first.

        Give both as `search(record, text=...)`. Too little to look up raises InsufficientInput.
        """
        if isinstance(record, str):
            if record and options.get("text"):
                raise InputError("the text is given twice")
            options["text"] = record or options.get("text")
            record = {}
        return self._current().look_up("search", _as_record(record), **_checked(options))

    def check(self, record: RecordLike, **options: Unpack[LookupOptions]) -> Result:
        """The stored partners that may be the same as this one.

        With a stored id it never finds itself, and the fields that are not given are the stored record's.
        """
        return self._current().look_up("duplicate", _as_record(record), **_checked(options))

    def compare(
        self,
        left: RecordLike,
        right: RecordLike,
        profile: ProfileName = "duplicate",
        *,
        tenant: str | None = None,
    ) -> Comparison:
        """Judge two records, stored or not. In the `search` profile the left one is the query."""
        return self._current().compare(_as_record(left), _as_record(right), _known(profile), tenant=tenant)

    def explain(
        self, left_id: str, right_id: str, profile: ProfileName = "duplicate", *, tenant: str | None = None
    ) -> Explanation:
        """Why asking for one stored record finds the other, or the step at which it is lost.

        An id that several sources have is given as `source:id`.
        """
        return self._current().explain(_named(left_id, tenant), _named(right_id, tenant), _known(profile))

    def get(self, id: str, *, tenant: str | None = None, source: str | None = None) -> Record | None:
        """The record as it was given, or None."""
        return self._current().get(_named(id, tenant, source))

    def partner(self, id: str, *, tenant: str | None = None, source: str | None = None) -> Partner:
        """The records that are one partner with this one, their golden record, and their history."""
        return self._current().partner(_named(id, tenant, source))

    def upsert(
        self,
        *records: RecordLike,
        unless_duplicate: bool = False,
        source: str | None = None,
        despite: Sequence[Named] = (),
        by: str | None = None,
        reason: str | None = None,
    ) -> list[str]:
        """Add or replace all of the records or none, and give their ids. Each carries its own id and tenant.

        With `unless_duplicate`, raises DuplicateFound or IncompleteCheck unless a full check finds nothing.
        `despite` names the records that a clerk was warned of: they do not stop the write, and the history
        says `by` whom and for what `reason` it was saved.
        """
        others = [_meant(each, None) for each in ([despite] if isinstance(despite, str) else despite)]
        overruled = Despite(others, by, reason)
        keys = self._service.upsert(list(map(_as_record, records)), unless_duplicate, source, overruled)
        self._tidy()
        return [key.id for key in keys]

    def delete(self, id: str, *, tenant: str | None = None, source: str | None = None) -> bool:
        """Remove a record, and say whether there was one."""
        removed = self._service.delete(_named(id, tenant, source))
        self._tidy()
        return removed

    def decide(
        self,
        left: Named,
        right: Named,
        decision: Choice,
        *,
        by: str | None = None,
        reason: str | None = None,
        tenant: str | None = None,
    ) -> bool:
        """Say that two records are the `same` partner or `different` ones, or take that back with `none`.

        Gives False if it stood already. Raises Contradiction if it cannot stand beside earlier decisions.
        """
        if decision not in get_args(Choice):
            raise InputError(unknown("decision", str(decision), get_args(Choice)))
        made = Decision(_meant(left, tenant), _meant(right, tenant), decision, by, reason)
        return bool(self._service.decide([made]))

    @property
    def other_columns(self) -> list[str]:
        """The data's columns that are no field of the rules: they can filter, but are not matched."""
        return self._current().outline().other_columns

    @property
    def columns(self) -> list[Reading]:
        """What each of the data's columns is taken for, and why."""
        return self._current().outline().columns

    def close(self) -> None:
        self._service.close()

    def __len__(self) -> int:
        return self._current().count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_failure: object) -> None:
        self.close()

    def _tidy(self) -> None:
        """The write stands even if this fails, and the next one tries again."""
        with suppress(MatcherError):
            self._service.tidy()

    def _current(self) -> Service:
        """The service, with everything that others have written to the store."""
        self._service.catch_up()
        return self._service


def _as_record(record: RecordLike) -> Record:
    if not isinstance(record, Mapping):
        raise InputError(f"a record is a dict of values by field, not {type(record).__name__}")
    if all(isinstance(name, str) and isinstance(value, str) for name, value in record.items()):
        return dict(record)
    return next(records_of(as_table([record])))


def _named(id: str, tenant: str | None, source: str | None = None) -> RecordKey:
    return RecordKey(tenant or "", str(id).strip(), source or "")


def _meant(named: Named, tenant: str | None) -> RecordKey:
    if isinstance(named, Hit | Member | Reference):
        return _named(named.id, tenant, named.source or NO_SOURCE)
    if not isinstance(named, Mapping):
        return _named(named, tenant)
    if "id" not in named or not named.keys() <= set(RecordKey._fields):
        raise InputError("a record is named by its id, or by a dict of its `id` and `source`")
    return _named(named["id"], named.get("tenant", tenant), named.get("source"))


def _checked(options: LookupOptions) -> LookupOptions:
    """A limit of 0 or a threshold of 80 would give no matches, which looks like "no duplicates"."""
    if options.get("limit", 1) < 1:
        raise InputError("the limit must be at least 1")
    if not 0 <= (options.get("threshold") or 0) <= 1:
        raise InputError("the threshold is a probability, from 0 to 1")
    if not isinstance(options.get("text") or "", str):
        raise InputError(f"the text is a string, not {type(options['text']).__name__}")
    if not isinstance(options.get("context") or {}, Mapping):
        raise InputError(f"the context is a dict of values by name, not {type(options['context']).__name__}")
    return options


def _known(profile: ProfileName) -> ProfileName:
    if profile not in PROFILES:
        raise InputError(unknown("profile", profile, PROFILES))
    return profile
