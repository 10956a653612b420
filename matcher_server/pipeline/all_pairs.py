"""The pipeline for all pairs of distinct records at once: window keys, candidates, verdicts."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from matcher_server.model.progress import Progress, quietly
from matcher_server.pipeline.distinct_records import DistinctRecords
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.runtime.arrays import Flags, Ints, runs, sorted_distinct
from matcher_server.runtime.bulk import LARGE, in_threads, on_all_cores
from matcher_server.scoring.batch_scorer import BatchScorer, Verdicts
from matcher_server.scoring.frequencies import Tables, count_tokens, values_in_use
from matcher_server.scoring.graders import Graders, making_graders
from matcher_server.scoring.model import Model, Statistics
from matcher_server.scoring.query_scorer import QueryScorer, Verdict
from matcher_server.windows.cutting import Cutter
from matcher_server.windows.keys import Key
from matcher_server.windows.pairs import KeyReport, Pairing, key_budget, largest_whole, unpack

_CHUNK = 30_000  # pairs; their arrays stay in the processor's cache, and memory does not grow with the file


@dataclass(frozen=True, slots=True)
class Candidates:
    pairs: Ints
    """Packed pairs of members, each once, in order."""
    reports: list[KeyReport]
    has_key: Flags


def find_candidates(
    rulebook: Rulebook, distinct: DistinctRecords, progress: Progress = quietly
) -> Candidates:
    cutter = Cutter(distinct.columns, distinct.searchable)
    narrowers = [cache(partial(cutter.first_digests, part)) for part in rulebook.narrowers]
    pairing = Pairing(rulebook.rules.windows.max_window, narrowers, distinct.texts)
    has_key = np.zeros(len(distinct), bool)

    def pairs_of(key: Key) -> tuple[Ints, KeyReport]:
        postings, report = cutter.postings(key), KeyReport(key.name)
        has_key[postings.rows] = True
        starts, sizes = runs(postings.digests)
        windows = np.bincount(sizes)
        occurring = np.flatnonzero(windows)
        largest = largest_whole(
            occurring, windows[occurring], key_budget(distinct.records), pairing.max_window
        )
        if len(postings.rows):
            member = int(postings.rows[starts[sizes == sizes.max()]].min())
            own = rulebook.profiles["duplicate"].keys.of(distinct.values(member))
            report.largest_window = int(sizes.max())
            report.largest_value = ", ".join(" ".join(parts) for name, parts in own if name == key.name)
        return pairing.pairs(postings, largest, report), report

    keys = rulebook.profiles["duplicate"].keys.keys
    found: list[Ints] = [np.empty(0, np.int64)]
    reports = []
    for pairs, report in in_threads(pairs_of, keys):
        found.append(pairs)
        reports.append(report)
        progress("Building window keys", len(reports), len(keys))
    return Candidates(sorted_distinct(np.concatenate(found)), reports, has_key)


def having_keys(rulebook: Rulebook, distinct: DistinctRecords) -> Flags:
    """What `find_candidates` says of each member, where the pairs are not wanted."""
    cutter, has_key = Cutter(distinct.columns, distinct.searchable), np.zeros(len(distinct), bool)
    for key in rulebook.profiles["duplicate"].keys.keys:
        has_key[cutter.postings(key).rows] = True
    return has_key


def frequencies_of(model: Model, distinct: DistinctRecords) -> Tables:
    return count_tokens(
        model.counted_tokens, lambda at: values_in_use(distinct.columns[at], distinct.counts[at])
    )


def graders_meanwhile(
    rulebook: Rulebook, distinct: DistinctRecords
) -> AbstractContextManager[Callable[[], Graders]]:
    model = rulebook.profiles["duplicate"].model

    def tables() -> Tables:
        return distinct.frequencies or frequencies_of(model, distinct)

    may_fork = rulebook.plugins.only_built_ins and len(distinct) > LARGE
    return making_graders(model, tables, distinct.columns, distinct.counts, distinct.records, may_fork)


def graders_for(rulebook: Rulebook, distinct: DistinctRecords) -> Graders:
    with graders_meanwhile(rulebook, distinct) as graders:
        return graders()


def score_pairs(scorer: BatchScorer, pairs: Ints, least: float, progress: Progress = quietly) -> Verdicts:
    """The verdicts of at least that probability, in the order of the packed pairs."""
    starts = range(0, max(len(pairs), 1), _CHUNK)
    parts = []
    scorer.graders.prepare_for(len(pairs))
    may_fork = scorer.graders.may_fork and len(pairs) > LARGE
    for part in on_all_cores(
        lambda start: scorer(*unpack(pairs[start : start + _CHUNK]), least), starts, may_fork
    ):
        parts.append(part)
        progress("Comparing pairs", len(parts), len(starts))
    return Verdicts.joined(parts)


def score_copies(scorer: BatchScorer, distinct: DistinctRecords, members: Ints) -> Verdicts:
    """Each of these members against itself: do its identical rows hold enough to identify a partner?"""
    judged = scorer(members, members)
    doubtful = (judged.probability < scorer.model.rules.pass_at) & (distinct.copies[members] > 2)
    for at in np.flatnonzero(doubtful):
        verdict = _as_if_there_were_two(scorer, distinct, int(members[at]))
        judged.probability[at] = verdict.probability
        judged.pattern[at] = scorer.model.patterns.patterns.index(verdict.pattern) if verdict.pattern else -1
    return judged


def _as_if_there_were_two(scorer: BatchScorer, distinct: DistinctRecords, member: int) -> Verdict:
    """A row's own many copies must not make its values look common."""
    values, extra = distinct.values(member), int(distinct.copies[member]) - 2
    counts = [
        {value: int(counts[column.codes[member]]) - extra}
        for value, column, counts in zip(values, distinct.columns, distinct.counts, strict=True)
    ]
    return QueryScorer(
        scorer.model.with_frequencies(scorer.graders.frequencies),
        values,
        Statistics(distinct.records - extra, counts),
    ).against(values)
