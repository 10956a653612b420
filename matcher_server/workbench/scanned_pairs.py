"""Every candidate pair of the data, judged once, in a form that outlasts a change of probabilities."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from matcher_server.batch.inputs import input_of
from matcher_server.batch.matching import Matching, TenantRun
from matcher_server.batch.summary import Summary
from matcher_server.live import read_data
from matcher_server.model.progress import Progress
from matcher_server.model.records import RecordKey
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.contents import Rules
from matcher_server.rules.models import PatternFile
from matcher_server.runtime.arrays import Floats, Ints
from matcher_server.scoring.pattern_masks import NO_PATTERN
from matcher_server.scoring.weights import DECIMALS
from matcher_server.windows.pairs import unpack
from matcher_server.workbench.decisions import Pair, pair_of

_CHUNK = 60_000  # pairs
_STEPS: int = 10**DECIMALS  # of a probability, so that it fits in two bytes
_COLUMNS = (np.int32, np.int32, np.int16, np.uint16, np.int16)


@dataclass(frozen=True, slots=True)
class ScannedPairs:
    """Fourteen bytes a pair. Pairs go by their place in the arrays."""

    summary: Summary
    keys: pl.DataFrame
    """Each row's `tenant` and `id`, which is `source:id` if there are several sources."""
    left: Ints
    right: Ints
    fit: Ints
    """The first pattern that fits, by its place in the file, or NO_PATTERN."""
    ceiling: Ints
    """The pair's probability if that pattern assigned 1. Only the weights can make it less."""
    floor: Ints
    """The first `at_least` pattern that fits, or NO_PATTERN."""

    def pair(self, at: int) -> Pair:
        return pair_of(*(RecordKey(*self.keys.row(int(rows[at]))) for rows in (self.left, self.right)))

    def verdicts(self, file: PatternFile, chosen: Ints | slice = slice(None)) -> tuple[Floats, Ints]:
        """The pairs' probabilities under this file, and the patterns that decide them."""
        fit, ceiling = self.fit[chosen], self.ceiling[chosen] / _STEPS
        assigned = np.array([*(pattern.probability for pattern in file.pattern), 1.0])[fit]
        decided, floor = np.minimum(assigned, ceiling), self.floor[chosen]
        least = np.array([*(pattern.probability for pattern in file.pattern), 0.0])[floor]
        pattern = np.where(ceiling < assigned, np.int16(NO_PATTERN), fit)
        return np.maximum(decided, least), np.where(least > decided, floor, pattern)


def without_probabilities(rules: Rules) -> Rules:
    """The rules with every duplicate pattern assigning 1, and every floor 0: all that a scan depends on."""
    file = rules.patterns["duplicate"]
    certain = {"probability": 1.0, "outcome": "pass", "veto": False}
    idle = {"probability": 0.0, "outcome": "fail"}
    patterns = [each.model_copy(update=idle if each.at_least else certain) for each in file.pattern]
    file = file.model_copy(update={"pattern": patterns})
    return replace(rules, patterns={**rules.patterns, "duplicate": file})


def scan_pairs(
    data: str, columns: Mapping[str, str] | None, rules: Rules, progress: Progress
) -> ScannedPairs:
    rulebook = Rulebook(without_probabilities(rules))
    records, mappings = read_data(data, rulebook, columns)
    batch_input = input_of(records, mappings, rulebook)
    matching = Matching(batch_input, tune=False, progress=progress)
    parts = [part for run in matching.tenant_runs(fold=False) for part in _judged(run, progress)]
    arrays = (
        np.concatenate([np.empty(0, kind), *(part[at] for part in parts)]) for at, kind in enumerate(_COLUMNS)
    )
    return ScannedPairs(matching.summary, batch_input.keys.select("tenant", batch_input.ids()), *arrays)


def _judged(run: TenantRun, progress: Progress) -> Iterator[list[Ints]]:
    """Hopeless pairs are graded too, since a steward may lift the pattern that fails them."""
    scorer, pairs = run.scorer, run.candidates.pairs
    masks = scorer.masks
    row_of_member = run.rows[np.argsort(run.distinct.member_of_row)]
    for start in range(0, len(pairs), _CHUNK):
        progress("Comparing pairs", start, len(pairs))
        left, right = unpack(pairs[start : start + _CHUNK])
        wanted = ~run.constraints.are_one_partner(left, right)
        graded = scorer.graders.grade(left[wanted], right[wanted])
        ceiling = np.rint(scorer.decide(graded).probability * _STEPS)
        columns = (
            row_of_member[graded.left],
            row_of_member[graded.right],
            masks.first_fit(graded),
            ceiling,
            masks.first_floor(graded),
        )
        yield [column.astype(kind) for column, kind in zip(columns, _COLUMNS, strict=True)]
