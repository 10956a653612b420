"""Weights for a file that cannot give its own: it has one column, few records, or nothing that fits."""

from collections.abc import Mapping, Sequence
from math import log2
from typing import Any

from matcher_server.pipeline.distinct_records import DistinctRecords
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.models import FieldWeights, Weights
from matcher_server.tuning.roles import Traits

_USUAL_DUPLICATES = 0.1  # pairs for each record
_LONE_NAME: dict[Any, float] = {"A": 6, "B": 3.5, "C": 0, "D": -2, "E": -6, "F": -10}
_LONE_VALUE: dict[Any, float] = {"A": 6, "B": 0, "C": -1, "D": -3, "E": -6, "F": -10}
_HALF_A_NAME: dict[Any, float] = {"A": 3, "B": 0, "C": -2, "D": -3, "E": -8, "F": -12}


def for_one_column(start: Weights, fields: Mapping[str, Traits]) -> Weights:
    """Equal values pass. So do company names with a slip; other near values are suspects."""
    other = _HALF_A_NAME if len(fields) > 1 else _LONE_VALUE  # a person's name has been taken apart
    lone = {
        name: FieldWeights(same=_LONE_NAME if each.is_whole_name else other) for name, each in fields.items()
    }
    return Weights(prior=0, fields=start.fields | lone)


def with_usual_prior(weights: Weights, records: int) -> Weights:
    prior = round(log2(2 * _USUAL_DUPLICATES / records), 2)
    return weights.model_copy(update={"prior": prior, "neighbour_prior": prior})


def given_weights(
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
