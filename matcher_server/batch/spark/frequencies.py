"""Counts the routines' tokens over all the members on Spark. Only the common ones travel to the executors."""

from collections.abc import Iterator
from functools import partial

import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from matcher_server.batch.spark.frames import fetched, on_batches, settled
from matcher_server.batch.spark.shipping import Shipment
from matcher_server.model.records import SEVERAL
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.scoring.frequencies import Tables
from matcher_server.values.functions import Frequencies, rare_below

_TOKENS = "scope string, table int, token string"


def count_tokens_of(members: DataFrame, rulebook: Rulebook) -> pl.DataFrame:
    """The `count` of each `token` by `scope` and `table`. That of the null token is the number of values."""
    positions = sorted(set().union(*rulebook.profiles["duplicate"].model.counted_tokens.values()))
    values = (
        members.select("scope", sql.posexplode("values").alias("position", "value"))
        .where(sql.col("position").isin(positions) & (sql.col("value") != ""))
        .withColumn("value", sql.explode(sql.split("value", SEVERAL)))
        .distinct()
    )
    tokens = on_batches(values, partial(_tokens, Shipment(rulebook)), _TOKENS)
    counts = settled(tokens.groupBy("scope", "table", "token").count())
    totals = counts.where("token is null").select("scope", "table", sql.col("count").alias("values"))
    is_common = sql.col("token").isNull() | (sql.col("count") >= sql.floor(rare_below(sql.col("values"))))
    return fetched(counts.join(totals, ["scope", "table"]).where(is_common).drop("values"))


def frequencies_in(scope: str, tokens: pl.DataFrame, rulebook: Rulebook) -> Tables:
    tables = {}
    for number, split in enumerate(rulebook.profiles["duplicate"].model.counted_tokens):
        counts = dict(tokens.filter(scope=scope, table=number).select("token", "count").iter_rows())
        tables[split] = Frequencies(counts, counts.pop(None, 0))
    return tables


def _tokens(shipment: Shipment, values: pl.DataFrame) -> Iterator[pl.DataFrame]:
    counted = shipment.open().profiles["duplicate"].model.counted_tokens
    for number, (split, positions) in enumerate(counted.items()):
        own = values.filter(pl.col("position").is_in(positions))
        tokens = pl.Series([[None, *set(split(value))] for value in own["value"]], dtype=pl.List(pl.String))
        yield own.select("scope", table=number, token=tokens).explode("token")
