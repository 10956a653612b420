"""The one way in which every command reads a table of partners: its columns, its keys, its joined rows."""

from collections.abc import Mapping as ByName
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from matcher_server.columns.counterparts import read_tables
from matcher_server.columns.joined_rows import fold_joined_rows
from matcher_server.columns.mapped_table import MappedTable, always, distinct_values, keys_of, some_of
from matcher_server.columns.mapping import Mapping
from matcher_server.columns.readings import IGNORE, OTHER_KINDS, Reading, corrected
from matcher_server.columns.sources import Remembered
from matcher_server.columns.vocabulary import Vocabulary
from matcher_server.model.errors import InputError
from matcher_server.runtime.arrays import Ints

EVIDENCE = ("cluster", "cluster_size", "probability", "pattern", "matched_id")
"""The columns that `dedupe` adds."""
HISTORY = ("survivor_id", "previous_cluster", "change")
"""Those that it adds after them when it follows an earlier run."""


@dataclass(frozen=True, slots=True)
class PartnerFile:
    records: MappedTable
    record_of_row: Ints | None
    """None if each row is a record."""
    readings: list[Reading]
    mapping: Mapping

    @property
    def has_ids(self) -> bool:
        return self.mapping.has_column(self.records.table.columns, "id")

    @property
    def readings_by_source(self) -> Remembered:
        return dict.fromkeys(distinct_values(self.records.keys["source"]) or [""], self.readings)

    def check_some_field(self) -> None:
        """Or every query of these records would look as if it had found no match."""
        others = [each.column for each in self.readings if not each.field or each.kind in OTHER_KINDS]
        is_matched = any(each.is_matched and each.kind not in OTHER_KINDS for each in self.readings)
        if len(self.records) and others and not is_matched:
            raise InputError(
                f"no column is a field of the rules, so nothing could be found: "
                f"{some_of(others)}. "
                "If these are the headings, say what they hold with --column NAME=KIND, or list them in "
                "matcher.toml and pass --config DIR"
            )


def recognise(
    tables: Sequence[pl.DataFrame],
    base: Vocabulary,
    stated: ByName[str, str] | None = None,
    remembered: Sequence[Reading] = (),
    guess: bool = False,
) -> list[list[Reading]]:
    """Each table's readings. With `guess`, unknown columns are guessed even if the rules do not say so."""
    is_a_result = set(EVIDENCE) <= set(tables[0].columns)
    ours = [
        Reading.of(column, IGNORE, "`dedupe` added it") for column in (*EVIDENCE, *HISTORY) if is_a_result
    ]
    return read_tables(tables, base, stated or {}, [*ours, *remembered], guess)


def as_read(
    table: pl.DataFrame, readings: list[Reading], base: Mapping, source: str | None = None
) -> PartnerFile:
    mapping = corrected(base, readings)
    rows = MappedTable(table, keys_of(table, mapping, source), always(mapping))
    return PartnerFile(*fold_joined_rows(rows), readings, mapping)


def read_partners(
    table: pl.DataFrame, base: Vocabulary, stated: ByName[str, str] | None = None
) -> PartnerFile:
    return as_read(table, recognise([table], base, stated)[0], base.mapping)
