"""Estimates the weights with no labels, by expectation maximisation over three kinds of pair.

With only two kinds, same and different, the fit would learn "household" as the match. So neighbours are a
kind of their own. The fit runs over the candidate pairs, while the priors are stated over all pairs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log2

import numpy as np

from matcher_server.clustering.clusters import Bonds
from matcher_server.engine.population import Population
from matcher_server.model.columns import Floats, Ints
from matcher_server.model.grades import C, F
from matcher_server.rules.models import Weights
from matcher_server.scoring import weights as weighing
from matcher_server.scoring.judge import Judge
from matcher_server.scoring.pairs import Graded, Graders, Scales
from matcher_server.tuning import roles
from matcher_server.tuning.field_model import FieldModel
from matcher_server.windows.pairs import pack, unpack

_SAMPLED_PAIRS = 30_000
_RANDOM_PAIRS = 20_000
_ROUNDS = 20
_LEAST_WITNESSES = 30  # pairs that must show one field repeating another


@dataclass(frozen=True, slots=True)
class Sample:
    """Graded pairs to fit to."""

    graded: Graded
    stands_for: Floats
    """How many candidate pairs each one stands for."""
    labels: Ints
    """1 if a steward said same, -1 if different, else 0."""


def draw_sample(graders: Graders, population: Population, candidates: Ints, bonds: Bonds) -> Sample:
    """Evenly spaced candidates, identical rows among them, and every labelled pair."""
    copied = np.flatnonzero(population.copies > 1)
    step = len(candidates) // _SAMPLED_PAIRS + 1
    drawn = np.concatenate([candidates[::step], pack(copied, copied)[::step]])
    drawn = drawn[~np.isin(drawn, np.concatenate([bonds.same, bonds.different]))]
    sizes = [len(drawn), len(bonds.same), len(bonds.different)]
    graded = graders.grade(*unpack(np.concatenate([drawn, bonds.same, bonds.different])))
    # A label is worth a sampled pair: else on a large file no steward could make a difference.
    return Sample(graded, np.full(sum(sizes), float(step)), np.repeat([0, 1, -1], sizes))


def estimate(
    judge: Judge,
    start: Weights,
    fields: Sequence[str],
    graders: Graders,
    population: Population,
    sample: Sample,
) -> Weights:
    """The weights of these fields, and the priors."""
    pairs = np.random.default_rng(1).integers(len(population), size=(2, _RANDOM_PAIRS))
    random = graders.only(fields).grade(*pairs[:, pairs[0] != pairs[1]])
    start = _with_repeats(start, judge.names, fields, sample.graded, random)
    leaders = {term.slot: term.leader for term in weighing.terms(start, judge.names)}
    models = [
        FieldModel(field, start.fields[field.name], leaders[field.slot], population, random, sample.graded)
        for field in judge.fields
        if field.name in fields
    ]
    all_pairs = population.whole * (population.whole + 1) / 2
    same_pairs = neighbour_pairs = population.whole / 10
    for _ in range(_ROUNDS):
        prior, neighbour_prior = (
            round(log2(count / all_pairs), 2) for count in (same_pairs, neighbour_pairs)
        )
        by_field = start.fields | {model.name: model.weights() for model in models}
        fitted = Weights(prior=prior, neighbour_prior=neighbour_prior, fields=by_field)
        for_same, for_neighbours = Scales(fitted, judge.names, graders).weigh(sample.graded)
        same = np.where(
            sample.labels == 0, weighing.probability(fitted, for_same, for_neighbours), sample.labels > 0
        )
        neighbours = (1 - same) / (1 + np.exp2(-for_neighbours - neighbour_prior))
        same, neighbours = same * sample.stands_for, neighbours * sample.stands_for
        same_pairs, neighbour_pairs = same.sum() + 0.5, neighbours.sum() + 0.5
        for model in models:
            model.refit(same, neighbours)
    return fitted


def _with_repeats(
    start: Weights, names: Sequence[str], fields: Sequence[str], sample: Graded, random: Graded
) -> Weights:
    """Find the fields that agree whenever another does, even among records that mostly differ."""
    slots = {name: names.index(name) for name in fields}
    chance = {
        name: float(np.mean(random.grades[slot] <= C)) if len(random.left) else 0.0
        for name, slot in slots.items()
    }
    agrees = {name: sample.grades[slot] <= C for name, slot in slots.items()}
    balance = {name: agrees[name].astype(int) - (sample.grades[slot] == F) for name, slot in slots.items()}
    total, found = sum(balance.values()), {}
    for name in fields:
        own = start.fields[name]
        if (
            own.repeats in fields
            or own.changes_with in fields
            or name in (*roles.OWN, *roles.WHOLE_NAMES, "last_name")
        ):
            continue
        for leader in sorted(fields, key=chance.__getitem__):
            if chance[leader] >= chance[name] or leader == "last_name":
                continue
            shown = (
                agrees[leader]
                & (sample.grades[slots[name]] <= F)
                & (total - balance[name] - balance[leader] <= -2)
            )
            if shown.sum() >= _LEAST_WITNESSES and agrees[name][shown].mean() > max(
                0.8, (1 + chance[name]) / 2
            ):
                found[name] = own.model_copy(update={"repeats": leader, "changes_with": None})
                break
    return start.model_copy(update={"fields": start.fields | found})
