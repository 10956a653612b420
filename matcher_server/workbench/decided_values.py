"""Keeps the values that decided records had, since an id may come to mean another row.

Row numbers do so whenever a file is sorted, and some exports number their rows afresh.
"""

from pathlib import Path

import polars as pl

from matcher_server.batch.label_values import check_label_values
from matcher_server.batch.labels import SIDES, read_entries, with_rows
from matcher_server.model.errors import InputError
from matcher_server.tables import read_table, write_table
from matcher_server.workbench.decision_state import DecisionState
from matcher_server.workbench.files import durable_file
from matcher_server.workbench.records import RecordTable


def values_of(pairs: pl.DataFrame, records: RecordTable) -> list[pl.Series]:
    """For pairs of rows, the columns in which a review file shows their records."""
    return [
        records.table[name].gather(pairs[side]).alias(f"{side}_{name}")
        for name in records.matched_columns
        for side in SIDES
    ]


def rows_named(labels: pl.DataFrame, records: RecordTable) -> pl.DataFrame:
    """For each entry of a labels table its `place`, `decision`, and the rows `left` and `right` or null."""
    return with_rows(read_entries(labels), records.keys, records.keys).select("place", "decision", *SIDES)


def check_values(labels: pl.DataFrame, records: RecordTable) -> None:
    """Labels on records that are all gone are no fault here: that is how a clean-up ends."""
    if rows_named(labels, records).drop_nulls(SIDES).filter(pl.col("decision") != "none").height:
        keys = records.keys.with_columns(side=pl.lit(0))
        check_label_values(
            labels, pl.DataFrame([records.table[name] for name in records.matched_columns]), keys
        )


class DecidedValues:
    """The labels file has such values too, but a steward may replace that file."""

    def __init__(self, path: Path, records: RecordTable) -> None:
        self._path, self._records = path, records
        self._noted: DecisionState | None = None
        if not path.exists():
            return
        noted = read_table(path)
        try:
            check_values(noted, records)
        except InputError:
            raise InputError(
                f"the decisions in {path.parent} are about other records than those that have their ids now, "
                "as happens when a file without ids is sorted; put the rows and the id column back as they "
                "were, or remove that folder and the labels file to start afresh. If they are the same "
                f"records with other values, remove only {path.name}"
            ) from None

    def note(self, decided: DecisionState) -> None:
        if decided is self._noted:
            return
        if (labels := decided.as_labels()) is None:
            self._path.unlink(missing_ok=True)
        else:
            values = (each for each in values_of(decided.standing, self._records) if each.name not in labels)
            with durable_file(self._path) as temporary:
                write_table(labels.with_columns(values), temporary)
        self._noted = decided
