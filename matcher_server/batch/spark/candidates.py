"""The candidate pairs on Spark: members are grouped by window, and each is paired as on one machine."""

from collections.abc import Iterator
from functools import cache, partial, reduce

import numpy as np
import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from matcher_server.batch.spark.frames import numbered, on_batches, on_groups, settled
from matcher_server.batch.spark.members import columns_of
from matcher_server.batch.spark.shipping import Shipment
from matcher_server.batch.summary import Summary
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.runtime.arrays import Column, Ints, runs
from matcher_server.windows.cutting import Cutter, Postings
from matcher_server.windows.pairs import (
    CROWDED_REACH,
    KeyReport,
    Pairing,
    key_budget,
    largest_whole,
    narrowed,
    pairs_within,
    unpack,
)

LARGEST_GROUP = 200_000
"""A window of more members is too much for one task, so Spark takes it apart first."""

_WINDOW = ["scope", "key", "digest"]
_POSTINGS = "scope string, key int, digest long, member long"
_LIMITS = "scope string, key int, largest long"
_FOUND = "key int, crowded long, left array<long>, right array<long>"


def find_candidates(members: DataFrame, rulebook: Rulebook, summary: Summary) -> DataFrame:
    """Each pair of members once, the lower as `left`. The summary is told what the keys gave."""
    shipment, values = Shipment(rulebook), members.select("member", "values")
    postings = _sized(on_batches(members.drop("counts"), partial(_postings, shipment), _POSTINGS))
    postings = settled(_with_limits(postings, members, rulebook.rules.windows.max_window))
    size, largest = sql.col("size"), sql.col("largest")
    is_giant = size > sql.greatest(sql.lit(LARGEST_GROUP), largest)
    large = postings.where(size > largest).join(values, "member")  # only these may need their values
    windows, giants = (
        [postings.where(size.between(2, largest)), large.where(~is_giant)],
        large.where(is_giant),
    )
    # `Pairing` will narrow the pieces from the first part on, but parts that they share change nothing.
    for level in range(len(rulebook.narrowers)):
        if giants.isEmpty():
            break
        pieces = _sized(
            on_batches(giants, partial(_narrowed, shipment, level), f"{_POSTINGS}, values array<string>")
        ).withColumn("largest", sql.lit(rulebook.rules.windows.max_window))
        windows.append(pieces.where(~is_giant))
        giants = pieces.where(is_giant)
    together = reduce(partial(DataFrame.unionByName, allowMissingColumns=True), windows)
    found = on_groups(together, _WINDOW, partial(_paired, shipment), _FOUND, ["member"])
    found = settled(found if giants.isEmpty() else found.union(_crowded(giants)))
    pairs = settled(found.select(sql.inline(sql.arrays_zip("left", "right"))).distinct())

    keyless = members.join(postings.select("member"), "member", "anti")
    summary.without_key = keyless.agg(sql.sum("copies")).collect()[0][0] or 0
    summary.pairs = pairs.count()
    summary.keys = {report.name: report for report in _reports(postings, found, values, rulebook)}
    return pairs


def _sized(postings: DataFrame) -> DataFrame:
    """With each window's `size`. A join, because Spark splits a skewed join, but not a window function."""
    postings = settled(postings)
    return settled(postings.join(postings.groupBy(*_WINDOW).agg(sql.count("*").alias("size")), _WINDOW))


def _with_limits(postings: DataFrame, members: DataFrame, max_window: int) -> DataFrame:
    """With the `largest` window of its key and scope that is compared whole."""
    sizes = postings.groupBy("scope", "key", "size").agg(sql.expr("count(*) div size").alias("windows"))
    sizes = sizes.join(
        members.select("scope", key_budget(sql.col("records")).alias("budget")).distinct(), "scope"
    )
    limits = on_groups(sizes, ["scope", "key"], partial(_limits, max_window), _LIMITS, ["size"])
    return postings.join(sql.broadcast(limits), ["scope", "key"])


def _limits(max_window: int, sizes: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for _, own in sizes.group_by("scope", "key"):
        largest = largest_whole(
            own["size"].to_numpy(), own["windows"].to_numpy(), own["budget"][0], max_window
        )
        yield own.head(1).with_columns(largest=largest)


def _postings(shipment: Shipment, members: pl.DataFrame) -> Iterator[pl.DataFrame]:
    rulebook = shipment.open()
    cutter = Cutter(columns_of(members["values"], rulebook), members["searchable"].to_numpy())
    for number, key in enumerate(rulebook.profiles["duplicate"].keys.keys):
        postings = cutter.postings(key)
        rows = members.select("scope", "member", key=number)[postings.rows]
        yield rows.with_columns(digest=postings.digests.view(np.int64))


def _cutter(columns: list[Column]) -> Cutter:
    return Cutter(columns, np.ones(len(columns[0].codes), bool))


def _narrowed(shipment: Shipment, level: int, postings: pl.DataFrame) -> Iterator[pl.DataFrame]:
    rulebook = shipment.open()
    further = _cutter(columns_of(postings["values"], rulebook)).first_digests(rulebook.narrowers[level])
    digests = narrowed(postings["digest"].to_numpy().view(np.uint64), further)
    yield postings.with_columns(digest=digests.view(np.int64))


def _paired(shipment: Shipment, postings: pl.DataFrame) -> Iterator[pl.DataFrame]:
    rulebook = shipment.open()
    columns = columns_of(postings["values"], rulebook)
    cutter = _cutter(columns)
    pairing = Pairing(
        rulebook.rules.windows.max_window,
        [cache(partial(cutter.first_digests, part)) for part in rulebook.narrowers],
        lambda rows: list(zip(*(column.texts(rows) for column in columns), strict=True)),
    )
    windows = postings.select(
        "key", "largest", window=pl.struct(_WINDOW).rle_id().cast(pl.UInt64)
    ).with_row_index()
    for (key, largest), own in windows.group_by("key", "largest"):
        report = KeyReport("")
        pairs = pairing.pairs(Postings(own["window"].to_numpy(), own["index"].to_numpy()), largest, report)
        yield _found(key, report.crowded, postings["member"], pairs)


def _crowded(giants: DataFrame) -> DataFrame:
    """Windows that no part narrows are sorted, and cut into stretches that overlap by each row's reach."""
    length = LARGEST_GROUP
    ordered = numbered(giants.orderBy(*_WINDOW, "values", "member").drop("values"), "place")
    ordered = ordered.withColumn("home", sql.expr(f"place div {length}"))
    overlaps = ordered.where(sql.col("place") % length < CROWDED_REACH).withColumn(
        "stretch", sql.col("home") - 1
    )
    stretches = ordered.withColumn("stretch", sql.col("home")).union(overlaps)
    no_pairs = sql.array().cast("array<long>")
    tally = giants.groupBy("key").agg(sql.count_distinct("scope", "digest"), no_pairs, no_pairs)
    return on_groups(stretches, ["stretch"], _neighbours, _FOUND, ["place"]).union(tally)


def _neighbours(stretches: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for (key,), own in stretches.group_by("key"):
        windows = own.select(pl.struct("stretch", *_WINDOW).rle_id()).to_series().to_numpy()
        pairs = pairs_within(np.arange(own.height), *runs(windows), CROWDED_REACH)
        at_home = (own["stretch"] == own["home"]).to_numpy()
        yield _found(key, 0, own["member"], pairs[at_home[unpack(pairs)[0]]])


def _found(key: int, crowded: int, members: pl.Series, pairs: Ints) -> pl.DataFrame:
    """Pairs of places in `members`, as rows of `_FOUND` that stay small enough for Spark."""
    one, other = (members.to_numpy()[places] for places in unpack(pairs))
    table = pl.DataFrame({"left": np.minimum(one, other), "right": np.maximum(one, other)})
    rows = table.group_by(part=pl.row_index() // 1000).agg("left", "right")
    return rows.with_columns(key=key, crowded=(pl.row_index() == 0) * crowded)


def _reports(postings: DataFrame, found: DataFrame, values: DataFrame, rulebook: Rulebook) -> list[KeyReport]:
    keys, too_large = rulebook.profiles["duplicate"].keys, sql.col("size") > sql.col("largest")
    windows = postings.groupBy("key").agg(
        sql.max("size").alias("most"),
        sql.min_by("member", sql.struct(-sql.col("size"), "member")).alias("member"),
        sql.sum(sql.when(too_large, 1 / sql.col("size")).otherwise(0)).alias("narrowed"),
    )
    totals = found.groupBy("key").agg(
        sql.sum(sql.size("left")).alias("pairs"), sql.sum("crowded").alias("crowded")
    )
    reports = []
    for row in (
        sql.broadcast(windows).join(values, "member").join(totals, "key", "left").orderBy("key").collect()
    ):
        name = keys.keys[row["key"]].name
        value = ", ".join(" ".join(key.parts) for key in keys.of(row["values"]) if key.name == name)
        reports.append(
            KeyReport(
                name, row["pairs"] or 0, row["most"], value, round(row["narrowed"]), row["crowded"] or 0
            )
        )
    return reports
