"""Tuning from start to end: keys, candidate pairs, weights, patterns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from matcher_server.model.errors import InputError
from matcher_server.pipeline.distinct_records import DistinctRecords
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.models import FieldWeights, PatternFile, Role, Weights
from matcher_server.runtime.arrays import Floats
from matcher_server.scoring import weights as weighing
from matcher_server.scoring.batch_scorer import BatchScorer
from matcher_server.scoring.graders import Graded, Graders
from matcher_server.scoring.model import Model
from matcher_server.scoring.weight_table import WeightTable
from matcher_server.tuning.estimation import Sample, estimate
from matcher_server.tuning.evidence import matched_fields, telling_fields
from matcher_server.tuning.fixed_weights import for_one_column, given_weights, with_usual_prior
from matcher_server.tuning.guards import GuardException, for_names_alone, with_exceptions
from matcher_server.tuning.keys import choose_keys
from matcher_server.tuning.patterns import CommonPattern, Proposal, commonest, for_fitted_weights, proposals
from matcher_server.tuning.roles import fields_with_role, traits_of

_SMALL = 200  # distinct records; fewer say too little about their own weights
_TRIED_AS_COPIES = 2000
_LEAST_RECOGNISED = 0.5  # the share of records that a sound fit would match with a copy of themselves
_LEAST_FILLED = 30  # records; a known field that fewer have keeps its given weights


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

    has_names = any(each.is_name for each in traits.values())
    names_alone = all(each.is_name or each.is_given_name for each in traits.values())
    has_own_given_names = any(
        rulebook.mapping.has_column(own, name)
        for own in tables
        for name in fields
        if traits[name].is_given_name
    )
    members = np.arange(min(len(distinct), _TRIED_AS_COPIES))
    if len(fields) == 1 or (names_alone and not has_own_given_names):
        weights = for_one_column(start, traits)
        notes.method = "one column tells nothing of its own weights: fixed ones"
    elif len(distinct) < _SMALL and has_names:
        weights = given_weights(start, fields, rulebook, distinct)
        notes.method = "too few records: the given weights"
    else:
        traits = {
            name: each for name, each in traits.items() if _can_fit(name, start, rulebook, distinct)
        } or traits
        weights, telling = estimate(model, start, traits, graders, distinct, sample), graders.only(fields)
        as_copies = _weighed(weights, model, telling, telling.grade(members, members))
        if (as_copies >= 0.5).mean() >= _LEAST_RECOGNISED:
            labelled = np.count_nonzero(sample.labels)
            notes.method = f"fitted to {len(sample.labels):,} pairs, {labelled:,} of them labelled"
            if not own_patterns:
                fitted = _weighed(weights, model, graders, sample.graded)
                patterns, notes.exceptions = with_exceptions(
                    file.pattern, model.names, traits, weights, sample, fitted, distinct.whole
                )
                file = for_fitted_weights(file, patterns, model.names, sample, fitted)
        elif has_names:
            weights = with_usual_prior(given_weights(start, fields, rulebook, distinct), distinct.whole)
            notes.method = "no fit recognises even equal records: the given weights"
        else:
            raise InputError(
                f"the records cannot be judged: even those equal in {', '.join(fields)} are more likely "
                "strangers than one partner; say which column holds the name (--column NAME=KIND)"
            )
    if names_alone and not own_patterns and (len(distinct) >= _SMALL or not has_own_given_names):
        file = for_names_alone(file, model.names, graders.grade(members, members))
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


def _can_fit(name: str, start: Weights, rulebook: Rulebook, distinct: DistinctRecords) -> bool:
    codes = distinct.columns[rulebook.cleaning.positions[name]].codes
    return not start.fields[name].same or int(np.count_nonzero(codes)) >= _LEAST_FILLED


def _weighed(weights: Weights, model: Model, graders: Graders, graded: Graded) -> Floats:
    return weighing.probability(
        weights, *WeightTable(weights, model.names, graders.filled_slots).weigh(graded)
    )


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
