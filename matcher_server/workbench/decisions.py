"""A steward's decisions, kept in the labels file that `tune` and `dedupe` read."""

import shutil
import tempfile
from bisect import bisect_left
from pathlib import Path

import numpy as np
import polars as pl

from matcher_server.batch.labels import SIDES, key_column, read_labels
from matcher_server.clustering.linkage import join
from matcher_server.model.errors import InputError
from matcher_server.model.records import RecordKey
from matcher_server.tables import find_column, read_table, write_table
from matcher_server.workbench.files import durable_file, unused

Pair = tuple[RecordKey, RecordKey]
"""The lower key first."""


def pair_of(one: RecordKey, other: RecordKey) -> Pair:
    return (one, other) if one <= other else (other, one)


class Decisions:
    """The labels file as it was at one moment."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.table = table
        self.same = {
            pair_of(RecordKey(left_tenant, left), RecordKey(right_tenant, right)): same
            for left_tenant, left, right_tenant, right, same in read_labels(table).iter_rows()
        }
        """Of two decisions on one pair, the later holds."""
        joined = [key for pair, same in self.same.items() if same for key in pair]
        keys = sorted(set(joined))
        ends = np.array([bisect_left(keys, key) for key in joined], np.intp)
        leaders = join(len(keys), ends[::2], ends[1::2]).tolist()
        self._leaders = {key: keys[leader] for key, leader in zip(keys, leaders, strict=True)}
        self._apart = {self._partners(pair) for pair, same in self.same.items() if not same}

    def settle(self, pair: Pair) -> bool:
        """Whether the pair is decided, or follows from others: if A is B and B is C, then A is C.

        To ask about such a pair would invite a contradiction, which `dedupe` refuses.
        """
        partners = self._partners(pair)
        return partners[0] == partners[1] or partners in self._apart

    def _partners(self, pair: Pair) -> Pair:
        return pair_of(*map(self._leaders.get, pair, pair))


class LabelsFile:
    """Only ever adds a row or changes a label, so the file may hold any other rows and columns."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in (".csv", ".tsv"):
            # Writing a workbook back would lose its other sheets and its formats.
            raise InputError(f"{path}: the workbench keeps labels in a .csv or .tsv file; save it as one")
        self.path = path
        self._known: tuple[object, Decisions] | None = None
        self._own_stamp: object = None
        self.read()

    def read(self) -> Decisions:
        """Follows the file, which a steward may edit meanwhile."""
        stamp = self._stamp()
        if self._known is None or self._known[0] != stamp:
            empty = pl.DataFrame(schema=dict.fromkeys(("left_id", "right_id", "label"), pl.String))
            table = read_table(self.path) if stamp else empty
            try:
                self._known = stamp, Decisions(table)
            except InputError as error:
                raise InputError(f"{self.path}: {error}") from None
        return self._known[1]

    def write(self, pair: Pair, label: str | None) -> None:
        """None takes the decision back."""
        table = self.read().table
        if self._stamp() not in (None, self._own_stamp):
            self._keep_original(table)
        column = find_column(table.columns, "label")
        if (rows := _rows_of(pair, table, column)).any():
            table = table.with_columns(table[column].set(rows, label))
        else:
            table = pl.concat([table, _new_row(pair, table.columns, {column: label})], how="diagonal")
        with durable_file(self.path) as temporary:
            write_table(table, temporary)
        self._own_stamp = self._stamp()
        self._known = self._own_stamp, Decisions(table)

    def _keep_original(self, table: pl.DataFrame) -> None:
        """A copy of a file that has more to it than its cells, such as a title or its own separator."""
        with tempfile.TemporaryDirectory(prefix="matcher-") as folder:
            write_table(table, ours := Path(folder, self.path.name))
            if ours.read_bytes() != self.path.read_bytes():
                shutil.copy2(self.path, unused(self.path.with_name(f"{self.path.name}.original")))

    def _stamp(self) -> object:
        """None while there is nothing to read."""
        if not self.path.exists() or not (status := self.path.stat()).st_size:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size


def _rows_of(pair: Pair, table: pl.DataFrame, label_column: str) -> pl.Series:
    # With every label filled in, no row is left out.
    keys = read_labels(table.with_columns(table[label_column].clear(table.height).fill_null("same")))

    def holds(left: RecordKey, right: RecordKey) -> pl.Series:
        tenants = (keys["left_tenant"] == left.tenant) & (keys["right_tenant"] == right.tenant)
        return tenants & (keys["left_id"] == left.id) & (keys["right_id"] == right.id)

    return holds(*pair) | holds(*reversed(pair))


def _new_row(pair: Pair, columns: list[str], cells: dict[str, str | None]) -> pl.DataFrame:
    """Under the file's own spelling of each column."""
    for side, key in zip(SIDES, pair, strict=True):
        cells[find_column(columns, f"{side}_id")] = key.id
        if key.tenant:
            cells[key_column(columns, side, "tenant") or f"{side}_tenant"] = key.tenant
    return pl.DataFrame([cells], dict.fromkeys(cells, pl.String))
