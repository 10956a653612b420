"""Tuning from start to end: keys, candidate pairs, weights, patterns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import log2
from typing import Any

import numpy as np

from matcher_server.pipeline.distinct_records import DistinctRecords
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.models import FieldWeights, PatternFile, Weights
from matcher_server.scoring import weights as weighing
from matcher_server.scoring.batch_scorer import BatchScorer
from matcher_server.scoring.graders import Graders
from matcher_server.scoring.weight_table import WeightTable
from matcher_server.tuning.estimation import Sample, estimate
from matcher_server.tuning.keys import choose_keys
from matcher_server.tuning.patterns import CommonPattern, Proposal, commonest, keep_uncontradicted, proposals
from matcher_server.tuning.roles import TRAITS, Traits, name_fields, traits_of

_SMALL = 200  # distinct records; fewer say too little about their own weights
_LONE_NAME: dict[Any, float] = {"A": 6, "B": 3.5, "C": 0, "D": -2, "E": -6, "F": -10}
_LONE_VALUE: dict[Any, float] = {"A": 6, "B": 0, "C": -1, "D": -3, "E": -6, "F": -10}


@dataclass(slots=True)
class Notes:
    """What tuning has to tell the steward."""

    method: str = ""
    dropped_patterns: list[str] = field(default_factory=list)
    common_patterns: list[CommonPattern] = field(default_factory=list)
    proposals: list[Proposal] = field(default_factory=list)


def matched_fields(rulebook: Rulebook, distinct: DistinctRecords) -> list[str]:
    """The graded fields that the records have, and that can speak for a match."""
    return [
        graded.name
        for graded in rulebook.profiles["duplicate"].model.fields
        if not distinct.columns[graded.position].is_blank
        and TRAITS[rulebook.settings.fields[graded.name].role].is_fitted
    ]


def tune_keys(rulebook: Rulebook, distinct: DistinctRecords, tables: Sequence[Sequence[str]]) -> Rulebook:
    """`tables` has each table's columns. A key on a field that one of them lacks could link nothing."""
    fields = matched_fields(rulebook, distinct)
    shared = [name for name in fields if all(_can_fill(rulebook, columns, name) for columns in tables)]
    windows = choose_keys(rulebook, distinct, fields, shared or fields)
    return Rulebook(replace(rulebook.rules, windows=windows), rulebook.plugins)


def _can_fill(rulebook: Rulebook, columns: Sequence[str], name: str) -> bool:
    """Whether the columns give the field's key part, in which any kind of name stands for another."""
    inside = [other.field for other in rulebook.settings.fields[name].otherwise]
    names = name_fields(rulebook.settings)
    sources = names if name in names else (name, *inside)
    return any(rulebook.mapping.has_column(columns, source) for source in sources)


def tune_weights(
    rulebook: Rulebook,
    distinct: DistinctRecords,
    graders: Graders,
    sample: Sample,
    own_patterns: bool,
) -> tuple[Rulebook, Notes]:
    """With `own_patterns` the patterns and thresholds are a steward's word, and stay as they are."""
    model, fields = rulebook.profiles["duplicate"].model, matched_fields(rulebook, distinct)
    traits = traits_of(rulebook.settings, fields)
    file, notes = model.rules, Notes()
    start = model.weights or Weights(fields={})
    start = start.model_copy(
        update={"fields": {name: FieldWeights(same={}) for name in fields} | start.fields}
    )
    if len(fields) == 1:
        weights, notes.method = (
            _for_one_field(start, fields[0], traits[fields[0]]),
            "one column tells nothing of its own weights: fixed ones",
        )
    elif len(distinct) < _SMALL and any(each.is_name for each in traits.values()):
        weights, notes.method = (
            _for_few_records(start, fields, rulebook, distinct),
            "too few records: the given weights",
        )
    else:
        weights = estimate(model, start, traits, graders, distinct, sample)
        notes.method = (
            f"fitted to {len(sample.labels):,} pairs, {np.count_nonzero(sample.labels):,} of them labelled"
        )
        if not own_patterns:
            fitted = weighing.probability(
                weights, *WeightTable(weights, model.names, graders.filled_slots).weigh(sample.graded)
            )
            file = keep_uncontradicted(file, model.names, sample, fitted)
    weights = weights.model_copy(update={"fitted_to": rulebook.rules.field_digest("duplicate")})
    tuned = _with_patterns(rulebook, file.model_copy(update={"weights": weights}))
    kept = {pattern.id for pattern in file.pattern}
    notes.dropped_patterns = [
        f"{each.id} ({each.label})" for each in model.rules.pattern if each.id not in kept
    ]
    notes.proposals = proposals(file, model.names, sample)
    decided = BatchScorer(tuned.profiles["duplicate"].model, graders).decide(sample.graded)
    notes.common_patterns = commonest(model.names, sample, decided.probability)
    return tuned, notes


def _with_patterns(rulebook: Rulebook, file: PatternFile) -> Rulebook:
    return Rulebook(
        replace(rulebook.rules, patterns={**rulebook.rules.patterns, "duplicate": file}), rulebook.plugins
    )


def _for_one_field(start: Weights, name: str, traits: Traits) -> Weights:
    """Equal values pass. So do company names with a slip; other near values are suspects."""
    lone = FieldWeights(same=_LONE_NAME if traits.is_whole_name else _LONE_VALUE)
    return Weights(prior=0, fields=start.fields | {name: lone})


def _for_few_records(
    start: Weights, fields: Sequence[str], rulebook: Rulebook, distinct: DistinctRecords
) -> Weights:
    """A column without weights counts by how many values it has, and neighbours may share it."""
    guessed = {}
    for name in fields:
        if not start.fields[name].same:
            bits = round(min(log2(len(distinct.columns[rulebook.cleaning.positions[name]].values) - 1), 7), 2)
            same: dict[Any, float] = {"A": bits, "B": bits / 2, "F": -2}
            guessed[name] = FieldWeights(
                same=same, neighbours={"A": max(bits - 1, 0), "B": bits / 2, "F": -1}
            )
    return start.model_copy(update={"fields": start.fields | guessed})
