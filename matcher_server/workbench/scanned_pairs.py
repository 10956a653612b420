"""Every candidate pair of the data, judged once, in a form that outlasts a change of probabilities."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from matcher_server.batch.inputs import open_source
from matcher_server.batch.matching import Matching, Round
from matcher_server.batch.summary import Summary
from matcher_server.live import read_data
from matcher_server.model.progress import Progress
from matcher_server.model.records import RecordKey
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.folder import Rules
from matcher_server.rules.models import PatternFile
from matcher_server.runtime.arrays import Floats, Ints
from matcher_server.runtime.bulk import bulk_work
from matcher_server.scoring.model import DECIMALS
from matcher_server.scoring.pattern_masks import NO_PATTERN, PatternMasks
from matcher_server.windows.pairs import unpack
from matcher_server.workbench.decisions import Pair, pair_of

_CHUNK = 60_000  # pairs
_STEPS: int = 10**DECIMALS  # of a probability, so that it fits in two bytes
_COLUMNS = (np.int32, np.int32, np.int16, np.uint16)


@dataclass(frozen=True, slots=True)
class Survey:
    """Twelve bytes a pair. Pairs go by their place in the arrays."""

    summary: Summary
    keys: pl.DataFrame
    """Each row's `tenant` and `id`."""
    left: Ints
    right: Ints
    fit: Ints
    """The first pattern that fits, by its place in the file, or NO_PATTERN."""
    ceiling: Ints
    """The pair's probability if that pattern assigned 1. Only the weights can make it less."""

    def pair(self, at: int) -> Pair:
        return pair_of(*(RecordKey(*self.keys.row(int(rows[at]))) for rows in (self.left, self.right)))

    def verdicts(self, file: PatternFile, chosen: Ints | slice = slice(None)) -> tuple[Floats, Ints]:
        """The pairs' probabilities under this file, and the patterns that decide them."""
        fit, ceiling = self.fit[chosen], self.ceiling[chosen] / _STEPS
        assigned = np.array([*(pattern.probability for pattern in file.pattern), 1.0])[fit]
        return np.minimum(assigned, ceiling), np.where(ceiling < assigned, np.int16(NO_PATTERN), fit)


def without_probabilities(rules: Rules) -> Rules:
    """The rules with every duplicate pattern assigning 1: all that a survey depends on."""
    file = rules.patterns["duplicate"]
    certain = {"probability": 1.0, "outcome": "pass", "veto": False}
    file = file.model_copy(update={"pattern": [each.model_copy(update=certain) for each in file.pattern]})
    return replace(rules, patterns={**rules.patterns, "duplicate": file})


def take_survey(data: str, rules: Rules, progress: Progress) -> Survey:
    with bulk_work():
        source = open_source([read_data(data)], rules.folder, tuning=False)
        source = replace(source, rulebook=Rulebook(without_probabilities(rules)))
        matching = Matching(source, tune=False, progress=progress)
        parts = [part for round_ in matching.rounds(fold=False) for part in _judged(round_, progress)]
    columns = (
        np.concatenate([np.empty(0, kind), *(part[at] for part in parts)]) for at, kind in enumerate(_COLUMNS)
    )
    return Survey(matching.summary, source.keys.select("tenant", "id"), *columns)


def _judged(round_: Round, progress: Progress) -> Iterator[list[Ints]]:
    """Hopeless pairs are graded too, since a steward may lift the pattern that fails them."""
    judge, pairs = round_.judge, round_.candidates.pairs
    masks = PatternMasks(judge.judge.patterns)
    row_of_member = round_.rows[np.argsort(round_.population.member_of_row)]
    for start in range(0, len(pairs), _CHUNK):
        progress("Comparing pairs", start, len(pairs))
        left, right = unpack(pairs[start : start + _CHUNK])
        wanted = ~round_.bonds.are_one_partner(left, right)
        graded = judge.graders.grade(left[wanted], right[wanted])
        ceiling = np.rint(judge.decide(graded).probability * _STEPS)
        columns = row_of_member[graded.left], row_of_member[graded.right], masks.first_fit(graded), ceiling
        yield [column.astype(kind) for column, kind in zip(columns, _COLUMNS, strict=True)]
