"""Every tenant's catalog. Thousands of small tenants cost little more than their records."""

from typing import NamedTuple

import polars as pl

from matcher_server.columns.mapped_table import MappedTable, distinct_values, rows_by_tenant
from matcher_server.columns.sources import SourceMappings
from matcher_server.live.catalog import Catalog
from matcher_server.live.decisions import StandingDecisions
from matcher_server.live.records import table_of
from matcher_server.pipeline.cleaning import CleanTable
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.runtime.bulk import release_memory, sized_for

_SMALL = 1000
"""Tenants with up to so many records are cleaned together, and each is indexed when it is first asked for."""


class _Cleaned(NamedTuple):
    records: MappedTable
    clean: CleanTable


class Catalogs:
    def __init__(
        self, rulebook: Rulebook, records: MappedTable, mappings: SourceMappings, decisions: StandingDecisions
    ) -> None:
        self._rulebook, self._mappings, self._decisions = rulebook, mappings, decisions
        self.sources = set(distinct_values(records.keys["source"]))
        """Those that any record has, or has had."""
        self._indexed: dict[str, Catalog] = {}
        self._waiting: dict[str, slice] = {}
        """Where each small tenant's rows are among those that were cleaned together."""
        self._spellings: dict[str, list[str]] = {}
        """The tenants by their names without leading zeros."""
        small, end = [], 0
        self._nothing = self._cleaned(MappedTable(*table_of({}), mappings.of))
        for tenant, rows in rows_by_tenant(records.keys).items():
            self._note(tenant)
            if isinstance(rows, slice) or len(rows) > _SMALL:
                self._indexed[tenant] = self._index(tenant, records[rows])
            else:
                small.append(rows)
                self._waiting[tenant] = slice(end, end := end + len(rows))
        self._small = self._cleaned(records[pl.concat(small)]) if small else self._nothing
        self._nobody = self._index("", *self._nothing)
        release_memory()

    def __getitem__(self, tenant: str) -> Catalog:
        """An unknown tenant has an empty one, which is not to be written to."""
        if tenant in self._waiting:
            records, clean = self._small
            rows = self._waiting[tenant]
            own = CleanTable([column.take(rows) for column in clean.columns], clean.searchable[rows])
            self._indexed[tenant] = self._index(tenant, records[rows], own)
            del self._waiting[tenant]
        return self._indexed.get(tenant, self._nobody)

    def to_write(self, tenant: str) -> Catalog:
        if self[tenant] is self._nobody:
            self._indexed[tenant] = self._index(tenant, *self._nothing)
            self._note(tenant)
        return self._indexed[tenant]

    @property
    def records(self) -> int:
        waiting = sum(rows.stop - rows.start for rows in self._waiting.values())
        return waiting + sum(map(len, self._indexed.values()))

    @property
    def writes(self) -> int:
        return sum(catalog.records.writes for catalog in self._indexed.values())

    @property
    def has_tenants(self) -> bool:
        return any(self._waiting) or any(name and len(catalog) for name, catalog in self._indexed.items())

    @property
    def tenants(self) -> list[str]:
        return sorted(name for name in (*self._waiting, *self._indexed) if name and self._has_records(name))

    def spelling(self, name: str) -> str:
        """The tenant as the records spell it. As a number, 001 arrives without its zeros."""
        if not name.isdecimal() or self._has_records(name):
            return name
        return min(filter(self._has_records, self._spellings.get(name.lstrip("0"), ())), default=name)

    def compact(self) -> None:
        """Drop the unused rows in place, for records that no store could give to a fresh engine."""
        for tenant, catalog in self._indexed.items():
            if catalog.records.writes:
                self._indexed[tenant] = self._index(tenant, catalog.records.present())

    def _has_records(self, tenant: str) -> bool:
        return tenant in self._waiting or len(self._indexed.get(tenant, ())) > 0

    def _note(self, tenant: str) -> None:
        if tenant:
            self._spellings.setdefault(tenant.lstrip("0"), []).append(tenant)

    def _cleaned(self, records: MappedTable) -> _Cleaned:
        with sized_for(len(records)):
            return _Cleaned(records, self._rulebook.cleaning.table(records))

    def _index(self, tenant: str, records: MappedTable, clean: CleanTable | None = None) -> Catalog:
        with sized_for(len(records)):
            return Catalog(self._rulebook, records, self._mappings, tenant, self._decisions, clean)
