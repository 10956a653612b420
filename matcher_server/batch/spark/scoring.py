"""Judges the candidate pairs on Spark, each once."""

from collections.abc import Iterator
from dataclasses import fields
from functools import partial

import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from matcher_server.batch.labels import SIDES
from matcher_server.batch.spark.frames import on_batches, settled
from matcher_server.batch.spark.members import places, population_of
from matcher_server.batch.spark.shipping import Shipment
from matcher_server.pipeline.all_pairs import graders_for, judge_all
from matcher_server.pipeline.distinct_records import Population
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.scoring.batch_scorer import Judged, PairJudge
from matcher_server.windows.pairs import pack

_VERDICTS = "left long, right long, probability double, pattern short, same double, neighbours double"


def judge_pairs(pairs: DataFrame, members: DataFrame, rulebook: Rulebook, across_sides: bool) -> DataFrame:
    """The verdicts that pass or are suspect, without one partner's own addresses."""
    for side, name in zip(SIDES, ("one", "other"), strict=True):
        pairs = pairs.join(members.select(sql.col("member").alias(side), sql.struct("*").alias(name)), side)
    pairs = pairs.where("one.partner = 0 or one.partner != other.partner")
    if across_sides:
        pairs = pairs.where("one.side != other.side")
    return settled(on_batches(pairs, partial(_judge, Shipment(rulebook)), _VERDICTS))


def judge_for(rulebook: Rulebook, population: Population) -> PairJudge:
    return PairJudge(rulebook.profiles["duplicate"].judge, graders_for(rulebook, population))


def judged_among(members: pl.DataFrame, verdicts: pl.DataFrame) -> Judged:
    """Verdicts on members' places in a batch, in the order of the packed pairs."""
    verdicts = verdicts.sort(SIDES).with_columns(
        **{side: places(members, verdicts.sort(SIDES)[side]) for side in SIDES}
    )
    return Judged(*(verdicts[field.name].to_numpy() for field in fields(Judged)))


def _judge(shipment: Shipment, batch: pl.DataFrame) -> Iterator[pl.DataFrame]:
    rulebook = shipment.open()
    for _, pairs in batch.group_by(pl.col("one").struct.field("scope")):
        both = pl.concat([pairs["one"], pairs["other"]]).struct.unnest()
        members = both[both["member"].arg_unique()].sort("member")
        judge = judge_for(rulebook, population_of(members, rulebook))
        packed = pack(*(places(members, pairs[side]) for side in SIDES))
        judged = judge_all(judge, packed, judge.judge.rules.suspect_at)
        verdicts = pl.DataFrame({field.name: getattr(judged, field.name) for field in fields(judged)})
        yield verdicts.with_columns(members["member"].gather(verdicts[side]).alias(side) for side in SIDES)
