"""`evaluate`: how well rules do on records whose truth is known."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from matcher_server.batch.deduplication import deduplicate
from matcher_server.batch.matching import Matching
from matcher_server.batch.results import pair_table, pattern_ids, ranks, row_names, verdict_rows
from matcher_server.batch.sources import EVIDENCE, Source, open_source
from matcher_server.batch.truth import Truth, read_truth
from matcher_server.engine.all_pairs import Progress, judge_all, quietly
from matcher_server.model.bulk import bulk_work
from matcher_server.model.columns import Ints
from matcher_server.tables import TableLike, as_table
from matcher_server.windows.pairs import pack

_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_BANDS = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
_LEAST = 0.01  # pairs below this probability are not looked at closely


class Scores(NamedTuple):
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, right: int, found: int, true: int) -> "Scores":
        """With nothing found, nothing found is wrong; with nothing to find, nothing is missed."""
        return cls(
            right / found if found else 1.0,
            right / true if true else 1.0,
            2 * right / (found + true) if found + true else 1.0,
        )


@dataclass(frozen=True, slots=True)
class Evaluation:
    clusters: Scores
    """Of the pairs in `dedupe`'s clusters."""
    true_pairs: int
    thresholds: pl.DataFrame
    """Of the judged pairs, if each threshold were the one to pass."""
    patterns: pl.DataFrame
    """Each pattern's pairs, its probability, and the share of them that are true."""
    calibration: pl.DataFrame
    """The same by band of probability."""
    missed: pl.DataFrame
    """The true pairs that no window key caught."""
    other: Scores | None = None
    """`clusters` under the rules to compare with."""
    changes: pl.DataFrame | None = None
    """The pairs that only one of the two puts in a cluster: how many are true and false."""


def evaluate(
    data: TableLike,
    truth: TableLike,
    *,
    config: Path | str | None = None,
    against: Path | str | None = None,
    columns: Mapping[str, str] | None = None,
    progress: Progress = quietly,
) -> Evaluation:
    """Score `dedupe` with a config, or self-tuned. `against` is a second config to compare with.

    The truth has `id` and `entity`, or is a labels file, of which only the labelled pairs then count.
    """
    with bulk_work():
        table = as_table(data)
        source = open_source([table], config, config is None, columns)
        known = read_truth(truth, source.keys)
        matching = Matching(source, config is None, progress=progress)
        clusters = _clusters(matching, progress)
        evaluation = _evaluate_pairs(
            replace(source, rulebook=matching.rulebook), known, _scores(known, clusters), progress
        )
        if against is None:
            return evaluation
        others = _clusters(Matching(open_source([table], against, False), False, progress=progress), progress)
        both = np.array(known.together(clusters.astype(np.int64) << 32 | others))
        only = [np.array(known.together(each)) - both for each in (clusters, others)]
        changes = pl.DataFrame(
            {
                "together only under": ["these rules", "the other rules"],
                "true pairs": [int(true) for true, _ in only],
                "false pairs": [int(count - true) for true, count in only],
            }
        )
        return replace(evaluation, other=_scores(known, others), changes=changes)


def _clusters(matching: Matching, progress: Progress) -> Ints:
    names = deduplicate(matching, None, progress).table.to_series(-len(EVIDENCE))
    return names.rank("dense").to_numpy()


def _scores(known: Truth, clusters: Ints) -> Scores:
    return Scores.of(*known.together(clusters), known.true_pairs)


def _evaluate_pairs(source: Source, known: Truth, clusters: Scores, progress: Progress) -> Evaluation:
    rulebook, verdicts, missed = source.rulebook, [verdict_rows()], [verdict_rows()]
    true_left, true_right = known.pairs()
    for round_ in Matching(source, False, progress=progress).rounds(fold=False):
        row_of, member_of = np.empty(len(round_.rows), np.int64), np.full(source.table.height, -1)
        row_of[round_.population.member_of_row] = round_.rows
        member_of[round_.rows] = round_.population.member_of_row
        judged = judge_all(round_.judge, round_.candidates.pairs, _LEAST, progress)
        verdicts.append(verdict_rows(judged, row_of[judged.left], row_of[judged.right]))
        here = (member_of[true_left] >= 0) & (member_of[true_right] >= 0)
        true = pack(member_of[true_left[here]], member_of[true_right[here]])
        lost = judge_all(round_.judge, true[~np.isin(true, round_.candidates.pairs)], 0)
        missed.append(verdict_rows(lost, row_of[lost.left], row_of[lost.right]))
    pairs = pl.concat(verdicts)
    truths = known.of(pairs["left"].to_numpy(), pairs["right"].to_numpy())
    pairs = pairs.with_columns(
        pattern_ids(rulebook, pairs["pattern"]).fill_null("(weights)"), true=truths > 0
    ).filter(truths != 0)
    outcome = [
        pl.len().alias("pairs"),
        pl.col("probability").mean().alias("stated"),
        pl.col("true").mean().alias("came true"),
    ]
    band = pl.lit(pl.Series((_LEAST, *_BANDS))).gather(
        pl.lit(pl.Series(_BANDS)).search_sorted(pl.col("probability"), side="right")
    )
    by_threshold = []
    for threshold in _THRESHOLDS:
        above = pairs.filter(pl.col("probability") >= threshold)["true"]
        by_threshold.append(
            {
                "threshold": threshold,
                "pairs": len(above),
                **Scores.of(int(above.sum()), len(above), known.true_pairs)._asdict(),
            }
        )
    name_ranks = ranks(row_names(source))
    return Evaluation(
        clusters,
        known.true_pairs,
        pl.DataFrame(by_threshold),
        pairs.group_by("pattern")
        .agg(*outcome, (pl.col("true").sum() / max(known.true_pairs, 1)).alias("share of true pairs"))
        .sort("pattern"),
        pairs.with_columns(band.alias("from")).group_by("from").agg(outcome).sort("from"),
        pair_table(source, rulebook, pl.concat(missed), name_ranks, for_review=True).drop("label"),
    )
