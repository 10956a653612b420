"""One tenant's records in memory: as given, cleaned, counted and indexed."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from matcher_server.columns.mapped_table import MappedTable
from matcher_server.columns.sources import SourceMappings
from matcher_server.live.decisions import StandingDecisions
from matcher_server.live.filters import RowLabels
from matcher_server.live.partners import RowPartners
from matcher_server.live.records import Records
from matcher_server.model.records import Fields, ProfileName, Record, RecordKey, WindowKey
from matcher_server.pipeline.cleaning import CleanTable
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.runtime.arrays import Column, Flags, Ints
from matcher_server.runtime.bulk import release_memory, sized_for
from matcher_server.runtime.digests import digest
from matcher_server.scoring.crowds import StoredSketches
from matcher_server.scoring.frequencies import Counted, Tables, count_tokens, recount
from matcher_server.scoring.model import Model, Statistics
from matcher_server.values.several import singles
from matcher_server.windows.cutting import Cutter
from matcher_server.windows.index import KeyIndex, Window, index_keys
from matcher_server.windows.word_index import WordIndex

_RARE = 175
"""A full search tries only the windows of a wide key that have at most so many rows."""
_MANY_LOADED, _MANY_ADDED = 5000, 200  # rows; so many take a few milliseconds to sketch


@dataclass(frozen=True, slots=True)
class Prepared:
    """A record that has been through every step that can fail, and is ready to be stored."""

    key: RecordKey
    record: Record
    values: list[str]
    searchable: bool
    window_keys: list[WindowKey]
    partner_kind: tuple[str, str] | None


class Catalog:
    def __init__(
        self,
        rulebook: Rulebook,
        loaded: MappedTable,
        mappings: SourceMappings,
        tenant: str,
        decisions: StandingDecisions,
        clean: CleanTable | None = None,
    ) -> None:
        self._rulebook, self._mappings = rulebook, mappings
        self.records = Records(loaded, mappings, tenant)
        self.labels = RowLabels(self.records, mappings)
        kinds = {
            (mapping.system(source), kind)
            for source in self.records.sources
            for mapping in [mappings.of(source)]
            for kind in mapping.partner_kinds(loaded.table.columns)
        }
        self.partners = RowPartners(self.records, self.labels, decisions, kinds)
        if kinds and len(loaded) > _MANY_LOADED:
            self.partners.by_number(0)  # or the first request would wait for their index
        clean = rulebook.cleaning.table(loaded) if clean is None else clean
        release_memory(len(loaded))
        if len(loaded) > _MANY_LOADED and rulebook.wording.serves_forms:  # first, while there is most room
            self.words = self._index_words(loaded, clean.columns.__getitem__, clean.searchable)
            release_memory(len(loaded))
        keys = [key for key in rulebook.keys.keys if key.name not in rulebook.spare_keys]
        self._indexes = index_keys(keys, Cutter(clean.columns, clean.searchable))
        release_memory(len(loaded))
        self._searchable = bytearray(clean.searchable.tobytes())
        self._in_index = int(clean.searchable.sum())
        self._counted = {
            position for profile in rulebook.profiles.values() for position in profile.model.counted
        }
        counts = [_count(column) if at in self._counted else {} for at, column in enumerate(clean.columns)]
        self.statistics = Statistics(len(loaded), counts)
        self._frequencies: dict[str, tuple[Tables, Counted]] = {}
        self.models: dict[ProfileName, Model] = {}
        """Each profile's, with these records' frequencies."""
        for name, profile in rulebook.profiles.items():
            counted = profile.model.counted_tokens
            if (key := repr(counted)) not in self._frequencies:  # the profiles nearly always count the same
                self._frequencies[key] = count_tokens(counted, lambda at: list(counts[at])), counted
            self.models[name] = profile.model.with_frequencies(self._frequencies[key][0])
        self._loaded = len(loaded)
        filled = {position: column for position, column in enumerate(clean.columns) if not column.is_blank}
        self._columns = [(position, column.values) for position, column in filled.items()]
        # Row by row, so that one record's codes take one trip to memory.
        self._codes = np.column_stack([column.codes for column in filled.values() or clean.columns[:1]])
        self._added: list[list[str]] = []
        self._blank = [""] * len(clean.columns)
        self._code_at = {position: at for at, position in enumerate(filled)}
        self._written_fields: set[int] = set()
        del clean, filled
        self._sketch_if_large()

    def __len__(self) -> int:
        return self.records.view.count

    def values(self, row: int) -> list[str]:
        """A row's cleaned values."""
        if row >= self._loaded:
            return self._added[row - self._loaded]
        values = self._blank.copy()
        for (position, distinct), code in zip(self._columns, self._codes[row].tolist()):  # noqa: B905
            values[position] = distinct[code]
        return values

    def some_values(self, row: int, positions: Iterable[int]) -> list[str]:
        """A row's values at these positions; the others may be blank. Each costs a trip to memory."""
        if row >= self._loaded:
            return self.values(row)
        values, codes = self._blank.copy(), self._codes[row].tolist()
        for position in positions:
            if (at := self._code_at.get(position)) is not None:
                values[position] = self._columns[at][1][codes[at]]
        return values

    def likenesses(self, rows: list[int], positions: Collection[int]) -> list[Hashable]:
        """For each row, something that is equal just for the rows with the same values at these positions."""
        if max(rows) >= self._loaded:
            return [tuple(map(self.values(row).__getitem__, positions)) for row in rows]
        places = [self._code_at[position] for position in positions if position in self._code_at]
        return list(map(tuple, self._codes.take(rows, 0).take(places, 1).tolist()))

    def are_blank(self, rows: Ints, position: int) -> Flags:
        """For rows in order."""
        at, loaded = self._code_at.get(position), rows.searchsorted(self._loaded)
        blank = np.ones(len(rows), bool)
        if at is not None:
            blank[:loaded] = self._codes[rows[:loaded], at] == 0
        if loaded < len(rows):
            blank[loaded:] = [not self.values(row)[position] for row in rows[loaded:].tolist()]
        return blank

    def has_field(self, position: int) -> bool:
        """False if no record has ever had a value for it."""
        return position in self._code_at or position in self._written_fields

    def rows_with_id(self, id: str) -> list[int]:
        """Of any source, and with or without its leading zeros."""
        ids = self._mappings.any_source.possible_ids(id)
        return [row for each in ids for row in self.records.rows(each).values() if self._searchable[row]]

    def keys(self, row: int) -> list[WindowKey]:
        return self._rulebook.keys.of(self.values(row)) if self._searchable[row] else []

    def has_key(self, name: str) -> bool:
        """Whether any record has a key of this name, unless it is a spare key that is yet to be used."""
        return name in self._indexes and self._indexes[name].size > 0

    def has_searchable_records(self) -> bool:
        """Whether any record is left that no exit keeps out of the index."""
        return self._in_index > 0

    def windows(self, keys: Sequence[WindowKey], only_rare: bool) -> list[Window]:
        """The rows under each key that has any."""
        windows = []
        for name, parts in keys:
            index = self._indexes.get(name) or self._index_spare_key(name)
            if (window := index.window(digest(parts))) and not (
                only_rare and index.wide and len(window) > _RARE
            ):
                windows.append(window)
        return windows

    @cached_property
    def sketches(self) -> StoredSketches:
        columns = {position: Column(values, np.empty(0, np.int32)) for position, values in self._columns}
        model = self._rulebook.profiles["duplicate"].model
        sketches = StoredSketches(columns, self._codes, len(self._blank), model)
        for values in self._added:
            sketches.add(values)
        return sketches

    @cached_property
    def words(self) -> WordIndex:
        """A small tenant's waits for its first rough search."""
        with sized_for(self._loaded):
            index = self._index_words(self.records.loaded(), self._column, self._searchable_loaded())
        for row in self._searchable_added():
            index.add(row, self.values(row), self._given(row))
        return index

    def add(self, prepared: Prepared) -> int:
        """Gives the new row. No present record may have its key."""
        row = self.records.add(prepared.key, prepared.record)
        if prepared.partner_kind:
            self.partners.kinds.add(prepared.partner_kind)
        if "sketches" in self.__dict__:
            self.sketches.add(prepared.values)
        self._added.append(prepared.values)
        self._sketch_if_large()
        self._searchable.append(prepared.searchable)
        self._in_index += prepared.searchable
        for name, parts in prepared.window_keys:
            if name in self._indexes:
                self._indexes[name].add(digest(parts), row)
        if prepared.searchable and "words" in self.__dict__:
            self.words.add(row, prepared.values, self._given(row))
        self._written_fields.update(compress(range(len(prepared.values)), prepared.values))
        self.count_in(row)
        return row

    def hide(self, key: RecordKey) -> None:
        """The record is gone, but its row stays in the indexes until it is dropped."""
        if (row := self.records.row(key)) is not None:
            self.records.hide(key, row)
            self.count_out(row)

    def count_in(self, row: int) -> None:
        self._recount(self.values(row), +1)

    def count_out(self, row: int) -> None:
        self._recount(self.values(row), -1)

    def drop(self, row: int) -> None:
        for name, parts in self.keys(row):
            if name in self._indexes:
                self._indexes[name].remove(digest(parts), row)
        if self._searchable[row] and "words" in self.__dict__:
            self.words.remove(row, self.values(row), self._given(row))
        self.records.drop(row)
        self._in_index -= self._searchable[row]
        self._searchable[row] = False
        if row >= self._loaded:
            self._added[row - self._loaded] = self._blank
            if "sketches" in self.__dict__:
                self.sketches.forget(row)

    def _index_words(
        self, loaded: MappedTable, cleaned: Callable[[int], Column], searchable: Flags
    ) -> WordIndex:
        wording = self._rulebook.wording

        def columns(field: str) -> tuple[Column, Column] | None:
            column, texts = cleaned(wording.positions[field]), loaded.field(field)
            if column.is_blank and texts is None:
                return None
            return column, Column.blank(len(loaded)) if texts is None else Column.of(texts)

        return WordIndex(wording, self._rulebook.plugins.key_codes["sound"], columns, searchable)

    def _index_spare_key(self, name: str) -> KeyIndex:
        keys = [key for key in self._rulebook.keys.keys if key.name == name]
        cutter = Cutter(list(map(self._column, range(len(self._blank)))), self._searchable_loaded())
        with sized_for(self._loaded):
            index = index_keys(keys, cutter)[name]
        for row in self._searchable_added():
            for key in self.keys(row):
                if key.name == name:
                    index.add(digest(key.parts), row)
        self._indexes[name] = index
        return index

    def _column(self, position: int) -> Column:
        """The loaded rows' cleaned values."""
        if (at := self._code_at.get(position)) is None:
            return Column.blank(self._loaded)
        return Column(self._columns[at][1], self._codes[:, at])

    def _searchable_loaded(self) -> Flags:
        return np.array(self._searchable[: self._loaded], bool)

    def _searchable_added(self) -> Iterable[int]:
        return compress(range(self._loaded, len(self._searchable)), self._searchable[self._loaded :])

    def _given(self, row: int) -> Fields:
        return self._mappings.of(self.records.source(row)).fields(self.records.record(row))

    def _sketch_if_large(self) -> None:
        """A small tenant's sketches wait for its first crowd, which may never come."""
        if self._loaded > _MANY_LOADED or len(self._added) > _MANY_ADDED:
            self.sketches  # noqa: B018

    def _recount(self, values: Sequence[str], change: int) -> None:
        self.statistics.records += change
        for position in self._counted:
            counts = self.statistics.counts[position]
            for value in filter(None, singles(values[position])):
                if count := counts.get(value, 0) + change:
                    counts[value] = count
                else:
                    del counts[value]
                if count == (change > 0):
                    for tables, counted in self._frequencies.values():
                        recount(tables, counted, position, value, change)


def _count(column: Column) -> dict[str, int]:
    column, counts = column.counted()
    return {
        value: count for value, count in zip(column.values, counts.tolist(), strict=True) if count and value
    }
