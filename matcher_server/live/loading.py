"""Whole tables into a store, and out of a file or a store."""

import secrets
from pathlib import Path
from typing import NamedTuple

import polars as pl

from matcher_server.live.engine import Engine
from matcher_server.live.keys import check_keys
from matcher_server.model.errors import InputError
from matcher_server.model.progress import Progress, quietly
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.store import is_store, open_store
from matcher_server.store.rows import Rows
from matcher_server.tables import free_name, read_table


class Loaded(NamedTuple):
    records: int
    changed: int
    """How many of them were new, or differed from the stored ones."""


def read_data(data: str | Path) -> pl.DataFrame:
    """The records of a table file or a store."""
    if not is_store(data):
        return read_table(data)
    with open_store(data) as store:
        return store.read().table


def load_table(
    table: pl.DataFrame,
    location: str | Path,
    rulebook: Rulebook,
    *,
    assign_ids: bool = False,
    progress: Progress = quietly,
) -> Loaded:
    """Add or replace all of a table's records or none, creating the store if need be."""
    has_ids = rulebook.mapping.has_column(table.columns, "id")
    if has_ids and assign_ids:
        raise InputError("the file has an id column already; leave out --assign-ids")
    if not has_ids and not assign_ids:
        raise InputError(
            "the file has no id column, so a later load could not tell its records from these; "
            "add one, or pass --assign-ids to store every row as a new record"
        )
    if assign_ids:
        table = _with_new_ids(table)
    keys = rulebook.mapping.keys(table)
    if rulebook.plugins.before_window_key_generation:
        # A record on which that exit fails would stop every server on the store.
        Engine(rulebook, table)
    changed = stored = 0
    with open_store(location, create=True) as store:
        with store.writing() as writer:
            check_keys(writer.samples(), rulebook)
            for rows in Rows.of_table(table, keys):
                changed += writer.put(rows)
                stored += len(rows.ids)
                progress("Storing", stored, table.height)
        store.erase()
    return Loaded(table.height, changed)


def _with_new_ids(table: pl.DataFrame) -> pl.DataFrame:
    """Ids that no other load has given: a random prefix and the row's number."""
    numbers = pl.int_range(1, table.height + 1, eager=True).cast(pl.String).str.zfill(len(str(table.height)))
    ids = (f"{secrets.token_hex(6)}-" + numbers).alias(free_name("id", table.columns))
    return pl.DataFrame([ids, *table])
