"""The labels file that `tune` and `dedupe` read: a copy of the decisions, which a steward may add to."""

import shutil
import tempfile
from pathlib import Path

import polars as pl

from matcher_server.batch.labels import SIDES, key_column, read_entries
from matcher_server.model.errors import InputError
from matcher_server.model.records import NO_SOURCE
from matcher_server.tables import find_column, read_table, write_table
from matcher_server.tables.formulas import inert
from matcher_server.workbench.decided_values import check_values, rows_named, values_of
from matcher_server.workbench.decision_state import IS_BINDING, DecisionState, PairChange, with_pairs
from matcher_server.workbench.files import Stamp, durable_file, stamp_of, unused
from matcher_server.workbench.records import RecordTable

_STANDING = pl.when(IS_BINDING).then("decision")


def read_labels_table(path: Path) -> pl.DataFrame:
    """All the file's rows and columns, or only headings if there is no file yet."""
    if path.suffix.lower() not in (".csv", ".tsv"):
        # Writing a workbook back would lose its other sheets and its formats.
        raise InputError(f"{path}: the workbench keeps labels in a .csv or .tsv file; save it as one")
    if not stamp_of(path):
        return pl.DataFrame(schema=dict.fromkeys(("left_id", "right_id", "label"), pl.String))
    table = read_table(path)
    try:
        read_entries(table)
        find_column(table.columns, "label")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return table


class LabelsFile:
    """Only ever adds a row or changes a label, so the file may hold any other rows and columns.

    With `shows_values`, a new row has both records' values, by which every command can tell that its ids
    have come to mean other rows.
    """

    _stamp: Stamp
    _table: pl.DataFrame
    _rows: pl.DataFrame
    """Those of the table's rows that name two records: `place`, `left`, `right`, `pair` and `label`."""

    def __init__(self, path: Path, records: RecordTable, shows_values: bool) -> None:
        self.path, self._records, self._shows_values = path, records, shows_values
        self._own_stamp: Stamp = None
        self._agrees_with: DecisionState | None = None
        self._read()

    @property
    def undecided(self) -> pl.DataFrame:
        """The pairs of rows that it leaves blank, as a review file does."""
        return self._rows.filter(pl.col("label").is_null())

    def is_in_step(self, decided: DecisionState) -> bool:
        return self._agrees_with is decided and stamp_of(self.path) == self._stamp

    def news(self, decided: DecisionState) -> list[PairChange]:
        """Its labels that the history has never had. So an old copy that is saved over it changes nothing."""
        if stamp_of(self.path) != self._stamp:
            self._read()
        labelled = self._rows.drop_nulls("label").unique("pair", keep="last", maintain_order=True)
        known = decided.entries.select("pair", label="decision")
        new = labelled.join(known, on=["pair", "label"], how="anti", maintain_order="left")
        # A `none` on an open pair never enters the history, so it would take back the pair's next decision.
        new = new.filter(pl.col("label") != "none")
        return [PairChange(*row) for row in new.select(*SIDES, "label").iter_rows()]

    def needs_writing(self, decided: DecisionState) -> bool:
        if self._outdated(decided).height or self._missing(decided).height:
            return True
        self._agrees_with = decided
        return False

    def write(self, decided: DecisionState) -> None:
        if stamp_of(self.path) != self._stamp:  # It was edited a moment ago, and the next look takes that in.
            return
        table, column = self._table, find_column(self._table.columns, "label")
        if self._stamp not in (None, self._own_stamp):
            self._keep_original()
        outdated, missing = self._outdated(decided), self._missing(decided)
        table = table.with_columns(table[column].clone().scatter(outdated["place"], outdated["standing"]))
        if missing.height:
            table = pl.concat([table, inert(self._new_rows(missing, column), self.path)], how="diagonal")
        with durable_file(self.path) as temporary:
            write_table(table, temporary)
        added = missing.with_row_index("place", self._table.height).with_columns(label="decision")
        self._rows = pl.concat([self._rows, added.select(self._rows.columns)]).update(
            outdated.select("place", label="standing"), on="place", include_nulls=True
        )
        self._table, self._agrees_with = table, decided
        self._stamp = self._own_stamp = stamp_of(self.path)

    def _read(self) -> None:
        stamp, table, keys = stamp_of(self.path), read_labels_table(self.path), self._records.keys
        blank = table[find_column(table.columns, "label")].clear(table.height)
        try:
            check_values(table, self._records)
            # With every label filled in, no row is left out.
            rows = rows_named(table.with_columns(blank.fill_null("same")), self._records)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None
        labels = read_entries(table).select("place", label="decision")
        found = with_pairs(rows.drop("decision").join(labels, on="place", how="left", maintain_order="left"))
        tenants = [keys["tenant"].gather(found[side]) for side in SIDES]
        self._rows = found.filter(pl.col("left") != pl.col("right"), tenants[0] == tenants[1])
        self._stamp, self._table, self._agrees_with = stamp, table, None

    def _outdated(self, decided: DecisionState) -> pl.DataFrame:
        """The `place` of each row whose label is not the one that is `standing`."""
        known = self._rows.join(decided.latest.select("pair", standing=_STANDING), on="pair")
        return known.filter(pl.col("label").ne_missing(pl.col("standing"))).sort("place")

    def _missing(self, decided: DecisionState) -> pl.DataFrame:
        return decided.standing.join(self._rows, on="pair", how="anti", maintain_order="left")

    def _new_rows(self, missing: pl.DataFrame, label_column: str) -> pl.DataFrame:
        """Under the file's own spelling of each column."""
        records, columns = self._records, self._table.columns
        cells = {label_column: missing["decision"]}
        for side in SIDES:
            cells[find_column(columns, f"{side}_id")] = missing[f"{side}_id"]
            if records.tenants:
                cells[key_column(columns, side, "tenant") or f"{side}_tenant"] = missing["tenant"]
            if records.has_sources:
                sources = missing[f"{side}_source"].replace("", NO_SOURCE)
                cells[key_column(columns, side, "source") or f"{side}_source"] = sources
        for values in values_of(missing, records) if self._shows_values else ():
            cells.setdefault(values.name, values)
        return pl.DataFrame(cells)

    def _keep_original(self) -> None:
        """A copy of a file that has more to it than its cells, such as a title or its own separator."""
        with tempfile.TemporaryDirectory(prefix="matcher-") as folder:
            write_table(self._table, ours := Path(folder, self.path.name))
            present, copies = self.path.read_bytes(), self.path.parent.iterdir()
            kept = (each for each in copies if each.name.startswith(f"{self.path.name}.original"))
            if all(each.read_bytes() != present for each in (ours, *kept)):
                shutil.copy2(self.path, unused(self.path.with_name(f"{self.path.name}.original")))
