"""One tenant's records as they were given, by row number and by id."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
import polars as pl

from matcher_server.columns.mapping import Mapping
from matcher_server.model.column_names import column_key
from matcher_server.model.records import Fields, Record
from matcher_server.runtime.arrays import Column, Flags, Ints
from matcher_server.runtime.digests import digests


class Records:
    """The loaded rows stay in their table. A write adds a row, and leaves any old one behind unused."""

    def __init__(self, table: pl.DataFrame, ids: pl.Series, mapping: Mapping) -> None:
        self._table = table
        self._columns = table.columns
        # Polars finds a row by walking through the table's chunks. Bisecting them ourselves is quicker.
        self._starts = [0, *accumulate(table.to_series().chunk_lengths() if table.width else ())]
        self._chunks = [table[start:end] for start, end in pairwise(self._starts)]
        self._ids = ids = ids.rechunk()
        self._mapping = mapping
        self._loaded = table.height
        self._by_id = ids.arg_sort().to_numpy()
        self._id_ranks = np.empty(self._loaded, np.int32)
        self._id_ranks[self._by_id] = np.arange(self._loaded)
        self._added: list[tuple[str, Record]] = []
        self._moved: dict[str, int | None] = {}
        """The present row of each id that a write has touched."""
        self._labels: dict[tuple[str, bool], array[int]] = {}
        self.writes = 0

    def id(self, row: int) -> str:
        return self._ids[row] if row < self._loaded else self._added[row - self._loaded][0]

    def record(self, row: int) -> Record:
        if row >= self._loaded:
            return dict(self._added[row - self._loaded][1])
        chunk = bisect_right(self._starts, row) - 1
        cells = self._chunks[chunk].row(row - self._starts[chunk])
        return {name: value for name, value in zip(self._columns, cells) if value is not None}  # noqa: B905

    def row(self, id: str) -> int | None:
        if id in self._moved:
            return self._moved[id]
        place = bisect_left(self._by_id.data, id, key=self._ids.__getitem__)
        return (
            int(self._by_id[place])
            if place < self._loaded and self.id(int(self._by_id[place])) == id
            else None
        )

    def add(self, id: str, record: Record) -> int:
        row = self._moved[id] = self._loaded + len(self._added)
        self._added.append((id, record))
        for (name, is_field), labels in self._labels.items():
            labels.append(self._label_of(record, name, is_field))
        self.writes += 1
        return row

    def remove(self, id: str, row: int) -> None:
        self._moved[id] = None
        if row >= self._loaded:
            self._added[row - self._loaded] = (id, {})
        self.writes += 1

    def present(self) -> tuple[pl.DataFrame, pl.Series]:
        """The rows that are in use, and their ids."""
        kept = ~self._ids.is_in(list(self._moved))
        added = [self._added[row - self._loaded] for row in self._moved.values() if row is not None]
        names = dict.fromkeys(name for _, record in added for name in record)
        written = pl.DataFrame(
            [pl.Series(name, [record.get(name) for _, record in added], pl.String) for name in names]
        )
        ids = pl.concat(
            [self._ids.filter(kept), pl.Series(self._ids.name, [id for id, _ in added], pl.String)]
        )
        return pl.concat([self._table.filter(kept), written], how="diagonal", rechunk=True), ids

    def first_by_id(self, rows: Ints, count: int) -> list[int]:
        """The rows with the lowest ids, so that no choice follows the order of loading."""
        loaded, added = rows[rows < self._loaded], rows[rows >= self._loaded]
        if len(loaded) > count:
            loaded = loaded[np.argpartition(self._id_ranks[loaded], count)[:count]]
        if not len(added):
            return loaded.tolist()  # type: ignore[no-any-return]
        return sorted([*loaded.tolist(), *added.tolist()], key=self.id)[:count]

    def having(self, rows: Ints, name: str, is_field: bool, wanted: Sequence[str]) -> Flags:
        """Which rows have one of these values in a field or another column, whatever its case and padding."""
        if (name, is_field) not in self._labels:
            self._labels[name, is_field] = self._label_all(name, is_field)
        labels = np.asarray(self._labels[name, is_field])[rows]
        return np.isin(labels, digests(map(_label, wanted)))

    def _label_all(self, name: str, is_field: bool) -> "array[int]":
        """A digest of every row's value, made when a filter first names the column."""
        if is_field:
            found = self._mapping.table_fields(self._table, [name]).get_columns()
        else:
            found = [
                self._table[column].replace("", None)
                for column in sorted(self._columns)
                if column_key(column) == name
            ]
        column = Column.of(pl.select(pl.coalesce(found)).to_series()) if found else Column.blank(self._loaded)
        labels = array("Q", digests(map(_label, column.values))[column.codes].tobytes())
        labels.extend(self._label_of(record, name, is_field) for _, record in self._added)
        return labels

    def _label_of(self, record: Record, name: str, is_field: bool) -> int:
        fields: Fields = self._mapping.fields(record)
        if not is_field:
            fields = {
                column_key(column): value for column, value in sorted(record.items(), reverse=True) if value
            }
        return int(digests([_label(fields.get(name, ""))])[0])


def _label(value: str) -> str:
    return value.strip().casefold()
