"""Estimates the weights with no labels, by expectation maximisation over three kinds of pair.

With only two kinds, same and different, the fit would learn "household" as the match. So neighbours are a
kind of their own. The fit runs over the candidate pairs, while the priors are stated over all pairs.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import log2
from typing import NamedTuple

import numpy as np

from matcher_server.clustering.clusters import Constraints
from matcher_server.pipeline.distinct_records import DistinctRecords
from matcher_server.rules.models import Weights
from matcher_server.runtime.arrays import Flags, Floats, Ints
from matcher_server.scoring import weights as weighing
from matcher_server.scoring.graders import Graded, Graders
from matcher_server.scoring.model import Model
from matcher_server.scoring.weight_table import WeightTable
from matcher_server.tuning.field_model import FieldModel
from matcher_server.tuning.repeats import with_repeats
from matcher_server.tuning.roles import Traits
from matcher_server.windows.pairs import pack, unpack

_LOOKED_AT = 250_000
_SAMPLED_PAIRS, _SAMPLED_IN_CROWDS = 40_000, 20_000
_CROWD = 50  # records that are much like one record
_LEAST_SEEN = 8  # of them among the pairs that are looked at, lest chance make a crowd
_STRESSED_LABELS = 200  # about what a steward labels by hand; an accepted result brings thousands
_RANDOM_PAIRS = 20_000
_MOST_ROUNDS = 40
_SETTLED = 0.002  # the share of the duplicates that may still change sides in a last round
_USUAL_LINKS = 3  # a record with no more duplicates than this always counts in full


@dataclass(frozen=True)
class Sample:
    """Graded pairs to fit to."""

    graded: Graded
    stands_for: Floats
    """How many candidate pairs each one stands for."""
    labels: Ints
    """1 if a steward said same, -1 if different, else 0. That holds for whole partners."""
    is_chained: Flags
    """Whether it is the same within a larger partner, and so may have been accepted without a look."""
    is_crowded: Flags
    """Whether one of its records is in a crowd, such as a partner that was entered hundreds of times."""

    def by_partner(self, same: Floats | Flags) -> Floats:
        """`stands_for`, scaled down so that an unusually large cluster counts as one of ordinary size.

        Else a few partners that were entered hundreds of times would set the weights and the guards for all.
        """
        found = same * self.stands_for
        links = np.bincount(self._ends.ravel(), np.tile(found, 2))
        if not (linked := links[links >= 0.5]).size:
            return self.stands_for
        ordinary = np.quantile(linked, 0.95, weights=1 / (linked + 1), method="inverted_cdf")
        other_links = links[self._ends].min(axis=0) - found
        scaled: Floats = self.stands_for / np.maximum(other_links / max(ordinary, _USUAL_LINKS), 1) ** 2
        return scaled

    @cached_property
    def _ends(self) -> Ints:
        return np.unique([self.graded.left, self.graded.right], return_inverse=True)[1]


class _Stratum(NamedTuple):
    """Pairs that were drawn alike."""

    pairs: Ints
    stands_for: float
    is_crowded: bool = False


def draw_sample(
    graders: Graders, distinct: DistinctRecords, candidates: Ints, constraints: Constraints, step: int = 1
) -> Sample:
    """Some of the candidates and of the identical rows, and of the labelled pairs.

    The `candidates` may be only one in `step` of all.

    Most candidates are strangers who agree in little. So pairs are drawn in equal numbers from each count of
    equal fields, and a file's few duplicates are all there. Pairs in crowds are drawn apart, or a few
    partners that were entered hundreds of times would leave no room for the others.
    """
    copied = np.flatnonzero(distinct.copies > 1)
    is_crowded = _in_crowds(candidates, distinct)
    thinning = int(np.count_nonzero(~is_crowded)) // _LOOKED_AT + 1
    usual = np.concatenate([candidates[~is_crowded][::thinning], pack(copied, copied)[::thinning]])
    strata = _by_equal_fields(usual, distinct, constraints, _SAMPLED_PAIRS, thinning * step)
    crowd_thinning = int(np.count_nonzero(is_crowded)) // _LOOKED_AT + 1
    crowded = candidates[is_crowded][::crowd_thinning]
    crowds = _by_equal_fields(crowded, distinct, constraints, _SAMPLED_IN_CROWDS, crowd_thinning * step)
    strata += [each._replace(is_crowded=True) for each in crowds]
    for labelled in (constraints.same, constraints.different):
        # A few labels are each worth a sampled pair, or on a large file no steward could make a difference.
        # Many would make duplicates look commoner than they are.
        stress = (thinning * step - 1) * min(1, _STRESSED_LABELS / max(len(labelled), 1))
        stride = len(labelled) // _SAMPLED_PAIRS + 1
        strata.append(_Stratum(labelled[::stride], stride * (1 + stress)))
    drawn, stands_for, of_crowds = zip(*strata, strict=True)
    left, right = unpack(np.concatenate(drawn))
    labels = constraints.decided(left, right)
    links = np.bincount(np.concatenate(unpack(constraints.same)), minlength=len(distinct))
    is_lone = (links[left] + links[right] == 2) & np.isin(pack(left, right), constraints.same)
    is_chained = (labels > 0) & ~is_lone
    sizes = list(map(len, drawn))
    graded = graders.grade(left, right)
    return Sample(graded, np.repeat(stands_for, sizes), labels, is_chained, np.repeat(of_crowds, sizes))


def _in_crowds(pairs: Ints, distinct: DistinctRecords) -> Flags:
    """Whether a record of the pair agrees in most of its fields with very many others."""
    thinning = len(pairs) // _LOOKED_AT + 1
    equal, filled = _count_fields(pairs[::thinning], distinct)
    alike = np.concatenate(unpack(pairs[::thinning][2 * equal > filled]))
    is_busy = np.bincount(alike, minlength=len(distinct)) > max(_CROWD / thinning, _LEAST_SEEN)
    if not is_busy.any():
        return np.zeros(len(pairs), bool)
    left, right = unpack(pairs)
    crowded: Flags = is_busy[left] | is_busy[right]
    return crowded


def _by_equal_fields(
    pairs: Ints, distinct: DistinctRecords, constraints: Constraints, wanted: int, thinned_by: int
) -> list[_Stratum]:
    """About so many of the pairs that have no label, equally many from each count of equal fields."""
    pairs = pairs[~np.isin(pairs, np.concatenate([constraints.same, constraints.different]))]
    equal, _ = _count_fields(pairs, distinct)
    kinds = [pairs[equal == count] for count in np.flatnonzero(np.bincount(equal))]
    strides = (len(kind) * len(kinds) // wanted + 1 for kind in kinds)
    return [
        _Stratum(kind[::each], float(each * thinned_by)) for kind, each in zip(kinds, strides, strict=True)
    ]


def _count_fields(pairs: Ints, distinct: DistinctRecords) -> tuple[Ints, Ints]:
    """For each pair, the fields that are equal, and those that either record has."""
    left, right = unpack(pairs)
    equal, filled = np.zeros((2, len(pairs)), np.int16)
    for codes in (column.codes for column in distinct.columns if not column.is_blank):
        ours, theirs = codes.take(left), codes.take(right)
        equal += (ours == theirs) & (ours > 0)
        filled += (ours | theirs) > 0
    return equal, filled


def estimate(
    model: Model,
    start: Weights,
    fields: Mapping[str, Traits],
    graders: Graders,
    distinct: DistinctRecords,
    sample: Sample,
) -> Weights:
    """The weights of these fields, and the priors."""
    pairs = distinct.random_pairs(_RANDOM_PAIRS)
    random = graders.only(fields).grade(*pairs[:, pairs[0] != pairs[1]])
    start = with_repeats(
        start,
        {each.name: distinct.columns[each.position] for each in model.fields if each.name in fields},
        fields,
    )
    leaders = {term.slot: term.leader for term in weighing.terms(start, model.names)}
    field_models = [
        FieldModel(
            field,
            fields[field.name],
            start.fields[field.name],
            leaders[field.slot],
            distinct,
            random,
            sample.graded,
        )
        for field in model.fields
        if field.name in fields
    ]
    all_pairs = distinct.possible_pairs
    same_pairs = neighbour_pairs = distinct.whole / 10
    before = np.zeros(len(sample.labels))
    for _ in range(_MOST_ROUNDS):
        prior, neighbour_prior = (
            round(log2(count / all_pairs), 2) for count in (same_pairs, neighbour_pairs)
        )
        by_field = start.fields | {each.name: each.weights() for each in field_models}
        fitted = Weights(prior=prior, neighbour_prior=neighbour_prior, fields=by_field)
        for_same, for_neighbours = WeightTable(fitted, model.names, graders.filled_slots).weigh(sample.graded)
        same = np.where(
            sample.labels == 0, weighing.probability(fitted, for_same, for_neighbours), sample.labels > 0
        )
        neighbours = (1 - same) / (1 + np.exp2(-for_neighbours - neighbour_prior))
        counts_as = sample.by_partner(same)
        same, neighbours = same * counts_as, neighbours * counts_as
        if np.abs(same - before).sum() <= _SETTLED * same.sum():
            break
        before = same
        same_pairs, neighbour_pairs = same.sum() + 0.5, neighbours.sum() + 0.5
        for each in field_models:
            each.refit(same, neighbours)
    return fitted
