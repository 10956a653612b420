"""The records as they were read at one moment. Everything else in the workbench names them by their rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np
import polars as pl

from matcher_server.batch.inputs import BatchInput, input_of, keys_with_partners
from matcher_server.batch.labels import find_rows
from matcher_server.columns.mapped_table import KEY, MappedTable, distinct_values
from matcher_server.columns.readings import Reading, by_names
from matcher_server.columns.sources import Remembered, SourceMappings
from matcher_server.live import read_data
from matcher_server.model.records import Record, RecordKey
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.runtime.arrays import Ints


@dataclass(frozen=True, eq=False)
class RecordTable:
    """The records with their keys. It holds nothing compiled, so that it can be sent to another process."""

    table: pl.DataFrame
    keys: pl.DataFrame
    """Each record's `tenant`, `source`, `id` and `row`."""
    readings: Remembered
    columns: list[Reading]
    """One reading for each column, also for those that a store got without a file."""
    matched_columns: list[str]
    """Those that are not blank throughout, in the order of the rules' fields, which start with the names."""
    first_address: Ints
    """For each row, the first that has its partner's number. Mostly that is the row itself."""

    @classmethod
    def read(cls, data: str, rulebook: Rulebook, columns: Mapping[str, str]) -> Self:
        records, mappings = read_data(data, rulebook, columns)
        keys = keys_with_partners(records, 0).with_row_index("row")
        first = pl.when(pl.col("partner").is_not_null()).then(pl.col("row").first().over("partner"))
        first_address = keys.select(first.otherwise("row")).to_series().to_numpy()
        named = by_names(records.table.columns, mappings.any_source)
        read = list({each.column: each for each in chain(named, *mappings.readings.values())}.values())
        filled = {column.name for column in records.table if column.str.len_bytes().max()}
        matched = [
            each.column
            for field in rulebook.settings.fields
            for each in read
            if each.field == field and each.is_matched and each.column in filled
        ]
        return cls(records.table, keys.select("row", *KEY), mappings.readings, read, matched, first_address)

    def __len__(self) -> int:
        return self.keys.height

    @cached_property
    def tenants(self) -> list[str]:
        return [tenant for tenant in distinct_values(self.keys["tenant"]) if tenant]

    @cached_property
    def has_sources(self) -> bool:
        return len(distinct_values(self.keys["source"])) > 1

    @property
    def id_columns(self) -> list[str]:
        return [each.column for each in self.columns if each.field == "id"]

    def mapped(self, rulebook: Rulebook, rows: Ints) -> MappedTable:
        mappings = SourceMappings(rulebook.mapping, self.readings)
        return MappedTable(self.table[rows], self.keys.select(KEY)[rows], mappings.of)

    def as_input(self, rulebook: Rulebook) -> BatchInput:
        mappings = SourceMappings(rulebook.mapping, self.readings)
        return input_of(MappedTable(self.table, self.keys.select(KEY), mappings.of), mappings, rulebook)

    def key(self, row: int) -> RecordKey:
        _, tenant, source, id = self.keys.row(int(row))
        return RecordKey(tenant, id, source)

    @cached_property
    def further_addresses(self) -> tuple[Ints, Ints]:
        """The rows that are not their partner's first, and those first ones."""
        rows = np.flatnonzero(self.first_address != np.arange(len(self)))
        return rows, self.first_address[rows]

    def addresses(self, key: RecordKey) -> list[RecordKey]:
        """The other records that have its partner's number."""
        if not len(self.further_addresses[0]):
            return []
        own = self.keys.filter(id=key.id, tenant=key.tenant, source=key.source)["row"].to_numpy()
        rows = np.flatnonzero(np.isin(self.first_address, self.first_address[own]))
        return [each for each in map(self.key, rows.tolist()) if each != key]

    def record(self, row: int) -> Record:
        return {name: text for name, text in self.table.row(int(row), named=True).items() if text}

    def name(self, key: RecordKey) -> str:
        """The id that the page shows and sends."""
        return key.qualified_id if self.has_sources else key.id

    def find(self, tenant: str, typed: str) -> int | None:
        """The row that an id means. It may lack its zeros, or follow its column's heading: "LIFNR 4711"."""
        headings = (name for name in self.id_columns if typed.lower().startswith(name.lower()))
        bare = [typed[len(name) :].strip() for name in headings]
        for id in filter(None, (typed, *bare)):
            ending = id.rpartition(":")[2].lstrip("0")
            alike = self.keys.filter(pl.col("id").str.ends_with(ending), tenant=tenant)
            if alike.height and (row := find_rows(pl.DataFrame({"id": [id]}), alike)[0]) is not None:
                return int(row)
        return None

    def rows_of(self, keys: pl.DataFrame) -> pl.Series:
        """The row of each `tenant`, `source` and `id`, or null."""
        known = self.keys.filter(pl.col("id").is_in(keys["id"].implode()))
        return keys.join(known, on=KEY, how="left", maintain_order="left")["row"]

    def line_of(self, record: Record) -> list[str]:
        """The values by which a steward knows the record."""
        return [record[name] for name in self.matched_columns if record.get(name, "").strip()]
