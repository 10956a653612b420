"""`link` on Spark: the verdicts are grouped so that each choice can be made as on one machine."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from matcher_server.batch.labels import SIDES
from matcher_server.batch.levels import Level, check_level
from matcher_server.batch.link_choice import MOST_LINKS, Mode, check_mode, choose_links, passes
from matcher_server.batch.linking import check_common_tenant
from matcher_server.batch.matching import Tuning
from matcher_server.batch.results import DECIDED, ranks
from matcher_server.batch.spark.components import components
from matcher_server.batch.spark.decisions import constraints_among
from matcher_server.batch.spark.failures import opening_errors
from matcher_server.batch.spark.frames import on_groups, settled
from matcher_server.batch.spark.inputs import SparkInput
from matcher_server.batch.spark.likeness import with_likeness
from matcher_server.batch.spark.matching import SparkMatching
from matcher_server.batch.spark.members import places
from matcher_server.batch.spark.scoring import verdicts_among
from matcher_server.batch.summary import Summary
from matcher_server.clustering.clusters import with_decisions
from matcher_server.model.errors import InputError
from matcher_server.model.progress import Progress, quietly
from matcher_server.tables import TableLike

_CHOICES = "left long, right long, probability double, pattern short, same double, passes boolean"
_MOST_LINKS_PER_RECORD = 10


@dataclass(frozen=True, slots=True)
class SparkLinking:
    table: DataFrame
    """The links that pass, in the left table's order."""
    review: DataFrame
    unmatched_left: DataFrame
    unmatched_right: DataFrame
    summary: Summary
    tuning: Tuning | None


def link(
    left: DataFrame,
    right: DataFrame,
    *,
    mode: Mode = "best",
    level: Level = "partner",
    config: Path | str | None = None,
    labels: TableLike | None = None,
    columns: Mapping[str, str] | None = None,
    across_tenants: bool = False,
    progress: Progress = quietly,
) -> SparkLinking:
    """As `matcher_server.link`, from and to Spark DataFrames."""
    check_mode(mode)
    check_level(level)
    with opening_errors():
        batch_input = SparkInput([left, right], config, columns)
        if not across_tenants:
            check_common_tenant(batch_input.scopes)
        matching = SparkMatching(batch_input, config is None, labels, across_tenants, progress)
        links, suspects = _chosen(matching, mode, level)
        unmatched = [
            batch_input.given(side, links.select(sql.shiftright(name, 1).alias("number")), "anti")
            for side, name in enumerate(SIDES)
        ]
        matching.summary.count_links(
            links.count(), unmatched[0].count(), unmatched[1].count(), suspects.count()
        )
        table, review = matching.pair_table(links, False), matching.pair_table(suspects, True)
        return SparkLinking(table, review, unmatched[0], unmatched[1], matching.summary, matching.tuning)


def _chosen(matching: SparkMatching, mode: Mode, level: Level) -> tuple[DataFrame, DataFrame]:
    """The links and the suspects, between rows."""
    verdicts = matching.verdicts
    is_whole = level == "organisation"
    if is_whole or matching.rulebook.rules.patterns["duplicate"].link_by_likeness:
        verdicts = with_likeness(verdicts, matching.members, matching.rulebook, matching.tokens, is_whole)
    # A decided pair has no probability of its own. It is there to bring its members into the batch.
    pairs = verdicts.unionByName(matching.decided_pairs(), allowMissingColumns=True)
    sides = matching.members.selectExpr("member as left", "side")
    by_ours = (
        pairs.join(sides, "left").withColumn("group", sql.expr("if(side = 0, left, right)")).drop("side")
    )
    # A member's first row chooses for all its copies, however many they are.
    firsts = matching.rows.where("copy = 0")
    choices = _choose_in_groups(matching, by_ours, firsts, "all" if mode == "all" else "best")
    links = choices.where("passes")
    if mode == "one-to-one":
        passing = pairs.where(f"probability is null or {passes(matching.pass_at)}")
        by_component = passing.join(components(passing).toDF("left", "group"), "left")
        links = _choose_in_groups(matching, by_component, matching.rows, mode).where("passes")
    elif mode == "all":
        _check_size(links, matching)
        links = _for_every_copy(_for_every_copy(links, "left", matching), "right", matching)
    else:
        links = _for_every_copy(links, "left", matching)
    links = settled(links)
    # One to one, a row's best match may have gone to another row; then that is its pair to review.
    suspects = _for_every_copy(
        choices if mode == "one-to-one" else choices.where("not passes"), "left", matching
    )
    return links, settled(suspects.join(links.select("left"), "left", "anti"))


def _choose_in_groups(matching: SparkMatching, pairs: DataFrame, rows: DataFrame, mode: Mode) -> DataFrame:
    """Each `group` of pairs meets the rows of its members."""
    members = pairs.select("group", sql.explode(sql.array(*SIDES)).alias("member")).distinct()
    both = pairs.unionByName(members.join(rows, "member"), allowMissingColumns=True)
    work = partial(_choose, matching.decisions, matching.pass_at, mode)
    return settled(on_groups(both, ["group"], work, _CHOICES))


def _choose(
    decisions: pl.DataFrame, pass_at: float, mode: Mode, batch: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    rows = batch.drop_nulls("row").unique("row")
    members = rows.unique("member").sort("member")
    judged = verdicts_among(members, batch.drop_nulls("probability"))
    judged = with_decisions(judged, constraints_among(members, decisions), DECIDED)
    ranked = rows.select("row", member=places(members, rows["member"]), rank=ranks(rows["name"]))
    links, suspects = choose_links(judged, ranked, (members["row"] % 2 == 1).to_numpy(), pass_at, mode)
    yield links.with_columns(passes=True)
    yield suspects.with_columns(passes=False)


def _for_every_copy(pairs: DataFrame, side: str, matching: SparkMatching) -> DataFrame:
    members = matching.rows.selectExpr(f"row as {side}", "member")
    copies = matching.rows.selectExpr("member", f"row as {side}")
    return pairs.join(members, side).drop(side).join(copies, "member").drop("member")


def _check_size(links: DataFrame, matching: SparkMatching) -> None:
    """Many identical rows on both sides would make the result all but endless."""
    copies = matching.rows.join(matching.members, "member").select("row", "copies")
    for side in SIDES:
        links = links.join(copies.toDF(side, f"{side}_copies"), side)
    total = links.selectExpr("sum(left_copies * right_copies)").collect()[0][0] or 0
    if total > (most := max(MOST_LINKS, _MOST_LINKS_PER_RECORD * matching.summary.records)):
        raise InputError(
            f"all matches would be {total:,} rows, above the limit of {most:,}; deduplicate first"
        )
