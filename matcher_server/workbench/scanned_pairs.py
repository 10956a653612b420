"""Every candidate pair of the data, judged once, in a form that outlasts a change of probabilities."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from matcher_server.batch.matching import Matching, TenantRun
from matcher_server.batch.summary import Summary
from matcher_server.model.progress import Progress
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.contents import Rules
from matcher_server.rules.models import PatternFile
from matcher_server.runtime.arrays import Floats, Ints
from matcher_server.runtime.bulk import LARGE, on_all_cores
from matcher_server.scoring.pattern_masks import NO_PATTERN
from matcher_server.scoring.weights import DECIMALS
from matcher_server.windows.pairs import pack, unpack
from matcher_server.workbench.records import RecordTable

_CHUNK = 60_000  # pairs
_STEPS: int = 10**DECIMALS  # of a probability, so that it fits in two bytes
_COLUMNS = (np.int32, np.int32, np.int16, np.uint16, np.int16)


@dataclass(frozen=True, slots=True)
class ScannedPairs:
    """Fourteen bytes a pair. Pairs go by their place in the arrays."""

    summary: Summary
    left: Ints
    right: Ints
    fit: Ints
    """The first pattern that fits, by its place in the file, or NO_PATTERN."""
    ceiling: Ints
    """The pair's probability if that pattern assigned 1. Only the weights can make it less."""
    floor: Ints
    """The first `at_least` pattern that fits, or NO_PATTERN."""

    def fitting(self, place: int) -> Ints:
        """The pairs that a change of this pattern can move, though the weights may decide them now."""
        return np.flatnonzero((self.fit == place) | (self.floor == place))

    def tally(self, patterns: int, chosen: Ints | slice = slice(None)) -> Ints:
        """How many of the pairs fit each of so many patterns; and last, how many fit none."""
        fit, floor = self.fit[chosen], self.floor[chosen]
        counts = np.bincount(np.r_[fit[fit != NO_PATTERN], floor[floor != NO_PATTERN]], minlength=patterns)
        return np.append(counts, np.count_nonzero((fit == NO_PATTERN) & (floor == NO_PATTERN)))

    def among(self, pairs: Ints) -> Ints:
        """The places of those of these packed pairs that are candidates."""
        is_named = np.zeros(self.summary.records, bool)
        is_named[np.concatenate(unpack(pairs))] = True
        near = np.flatnonzero(is_named[self.left] & is_named[self.right])
        return near[np.isin(pack(self.left[near], self.right[near]), pairs)]

    def probabilities(self, file: PatternFile, chosen: Ints) -> Floats:
        """The pairs' probabilities under this file."""
        fit, ceiling = self.fit[chosen], self.ceiling[chosen] / _STEPS
        given = [pattern.probability for pattern in file.pattern]
        # NO_PATTERN picks the last of each, which leaves the probability as it is.
        most, least = np.array([*given, 1.0])[fit], np.array([*given, 0.0])[self.floor[chosen]]
        highest: Floats = np.maximum(np.minimum(most, ceiling), least)
        return highest


def without_probabilities(rules: Rules) -> Rules:
    """The rules with every duplicate pattern assigning 1, and every floor 0: all that a scan depends on."""
    file = rules.patterns["duplicate"]
    certain = {"probability": 1.0, "outcome": "pass", "veto": False}
    idle = {"probability": 0.0, "outcome": "fail"}
    patterns = [each.model_copy(update=idle if each.at_least else certain) for each in file.pattern]
    file = file.model_copy(update={"pattern": patterns})
    return replace(rules, patterns={**rules.patterns, "duplicate": file})


def scan_pairs(records: RecordTable, rules: Rules, progress: Progress) -> ScannedPairs:
    batch_input = records.as_input(Rulebook(without_probabilities(rules)))
    matching = Matching(batch_input, tune=False, progress=progress)
    runs, only_built_ins = matching.tenant_runs(fold=False), matching.rulebook.plugins.only_built_ins
    parts = [part for run in runs for part in _judged(run, only_built_ins, progress)]
    arrays = (
        np.concatenate([np.empty(0, kind), *(part[at] for part in parts)]) for at, kind in enumerate(_COLUMNS)
    )
    return ScannedPairs(matching.summary, *arrays)


def _judged(run: TenantRun, only_built_ins: bool, progress: Progress) -> Iterator[list[Ints]]:
    """Hopeless pairs are graded too, since a steward may lift the pattern that fails them."""
    scorer, pairs, file = run.scorer, run.candidates.pairs, run.scorer.model.rules
    row_of_member = run.rows[np.argsort(run.distinct.member_of_row)]
    is_limit = np.array([*(pattern.at_most for pattern in file.pattern), False])

    def judge(start: int) -> list[Ints]:
        left, right = unpack(pairs[start : start + _CHUNK])
        wanted = ~run.constraints.are_one_partner(left, right)
        graded = scorer.graders.grade(left[wanted], right[wanted])
        ceiling, fit = scorer.decide(graded).probability, scorer.masks.first_fit(graded)
        # An upper limit has no say in a pair that the weights fail.
        fit[is_limit[fit] & (ceiling < file.suspect_at)] = NO_PATTERN
        rows = row_of_member[graded.left], row_of_member[graded.right]
        columns = (*rows, fit, np.rint(ceiling * _STEPS), scorer.masks.first_floor(graded))
        return [column.astype(kind) for column, kind in zip(columns, _COLUMNS, strict=True)]

    starts = range(0, len(pairs), _CHUNK)
    for done, part in enumerate(on_all_cores(judge, starts, only_built_ins and len(pairs) > LARGE), 1):
        progress("Comparing pairs", done, len(starts))
        yield part
