"""Tuning from start to end: keys, candidate pairs, weights, patterns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from math import log2
from typing import Any

import numpy as np

from matcher_server.model.errors import InputError
from matcher_server.pipeline.distinct_records import DistinctRecords
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.models import FieldWeights, PatternFile, Role, Weights
from matcher_server.runtime.arrays import Floats
from matcher_server.scoring import weights as weighing
from matcher_server.scoring.batch_scorer import BatchScorer
from matcher_server.scoring.graders import Graded, Graders
from matcher_server.scoring.weight_table import WeightTable
from matcher_server.tuning.estimation import Sample, estimate
from matcher_server.tuning.evidence import matched_fields, telling_fields
from matcher_server.tuning.guards import GuardException, with_exceptions
from matcher_server.tuning.keys import choose_keys
from matcher_server.tuning.patterns import CommonPattern, Proposal, commonest, for_fitted_weights, proposals
from matcher_server.tuning.roles import Traits, fields_with_role, traits_of

_SMALL = 200  # distinct records; fewer say too little about their own weights
_TRIED_AS_COPIES = 2000
_LEAST_RECOGNISED = 0.5  # the share of records that a sound fit would match with a copy of themselves
_USUAL_DUPLICATES = 0.1  # pairs for each record
_LONE_NAME: dict[Any, float] = {"A": 6, "B": 3.5, "C": 0, "D": -2, "E": -6, "F": -10}
_LONE_VALUE: dict[Any, float] = {"A": 6, "B": 0, "C": -1, "D": -3, "E": -6, "F": -10}


@dataclass(slots=True)
class Notes:
    """What tuning has to tell the steward."""

    method: str = ""
    idle_fields: list[str] = field(default_factory=list)
    """Those that say nothing of who is who, or that only one table has."""
    exceptions: list[GuardException] = field(default_factory=list)
    dropped_patterns: list[str] = field(default_factory=list)
    common_patterns: list[CommonPattern] = field(default_factory=list)
    proposals: list[Proposal] = field(default_factory=list)


def tune_keys(rulebook: Rulebook, distinct: DistinctRecords, tables: Sequence[Sequence[str]]) -> Rulebook:
    """`tables` has each table's columns."""
    fields, telling = matched_fields(rulebook, distinct), telling_fields(rulebook, distinct, tables)
    windows = choose_keys(rulebook, distinct, fields, telling)
    return Rulebook(replace(rulebook.rules, windows=windows), rulebook.plugins)


def tune_weights(
    rulebook: Rulebook,
    distinct: DistinctRecords,
    tables: Sequence[Sequence[str]],
    graders: Graders,
    sample: Sample,
    own_patterns: bool,
) -> tuple[Rulebook, Notes]:
    """With `own_patterns` the patterns and thresholds are a steward's word, and stay as they are."""
    model, fields = rulebook.profiles["duplicate"].model, telling_fields(rulebook, distinct, tables)
    traits = traits_of(rulebook.settings, fields)
    file, notes = model.rules, Notes()
    notes.idle_fields = [name for name in matched_fields(rulebook, distinct) if name not in fields]
    start = model.weights or Weights(fields={})
    start = start.model_copy(
        update={"fields": {name: FieldWeights(same={}) for name in fields} | start.fields}
    )

    def weighed(weights: Weights, graded: Graded, slots: Collection[int]) -> Floats:
        table = WeightTable(weights, model.names, slots)
        return weighing.probability(weights, *table.weigh(graded))

    has_names = any(each.is_name for each in traits.values())
    if len(fields) == 1:
        weights = _for_one_field(start, fields[0], traits[fields[0]])
        notes.method = "one column tells nothing of its own weights: fixed ones"
    elif len(distinct) < _SMALL and has_names:
        weights = _given_weights(start, fields, rulebook, distinct)
        notes.method = "too few records: the given weights"
    else:
        weights = estimate(model, start, traits, graders, distinct, sample)
        members = np.arange(min(len(distinct), _TRIED_AS_COPIES))
        telling = graders.only(fields)
        as_copies = weighed(weights, telling.grade(members, members), telling.filled_slots)
        if (as_copies >= 0.5).mean() >= _LEAST_RECOGNISED:
            labelled = np.count_nonzero(sample.labels)
            notes.method = f"fitted to {len(sample.labels):,} pairs, {labelled:,} of them labelled"
            if not own_patterns:
                fitted = weighed(weights, sample.graded, graders.filled_slots)
                patterns, notes.exceptions = with_exceptions(
                    file.pattern, model.names, traits, weights, sample, fitted, distinct.whole
                )
                file = for_fitted_weights(file, patterns, model.names, sample, fitted)
        elif has_names:
            prior = round(log2(2 * _USUAL_DUPLICATES / distinct.whole), 2)
            weights = _given_weights(start, fields, rulebook, distinct)
            weights = weights.model_copy(update={"prior": prior, "neighbour_prior": prior})
            notes.method = "no fit recognises even equal records: the given weights"
        else:
            raise InputError(
                f"the records cannot be judged: even those equal in {', '.join(fields)} are more likely "
                "strangers than one partner; say which column holds the name (--column NAME=KIND)"
            )
    weights = weights.model_copy(update={"fitted_to": rulebook.rules.field_digest("duplicate")})
    by_likeness = file.link_by_likeness if own_patterns else _lists_organisations(rulebook, distinct)
    tuned = _with_patterns(
        rulebook, file.model_copy(update={"weights": weights, "link_by_likeness": by_likeness})
    )
    kept = {pattern.id for pattern in file.pattern}
    notes.dropped_patterns = [
        f"{each.id} ({each.label})" for each in model.rules.pattern if each.id not in kept
    ]
    notes.proposals = proposals(file, model.names, sample)
    decided = BatchScorer(tuned.profiles["duplicate"].model, graders).decide(sample.graded)
    notes.common_patterns = commonest(model.names, sample, decided.probability)
    return tuned, notes


def _lists_organisations(rulebook: Rulebook, distinct: DistinctRecords) -> bool:
    """In a list of people, a name that was not recognised as a person's is still most likely one."""

    def filled(role: Role) -> int:
        positions = (rulebook.cleaning.positions[name] for name in fields_with_role(rulebook.settings, role))
        return sum(int(np.count_nonzero(distinct.columns[at].codes)) for at in positions)

    return filled("organisation") + filled("name") > filled("family_name") / 2


def _with_patterns(rulebook: Rulebook, file: PatternFile) -> Rulebook:
    return Rulebook(
        replace(rulebook.rules, patterns={**rulebook.rules.patterns, "duplicate": file}), rulebook.plugins
    )


def _for_one_field(start: Weights, name: str, traits: Traits) -> Weights:
    """Equal values pass. So do company names with a slip; other near values are suspects."""
    lone = FieldWeights(same=_LONE_NAME if traits.is_whole_name else _LONE_VALUE)
    return Weights(prior=0, fields=start.fields | {name: lone})


def _given_weights(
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
