"""Finds the fields that repeat another, as a town does its postcode, so that they do not count twice."""

from collections.abc import Mapping

import numpy as np

from matcher_server.rules.models import Weights
from matcher_server.runtime.arrays import Column, Ints, count_pairs
from matcher_server.tuning.roles import Traits

_RECORDS = 60_000
_LEAST_PAIRS = 30
_LEAST_SHARE = 0.8


def with_repeats(weights: Weights, columns: Mapping[str, Column], traits: Mapping[str, Traits]) -> Weights:
    """A field repeats a more telling one if it agrees whenever that does, even where the rest differs."""
    codes = {name: column.codes[:_RECORDS] for name, column in columns.items()}
    chances = {name: chance_of_equal(each) for name, each in codes.items()}
    fields = dict(weights.fields)
    free = [
        name
        for name in codes
        if not (traits[name].is_own or traits[name].is_name)
        and codes.keys().isdisjoint((fields[name].repeats, fields[name].changes_with))
    ]
    for leader in sorted(codes, key=chances.__getitem__):
        followers = [
            name
            for name in free
            if chances[name] >= chances[leader]
            and name not in (leader, fields[leader].repeats)
            and fields[name].repeats not in codes
        ]
        agreement = _among_pairs_agreeing_in(leader, codes) if followers else {}
        for name in followers:
            differ_otherwise = sum(agreement.values()) - agreement[name] <= -2
            shown = agreement[name][differ_otherwise & (agreement[name] != 0)]
            if len(shown) >= _LEAST_PAIRS and np.mean(shown > 0) > max(_LEAST_SHARE, (1 + chances[name]) / 2):
                fields[name] = fields[name].model_copy(update={"repeats": leader, "changes_with": None})
                if fields[leader].changes_with == name:  # or each would leave the telling to the other
                    fields[leader] = fields[leader].model_copy(update={"changes_with": None})
    return weights.model_copy(update={"fields": fields})


def chance_of_equal(codes: Ints) -> float:
    """That two records, drawn from those with a value, have the same one."""
    filled = codes[codes > 0]
    return 2 * count_pairs(filled) / max(len(filled) * (len(filled) - 1), 1)


def _among_pairs_agreeing_in(leader: str, codes: Mapping[str, Ints]) -> dict[str, Ints]:
    """For each other field and each such pair: 1 if it is equal too, -1 if not, 0 if it is blank.

    The pairs are drawn afresh, since the candidates agree in whatever the window keys are made of.
    """
    order = np.argsort(codes[leader], kind="stable")
    ordered = codes[leader][order]
    alike = (ordered[1:] == ordered[:-1]) & (ordered[1:] > 0)
    left, right = order[:-1][alike], order[1:][alike]
    return {
        name: np.where(each[left] == each[right], 1, -1) * ((each[left] > 0) & (each[right] > 0))
        for name, each in codes.items()
        if name != leader
    }
