"""The Python API: search, check and keep partners from a program. `docs/searching.md` is the guide."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from matcher_server.live import MemoryService, open_service
from matcher_server.live.engine import Engine, Filters
from matcher_server.model.errors import InputError, MatcherError, unknown
from matcher_server.model.records import ProfileName, Record, RecordKey
from matcher_server.model.results import Comparison, Explanation, Result
from matcher_server.pipeline.cleaning import records_of
from matcher_server.pipeline.rulebook import load_rulebook
from matcher_server.rules.models import PROFILES
from matcher_server.tables import TableLike, as_table

RecordLike = Mapping[str, Any]
"""Values by column name. Numbers and dates are spelt as text, and None is not given."""


class LookupOptions(TypedDict, total=False):
    tenant: str | None
    """Required if the data has tenants."""
    limit: int
    """The most matches to return; 10 by default."""
    threshold: float | None
    """The lowest probability to return, from 0 to 1."""
    filter: Filters | None
    """For each column, the value that a match must have, or several to choose from."""
    explain: bool
    """Give each match its `fields`: cleaned values, scores and evidence."""


class Matcher:
    """Some records under some rules. Any thread may call any method.

    `data` is a table file (read-only), a store, or a table in memory: Polars, pandas, Arrow or a list of
    dicts. Writes to a table in memory last as long as the matcher, and leave the table itself as it was.
    `config` is a folder of rules; without it the shipped ones apply.
    """

    def __init__(self, data: TableLike = (), config: Path | str | None = None) -> None:
        if isinstance(data, str | Path):
            self._service = open_service(data, Path(config) if config else None)
        else:
            self._service = MemoryService(load_rulebook(config), data)

    def search(self, record: RecordLike, **options: Unpack[LookupOptions]) -> Result:
        """The partners that fit these fields, best first. Too little to look up raises InsufficientInput."""
        with self._engine() as engine:
            return engine.search(_as_record(record), **_checked(options))

    def check(self, record: RecordLike, **options: Unpack[LookupOptions]) -> Result:
        """The stored partners that may be the same as this one. With an id, it never finds itself."""
        with self._engine() as engine:
            return engine.check(_as_record(record), **_checked(options))

    def compare(
        self,
        left: RecordLike,
        right: RecordLike,
        profile: ProfileName = "duplicate",
        *,
        tenant: str | None = None,
    ) -> Comparison:
        """Judge two records, stored or not. In the `search` profile the left one is the query."""
        with self._engine() as engine:
            return engine.compare(_as_record(left), _as_record(right), _known(profile), tenant=tenant)

    def explain(
        self, left_id: str, right_id: str, profile: ProfileName = "duplicate", *, tenant: str | None = None
    ) -> Explanation:
        """Why asking for one stored record finds the other, or the step at which it is lost."""
        with self._engine() as engine:
            left, right = (_key(engine, id, tenant).id for id in (left_id, right_id))
            return engine.explain(left, right, _known(profile), tenant=tenant)

    def get(self, id: str, *, tenant: str | None = None) -> Record | None:
        """The record as it was given, or None."""
        with self._engine() as engine:
            return engine.get(_key(engine, id, tenant))

    def upsert(self, *records: RecordLike, unless_duplicate: bool = False) -> list[str]:
        """Add or replace all of the records or none, and give their ids. Each carries its own id and tenant.

        With `unless_duplicate`, raises DuplicateFound or IncompleteCheck unless a full check finds nothing.
        """
        keys = self._service.upsert(list(map(_as_record, records)), unless_duplicate)
        self._tidy()
        return [key.id for key in keys]

    def delete(self, id: str, *, tenant: str | None = None) -> bool:
        """Remove a record, and say whether there was one."""
        with self._engine() as engine:
            key = _key(engine, id, tenant)
        removed = self._service.delete(key)
        self._tidy()
        return removed

    @property
    def other_columns(self) -> list[str]:
        """The data's columns that are no field of the rules: they can filter, but are not matched."""
        with self._engine() as engine:
            return engine.other_columns

    def close(self) -> None:
        self._service.close()

    def __len__(self) -> int:
        with self._engine() as engine:
            return len(engine)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_failure: object) -> None:
        self.close()

    def _tidy(self) -> None:
        """The write stands even if this fails, and the next one tries again."""
        with suppress(MatcherError):
            self._service.tidy()

    @contextmanager
    def _engine(self) -> Iterator[Engine]:
        """The engine for this thread alone, with everything that others have written to the store."""
        self._service.catch_up()
        with self._service.lock:
            yield self._service.engine


def _as_record(record: RecordLike) -> Record:
    if not isinstance(record, Mapping):
        raise InputError(f"a record is a dict of values by field, not {type(record).__name__}")
    if all(isinstance(name, str) and isinstance(value, str) for name, value in record.items()):
        return dict(record)
    return next(records_of(as_table([record])))


def _key(engine: Engine, id: str, tenant: str | None) -> RecordKey:
    """The stored record's key, which may have leading zeros that the caller left out."""
    ids = engine.rulebook.mapping.possible_ids(str(id).strip())
    keys = [RecordKey(engine.tenant(tenant), each) for each in ids]
    return next((key for key in keys if engine.get(key) is not None), keys[0])


def _checked(options: LookupOptions) -> LookupOptions:
    """A limit of 0 or a threshold of 80 would give no matches, which looks like "no duplicates"."""
    if options.get("limit", 1) < 1:
        raise InputError("the limit must be at least 1")
    if not 0 <= (options.get("threshold") or 0) <= 1:
        raise InputError("the threshold is a probability, from 0 to 1")
    return options


def _known(profile: ProfileName) -> ProfileName:
    if profile not in PROFILES:
        raise InputError(unknown("profile", profile, PROFILES))
    return profile
