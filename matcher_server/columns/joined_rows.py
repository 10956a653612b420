"""Folds the rows that a joined export repeats for one record: one per bank account, phone or language."""

import numpy as np
import polars as pl

from matcher_server.columns.mapped_table import KEY, MappedTable, some_of
from matcher_server.model.column_names import column_key
from matcher_server.model.errors import InputError
from matcher_server.runtime.arrays import Ints


def fold_joined_rows(rows: MappedTable) -> tuple[MappedTable, Ints | None]:
    """A row per key, in the order of their first rows; and each row's place among them, if any key repeats.

    A column in which a record's rows differ becomes a JSON list with an entry per row.
    """
    keys = rows.keys
    # Polars' own hash is the quickest proof that all ids differ, and decides nothing else.
    if (
        keys["id"].hash().n_unique() == keys.height
        or not (repeated := keys.select(KEY).is_duplicated()).any()
    ):
        return rows, None
    firsts = keys.select(KEY).with_row_index().select(pl.col("index").first().over(KEY)).to_series()
    kept = (firsts == pl.int_range(keys.height, eager=True)).arg_true()
    places = np.searchsorted(kept.to_numpy(), firsts.to_numpy())
    joined, groups = rows[repeated.arg_true()], pl.Series(places).filter(repeated)
    _refuse_other_records(joined, groups)
    records = rows[kept]
    folded = [_folded(column, joined.table[column.name], groups) for column in records.table]
    return MappedTable(pl.DataFrame(folded), records.keys, rows.mapping_of), places


def _folded(firsts: pl.Series, cells: pl.Series, groups: pl.Series) -> pl.Series:
    """The column with a cell per record. `cells` are those of the repeated rows, `groups` their records."""
    differing = (
        pl.DataFrame({"group": groups, "cells": cells})
        .filter(pl.col("cells").fill_null("").n_unique().over("group") > 1)
        .group_by("group")
        .agg("cells")
    )
    lists = differing.select(pl.struct("cells").struct.json_encode()).to_series()
    return firsts.clone().scatter(
        differing["group"], lists.str.strip_prefix('{"cells":').str.strip_suffix("}")
    )


def _refuse_other_records(joined: MappedTable, groups: pl.Series) -> None:
    """Rows that differ in a name or an address are two records under one id, unless they are versions."""
    settings = joined.mapping_of(joined.keys["source"][0]).settings
    versions = [
        column.fill_null("").str.strip_chars().alias(f"version {place}")
        for place, column in enumerate(joined.table)
        if column_key(column.name) in map(column_key, settings.record.version)
    ]
    for name in ("partner_id", *(name for name, field in settings.fields.items() if not field.several)):
        if (values := joined.field(name)) is None:
            continue
        within = ["group", *(version.name for version in versions if name != "partner_id")]
        rows = pl.DataFrame([groups.alias("group"), values.alias("value"), joined.keys["id"], *versions])
        clashing = rows.filter(pl.col("value").drop_nulls().n_unique().over(within) > 1)
        if clashing.height:
            raise InputError(
                f"repeated ids: {some_of(clashing['id'].unique(maintain_order=True))}; their rows differ in "
                f"{name}, and each record needs an id of its own"
            )
