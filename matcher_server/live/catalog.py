"""One tenant's records in memory: as given, cleaned, counted and indexed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from matcher_server.live.records import Records
from matcher_server.model.records import Record, RecordKey, WindowKey
from matcher_server.pipeline.cleaning import CleanTable
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.runtime.arrays import Column
from matcher_server.runtime.bulk import in_threads, release_memory
from matcher_server.runtime.digests import digest
from matcher_server.scoring.model import Statistics
from matcher_server.windows.cutting import Cutter
from matcher_server.windows.index import KeyIndex, Narrower, Window, index_keys

_WIDE_FACTOR = 25
"""A full query tries only a wide key's rare values. Narrowing the others would repeat the other keys."""


@dataclass(frozen=True, slots=True)
class Prepared:
    """A record that has been through every step that can fail, and is ready to be stored."""

    key: RecordKey
    record: Record
    values: list[str]
    window_keys: list[WindowKey]
    partner: str


class Catalog:
    def __init__(self, rulebook: Rulebook, table: pl.DataFrame, ids: pl.Series) -> None:
        self._rulebook = rulebook
        self._max_window = rulebook.rules.windows.max_window
        self.records = Records(table, ids, rulebook.mapping)
        self.has_partners = rulebook.mapping.has_column(table.columns, "partner_id")
        clean = rulebook.cleaning.table(table)
        release_memory(table.height)
        self._indexes, self._narrowers = _index(rulebook, clean)
        release_memory(table.height)
        self._searchable = bytearray(clean.searchable.tobytes())
        self._counted = {
            position for profile in rulebook.profiles.values() for position in profile.model.counted
        }
        counts = [_count(column) if at in self._counted else {} for at, column in enumerate(clean.columns)]
        self.statistics = Statistics(table.height, counts)
        self._loaded = table.height
        filled = {position: column for position, column in enumerate(clean.columns) if not column.is_blank}
        self._columns = [(position, column.values) for position, column in filled.items()]
        # Row by row, so that one record's codes take one trip to memory.
        self._codes = np.column_stack([column.codes for column in filled.values() or clean.columns[:1]])
        self._added: list[list[str]] = []
        self._blank = [""] * len(clean.columns)

    def values(self, row: int) -> list[str]:
        """A row's cleaned values."""
        if row >= self._loaded:
            return self._added[row - self._loaded]
        values = self._blank.copy()
        for (position, distinct), code in zip(self._columns, self._codes[row].tolist()):  # noqa: B905
            values[position] = distinct[code]
        return values

    def keys(self, row: int) -> list[WindowKey]:
        return self._rulebook.keys.of(self.values(row)) if self._searchable[row] else []

    def windows(self, keys: Sequence[WindowKey], values: Sequence[str], is_partial: bool) -> list[Window]:
        """The rows under each key that has any. A large window is narrowed, unless it is wanted wide."""
        windows = []
        for name, parts in keys:
            index = self._indexes[name]
            window = index.window(digest(parts))
            if len(window) > self._max_window and not (is_partial and index.wide):
                if index.wide and len(window) > _WIDE_FACTOR * self._max_window:
                    continue
                for narrower in self._narrowers:
                    window = narrower.narrow(window, values)
                    if len(window) <= self._max_window:
                        break
            if window:
                windows.append(window)
        return windows

    def upsert(self, prepared: Prepared) -> None:
        self.delete(prepared.key.id)
        row = self.records.add(prepared.key.id, prepared.record)
        self.has_partners |= bool(prepared.partner)
        self._added.append(prepared.values)
        self._searchable.append(bool(prepared.window_keys))
        for narrower in self._narrowers:
            narrower.append(prepared.values)
        for name, parts in prepared.window_keys:
            self._indexes[name].add(digest(parts), row)
        self._recount(prepared.values, +1)

    def delete(self, id: str) -> bool:
        row = self.records.row(id)
        if row is None:
            return False
        for name, parts in self.keys(row):
            self._indexes[name].remove(digest(parts), row)
        self._recount(self.values(row), -1)
        self.records.remove(id, row)
        if row >= self._loaded:
            self._added[row - self._loaded] = self._blank
        return True

    def _recount(self, values: Sequence[str], change: int) -> None:
        self.statistics.records += change
        for position in self._counted:
            if value := values[position]:
                counts = self.statistics.counts[position]
                if count := counts.get(value, 0) + change:
                    counts[value] = count
                else:
                    del counts[value]


def _index(rulebook: Rulebook, clean: CleanTable) -> tuple[dict[str, KeyIndex], list[Narrower]]:
    cutter = Cutter(clean.columns, clean.searchable)
    narrowers = in_threads(lambda part: Narrower(part, cutter), rulebook.narrowers)
    return index_keys(rulebook.keys.keys, cutter), list(narrowers)


def _count(column: Column) -> dict[str, int]:
    counts = column.counts().tolist()
    return {value: count for value, count in zip(column.values, counts, strict=True) if count and value}
