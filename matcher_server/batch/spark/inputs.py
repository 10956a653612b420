"""The rows of a run on Spark: as text, checked and named, with the rules that fit their columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path

import numpy as np
import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.classic.dataframe import DataFrame as ClassicFrame

from matcher_server.batch.inputs import BatchInput, check_lengths, check_something_to_match, rules_for
from matcher_server.batch.matching import partner_names
from matcher_server.batch.results import names_by_values, row_names
from matcher_server.batch.spark.failures import placing_errors
from matcher_server.batch.spark.frames import (
    as_lists,
    fetched,
    item,
    numbered,
    numbered_within,
    on_batches,
    settled,
)
from matcher_server.batch.spark.shipping import Shipment
from matcher_server.columns.reading import Reading
from matcher_server.model.errors import InputError
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.runtime.digests import row_digests
from matcher_server.tables import as_table

_SAMPLE = 20_000  # rows of each table, to recognise its columns by
_SPARSE_SAMPLE = 1000
_ROWS = (
    "side tinyint, number long, tenant string, id string, name string, partner string, cells array<string>"
)


@dataclass(frozen=True, slots=True)
class Layout:
    """What an executor must know to read a batch of rows."""

    columns: list[list[str]]
    """Each table's own."""
    has_ids: bool
    readings: list[Reading]

    @property
    def headings(self) -> list[str]:
        """Those of a row's `cells`."""
        return list(dict.fromkeys(name for own in self.columns for name in own))

    def batch_input(self, table: pl.DataFrame, keys: pl.DataFrame, rulebook: Rulebook) -> BatchInput:
        return BatchInput(table, keys, self.columns, self.has_ids, rulebook, self.readings, None)


class SparkInput:
    def __init__(
        self, frames: Sequence[DataFrame], config: Path | str | None, columns: Mapping[str, str] | None
    ) -> None:
        names = [_checked_columns(frame) for frame in frames]
        self.tables = [numbered(positional(frame), "number") for frame in frames]
        """The tables as they were given, but with columns named by place, and each row's `number` from 0."""
        samples = [_sample(table, own) for table, own in zip(self.tables, names, strict=True)]
        self.rulebook, readings = rules_for(samples, config, config is None, columns)
        has_ids = all(self.rulebook.mapping.has_column(own, "id") for own in names)
        self.layout = Layout(names, has_ids, readings)
        for sample in samples:
            check_something_to_match(sample, self.layout.batch_input(sample, pl.DataFrame(), self.rulebook))
        read = partial(_read, self.layout, Shipment(self.rulebook))
        sides = [on_batches(table, partial(read, side), _ROWS) for side, table in enumerate(self.tables)]
        rows = settled(reduce(DataFrame.union, sides))
        self.tenants = fetched(rows.groupBy("side", "tenant").agg(sql.min("number").alias("first")))
        """Each side's tenants, with their first rows."""
        _check_keys(rows, self.tenants)
        rows = rows.withColumn("row", sql.col("number") * 2 + sql.col("side"))
        self.rows = rows if has_ids else _with_copies_told_apart(rows)
        """`_ROWS` and `row`, which no other row has. A cluster is called by its lowest `name`."""

    def given(self, side: int, numbers: DataFrame, how: str, added: Sequence[str] = ()) -> DataFrame:
        """A table as it was given and in its order, joined on `number` to a frame that may add columns."""
        joined = self.tables[side].join(numbers, "number", how).orderBy("number").drop("number")
        return joined.toDF(*self.layout.columns[side], *added)


def positional(frame: DataFrame) -> DataFrame:
    """Users' headings may hold dots and backticks, or differ only in case."""
    return frame.toDF(*(f"c{at}" for at in range(len(frame.columns))))


def table_of(cells: pl.Series, headings: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame([item(cells, at).alias(name) for at, name in enumerate(headings)])


def _checked_columns(frame: DataFrame) -> list[str]:
    if not isinstance(frame, DataFrame):
        raise InputError(f"the Spark engine takes a Spark DataFrame, not {type(frame).__name__}")
    if not isinstance(frame, ClassicFrame) or frame.isStreaming:
        raise InputError("the Spark engine takes neither a streaming DataFrame nor one of Spark Connect")
    if not frame.columns:
        raise InputError("the DataFrame has no columns")
    if repeated := [name for name in frame.columns if frame.columns.count(name) > 1]:
        raise InputError(f"the DataFrame has several columns called {repeated[0]!r}")
    return frame.columns


def _text(batch: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    return as_table(pl.DataFrame([batch[f"c{at}"].alias(name) for at, name in enumerate(names)]))


def _sample(table: DataFrame, names: list[str]) -> pl.DataFrame:
    """The rows of the lowest hashes, as on one machine; and more, if they miss a sparse column's values."""

    def hashed(batch: pl.DataFrame) -> Iterator[pl.DataFrame]:
        text = _text(batch, names)
        hashes = (row_digests(text) >> 1).astype(np.int64)
        yield pl.DataFrame({"hash": hashes, "cells": as_lists(text.get_columns())})

    def lowest(frame: DataFrame, count: int) -> pl.DataFrame:
        return table_of(fetched(frame.orderBy("hash").limit(count))["cells"], names)

    rows = on_batches(table, hashed, "hash long, cells array<string>")
    sample = lowest(rows, _SAMPLE)
    blank = [at for at, column in enumerate(sample) if not column.str.len_bytes().max()]
    if sample.height < _SAMPLE or not blank:
        return sample
    rows = settled(rows.where(sql.concat_ws("", *(sql.col("cells")[at] for at in blank)) != ""))
    return pl.concat(
        [sample, *(lowest(rows.where(sql.col("cells")[at] != ""), _SPARSE_SAMPLE) for at in blank)]
    )


def _read(layout: Layout, shipment: Shipment, side: int, batch: pl.DataFrame) -> Iterator[pl.DataFrame]:
    rulebook, table, numbers = shipment.open(), _text(batch, layout.columns[side]), batch["number"] + 1
    with placing_errors(numbers):
        keys = rulebook.mapping.keys(table).with_columns(batch["number"], side=side)
        check_lengths(table, layout.batch_input(table, keys, rulebook))
    if not rulebook.mapping.has_column(table.columns, "id"):
        keys = keys.with_columns(id=numbers.cast(pl.String))
    table = pl.concat([pl.DataFrame(schema=dict.fromkeys(layout.headings, pl.String)), table], how="diagonal")
    yield keys.with_columns(
        name=row_names(layout.batch_input(table, keys, rulebook))
        if layout.has_ids
        else names_by_values(table),
        partner=partner_names(rulebook, table, keys),
        cells=as_lists(table.get_columns()),
    )


def _check_keys(rows: DataFrame, tenants: pl.DataFrame) -> None:
    """What no single batch can show."""
    for first in tenants.filter(pl.len().over("side") > 1, tenant="")["first"]:
        raise InputError(f"no tenant in data row {first + 1}, though other rows have one")
    if repeated := rows.groupBy("side", "tenant", "id").count().where("count > 1").take(10):
        ids = ", ".join(sorted(row["id"] for row in repeated))
        raise InputError(f"repeated ids: {ids}; each record needs an id of its own")


def _with_copies_told_apart(rows: DataFrame) -> DataFrame:
    """Without ids a row is named by its values, so its copies are numbered."""
    copy = sql.col("copy") + 1
    name = sql.when(copy > 1, sql.concat_ws("-", "name", copy)).otherwise(sql.col("name"))
    ordered = rows.withColumn("place", sql.struct("side", "number"))
    return settled(
        numbered_within(ordered, "name", "place", "copy").withColumn("name", name).drop("copy", "place")
    )
