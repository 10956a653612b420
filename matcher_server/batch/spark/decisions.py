"""A steward's labels on Spark. They are few, so the driver holds them and every task gets them all."""

import polars as pl
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from matcher_server.batch.decisions import for_whole_partners
from matcher_server.batch.labels import SIDES, check_sources, locate
from matcher_server.batch.spark.frames import fetched
from matcher_server.batch.spark.members import places
from matcher_server.clustering.clusters import Constraints
from matcher_server.runtime.arrays import sorted_distinct
from matcher_server.windows.pairs import pack

NO_DECISIONS = pl.DataFrame(schema={"left": pl.Int64, "right": pl.Int64, "same": pl.Boolean})


def labelled_rows(labels: pl.DataFrame, rows: DataFrame, scopes: pl.DataFrame, sides: int) -> pl.DataFrame:
    """The decided pairs of rows that are in one scope."""
    # `locate` takes sources and forgives dropped zeros, so it is shown every row that could be meant.
    ids = (
        pl.concat([labels[f"{side}_id"] for side in SIDES])
        .str.split(":")
        .list.last()
        .str.strip_chars_start("0")
    )
    unpadded = "trim(leading '0' from substring_index(id, ':', -1)) as unpadded"
    keys = rows.selectExpr("row", "side", "scope", "tenant", "source", "id", unpadded)
    named = fetched(among(keys, "unpadded", ids))
    with_colon = fetched(keys.where("contains(id, ':')").limit(1))
    check_sources(labels, scopes["source"].unique().sort(), pl.concat([named["id"], with_colon["id"]]))
    found = locate(labels, named.filter(side=0), named.filter(side=sides - 1))
    if found.is_empty():
        return NO_DECISIONS
    left, right = (pl.col(side).replace_strict(named["row"], named["scope"]) for side in SIDES)
    return found.filter(left == right).select(NO_DECISIONS.columns)


def with_partners_rows(decided: pl.DataFrame, rows: DataFrame) -> pl.DataFrame:
    """`for_whole_partners`, which is shown the decided rows and their partners' other addresses."""
    keys = rows.select("row", "partner", sql.col("shown_id").alias("id"))
    own = fetched(among(keys, "row", both_ends(decided)))
    others = fetched(among(keys, "partner", own["partner"].drop_nulls().unique()))
    return for_whole_partners(decided, pl.concat([own, others.select(own.columns)]).unique("row"))


def between_members(decided: pl.DataFrame, rows: DataFrame) -> pl.DataFrame:
    """From rows to their members, the lower as `left`. Of two decisions on one pair, the later holds."""
    if decided.is_empty():
        return NO_DECISIONS
    found = fetched(among(rows, "row", both_ends(decided)))
    ends = [pl.col(side).replace_strict(found["row"], found["member"]) for side in SIDES]
    pairs = decided.select(left=pl.min_horizontal(ends), right=pl.max_horizontal(ends), same="same")
    return pairs.unique(SIDES, keep="last")


def constraints_among(members: pl.DataFrame, decisions: pl.DataFrame) -> Constraints:
    """What is known of a batch of members, by their places in it."""
    inside = decisions.filter(pl.col(side).is_in(members["member"].implode()) for side in SIDES)
    same, different = (
        sorted_distinct(pack(*(places(members, inside.filter(same=same)[side]) for side in SIDES)))
        for same in (True, False)
    )
    return Constraints(same, different, members["partner"].to_numpy() if "partner" in members else None)


def both_ends(pairs: pl.DataFrame) -> pl.Series:
    return pl.concat([pairs[side] for side in SIDES]).unique()


def among(frame: DataFrame, column: str, values: pl.Series) -> DataFrame:
    """The rows that have one of these few values."""
    return frame.join(sql.broadcast(sent(frame.sparkSession, values.to_frame(column))), column, "semi")


def sent(spark: SparkSession, table: pl.DataFrame) -> DataFrame:
    return spark.createDataFrame(table.to_arrow())
