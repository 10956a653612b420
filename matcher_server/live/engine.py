"""The live engine: searches, checks and compares against records held in memory, tenant by tenant."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

import polars as pl

from matcher_server.columns.mapping import rows_by_tenant
from matcher_server.live.candidates import Filter
from matcher_server.live.catalog import Catalog, Prepared
from matcher_server.live.explaining import explain
from matcher_server.live.lookup import Lookup
from matcher_server.model.column_names import column_key
from matcher_server.model.errors import InputError, unknown
from matcher_server.model.records import Fields, ProfileName, Record, RecordKey
from matcher_server.model.results import Comparison, Explanation, Result
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.runtime.bulk import bulk_work, release_memory, sized_for
from matcher_server.scoring.query_scorer import QueryScorer

Filters = Mapping[str, str | Sequence[str]]
"""For each field or other column, the value that a hit must have, or several to choose from."""

_LEAST_WRITES_TO_COMPACT = 20_000  # writes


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


class Engine:
    """A snapshot of some records under one rulebook, which follows writes. It is not thread-safe."""

    def __init__(self, rulebook: Rulebook, table: pl.DataFrame) -> None:
        self.rulebook = rulebook
        self._other_columns = {column_key(name) for name in rulebook.mapping.unmapped(tuple(table.columns))}
        if table.height:
            rulebook.mapping.check_some_field(table.columns)
        self._nobody = self._new_catalog()
        self._catalogs: dict[str, Catalog] = {}
        keys = rulebook.mapping.keys(table)
        with bulk_work():
            for tenant, rows in rows_by_tenant(keys).items():
                ids = keys["id"][rows]
                with sized_for(len(ids)):
                    self._catalogs[tenant] = Catalog(rulebook, table[rows], ids)
        release_memory()

    def __len__(self) -> int:
        return sum(catalog.statistics.records for catalog in self._catalogs.values())

    @property
    def has_tenants(self) -> bool:
        return any(tenant and catalog.statistics.records for tenant, catalog in self._catalogs.items())

    @property
    def tenants(self) -> list[str]:
        return sorted(name for name, catalog in self._catalogs.items() if name and catalog.statistics.records)

    @property
    def other_columns(self) -> list[str]:
        """The records' columns that are no field of the rules, and so are not matched."""
        return sorted(self._other_columns)

    @property
    def needs_compaction(self) -> bool:
        """Whether writes have left so many unused rows behind that a fresh engine should take over."""
        return sum(catalog.records.writes for catalog in self._catalogs.values()) > max(
            _LEAST_WRITES_TO_COMPACT, len(self) // 5
        )

    def compact(self) -> None:
        """Drop the unused rows in place, for records that no store could give to a fresh engine."""
        with bulk_work():
            for tenant, catalog in self._catalogs.items():
                if catalog.records.writes:
                    self._catalogs[tenant] = Catalog(self.rulebook, *catalog.records.present())

    def tenant(self, name: str | None) -> str:
        """The tenant as the records spell it. As a number, 001 arrives without its zeros."""
        if not name or not name.isdecimal() or self._catalogs.get(name, self._nobody).statistics.records:
            return name or ""
        return next((own for own in self.tenants if own.lstrip("0") == name.lstrip("0")), name)

    def search(
        self,
        record: Record,
        *,
        tenant: str | None = None,
        limit: int = 10,
        threshold: float | None = None,
        filter: Filters | None = None,
        explain: bool = False,
    ) -> Result:
        """The partners that fit what was typed, best first."""
        self._refuse_unknown_fields(record, others_allowed=False)
        return self._lookup("search", record, tenant, filter).run(limit, threshold, explain)

    def check(
        self,
        record: Record,
        *,
        tenant: str | None = None,
        limit: int = 10,
        threshold: float | None = None,
        filter: Filters | None = None,
        explain: bool = False,
    ) -> Result:
        """The stored partners that are, or may be, the same as this one."""
        self._refuse_unknown_fields(record)
        return self._lookup("duplicate", record, tenant, filter).run(limit, threshold, explain)

    def duplicates(self, prepared: Prepared, limit: int = 10) -> Result:
        """`check` for a record that is about to be stored, and so may bring new columns."""
        return self._lookup("duplicate", prepared.record, None, None).run(limit, None, explain=False)

    def compare(
        self, left: Record, right: Record, profile: ProfileName = "duplicate", *, tenant: str | None = None
    ) -> Comparison:
        """Judge two records, stored or not. In the `search` profile the left one is the query."""
        sides = []
        for record in (left, right):
            self._refuse_unknown_fields(record)
            fields = self._fields(record)
            tenant = self._one_tenant(tenant, fields)
            sides.append(self.rulebook.cleaning.record(record, fields)[0])
        statistics = self._catalog(tenant or "").statistics
        return QueryScorer(self.rulebook.profiles[profile].model, sides[0], statistics).compare(sides[1])

    def explain(
        self, left_id: str, right_id: str, profile: ProfileName = "duplicate", *, tenant: str | None = None
    ) -> Explanation:
        """Why asking for one stored record finds the other, or the step at which it is lost."""
        catalog = self._catalog(self.tenant(tenant))
        rows = []
        for id in (left_id, right_id):
            if (row := catalog.records.row(id)) is None:
                raise InputError(f"no record has the id {id!r}")
            rows.append(row)
        lookup = self._lookup(profile, catalog.records.record(rows[0]), tenant, None)
        lookup.fields["id"] = left_id  # a file without an id column is numbered by row
        return explain(lookup, rows[0], rows[1])

    def find(self, named: RecordKey) -> RecordKey:
        """The key of the stored record that is meant. Tenant and id may have lost their leading zeros."""
        keys = [
            RecordKey(self.tenant(named.tenant), id) for id in self.rulebook.mapping.possible_ids(named.id)
        ]
        return next((key for key in keys if self.get(key) is not None), keys[0])

    def get(self, key: RecordKey) -> Record | None:
        records = self._catalog(key.tenant).records
        row = records.row(key.id)
        return None if row is None else records.record(row)

    def prepare(self, record: Record) -> Prepared:
        """Do all that can fail in storing a record, and change nothing."""
        key, fields = self.rulebook.mapping.key(record), self._fields(record)
        if (known := self.tenant(key.tenant)) != key.tenant:
            raise InputError(f"the record's tenant {key.tenant!r} is spelt {known!r} in the stored records")
        values, searchable = self.rulebook.cleaning.record(record, fields)
        window_keys = self.rulebook.keys.of(values) if searchable else []
        return Prepared(key, dict(record), values, window_keys, fields.get("partner_id", ""))

    def upsert(self, prepared: Prepared) -> None:
        if prepared.key.tenant not in self._catalogs:
            self._catalogs[prepared.key.tenant] = self._new_catalog()
        self._catalogs[prepared.key.tenant].upsert(prepared)
        self._other_columns.update(map(column_key, self.rulebook.mapping.unmapped(tuple(prepared.record))))

    def delete(self, key: RecordKey) -> bool:
        return self._catalogs.get(key.tenant, self._nobody).delete(key.id)

    def _new_catalog(self) -> Catalog:
        return Catalog(self.rulebook, pl.DataFrame(), pl.Series(dtype=pl.String))

    def _catalog(self, tenant: str) -> Catalog:
        catalog = self._catalogs.get(tenant, self._nobody)
        if not tenant and not catalog.statistics.records and self.has_tenants:
            raise InputError("these records are kept apart by tenant, so the request must name one")
        if tenant and not catalog.statistics.records and len(self) and not self.has_tenants:
            raise InputError(f"the request names the tenant {tenant!r}, but these records have no tenants")
        return catalog

    def _lookup(
        self, profile: ProfileName, record: Record, tenant: str | None, filters: Filters | None
    ) -> Lookup:
        rulebook, fields = self.rulebook, self._fields(record)
        tenant = self._one_tenant(tenant, fields)
        values, _ = rulebook.cleaning.record(record, fields)
        checked = [self._filter(*item) for item in filters.items()] if filters else []
        return Lookup(
            rulebook,
            rulebook.profiles[profile],
            self._catalog(tenant),
            tenant,
            record,
            fields,
            values,
            checked,
        )

    def _fields(self, record: Record) -> Fields:
        fields, most = self.rulebook.mapping.fields(record), self.rulebook.settings.max_field_length
        if fields and max(map(len, fields.values())) > most:
            name = max(fields, key=lambda name: len(fields[name]))
            raise InputError(f"{name} is longer than {most} characters (max_field_length in matcher.toml)")
        return fields

    def _filter(self, name: str, wanted: str | Sequence[str]) -> Filter:
        values = [wanted] if isinstance(wanted, str) else wanted
        mapping = self.rulebook.mapping
        if sources := mapping.sources((name,)):
            field = sources[-1].field
            return Filter(field, True, [mapping.fields({name: value}).get(field, "") for value in values])
        if column_key(name) not in self._other_columns:
            raise InputError(
                unknown("filter column", name, [*self.rulebook.settings.fields, *self._other_columns])
            )
        return Filter(column_key(name), False, values)

    def _refuse_unknown_fields(self, record: Record, others_allowed: bool = True) -> None:
        for name in self.rulebook.mapping.unmapped(tuple(record)):
            if column_key(name) not in self._other_columns:
                raise InputError(unknown("field", name, self.rulebook.settings.fields))
            if not others_allowed and record[name].strip():
                raise InputError(
                    f"{name!r} is no field of the rules and cannot be searched, but it can be a filter"
                )

    def _one_tenant(self, named: str | None, fields: Fields) -> str:
        named, own = self.tenant(named), self.tenant(fields.get("tenant"))
        if named and own and named != own:
            raise InputError(f"the request names two tenants, {named!r} and {own!r}")
        return named or own
