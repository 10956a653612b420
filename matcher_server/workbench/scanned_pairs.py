"""Every candidate pair of the data, judged once, in a form that outlasts a change of probabilities."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from matcher_server.batch.inputs import open_input
from matcher_server.batch.matching import Matching, TenantRun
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
class ScannedPairs:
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
    """The rules with every duplicate pattern assigning 1: all that a scan depends on."""
    file = rules.patterns["duplicate"]
    certain = {"probability": 1.0, "outcome": "pass", "veto": False}
    file = file.model_copy(update={"pattern": [each.model_copy(update=certain) for each in file.pattern]})
    return replace(rules, patterns={**rules.patterns, "duplicate": file})


def scan_pairs(data: str, rules: Rules, progress: Progress) -> ScannedPairs:
    with bulk_work():
        batch_input = open_input([read_data(data)], rules.folder, tuning=False)
        batch_input = replace(batch_input, rulebook=Rulebook(without_probabilities(rules)))
        matching = Matching(batch_input, tune=False, progress=progress)
        parts = [part for run in matching.tenant_runs(fold=False) for part in _judged(run, progress)]
    columns = (
        np.concatenate([np.empty(0, kind), *(part[at] for part in parts)]) for at, kind in enumerate(_COLUMNS)
    )
    return ScannedPairs(matching.summary, batch_input.keys.select("tenant", "id"), *columns)


def _judged(run: TenantRun, progress: Progress) -> Iterator[list[Ints]]:
    """Hopeless pairs are graded too, since a steward may lift the pattern that fails them."""
    scorer, pairs = run.scorer, run.candidates.pairs
    masks = PatternMasks(scorer.model.patterns)
    row_of_member = run.rows[np.argsort(run.distinct.member_of_row)]
    for start in range(0, len(pairs), _CHUNK):
        progress("Comparing pairs", start, len(pairs))
        left, right = unpack(pairs[start : start + _CHUNK])
        wanted = ~run.constraints.are_one_partner(left, right)
        graded = scorer.graders.grade(left[wanted], right[wanted])
        ceiling = np.rint(scorer.decide(graded).probability * _STEPS)
        columns = row_of_member[graded.left], row_of_member[graded.right], masks.first_fit(graded), ceiling
        yield [column.astype(kind) for column, kind in zip(columns, _COLUMNS, strict=True)]
