"""Keeps the patterns that hold pairs apart, with an exception only where a file garbles a field wholesale.

The fit cannot overrule a guard: it would be judging by the very pairs that the guard is there to stop.
An exception rests on evidence of another kind, which relatives and tenants of one house seldom share.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from matcher_server.model.grades import LETTERS, A, B
from matcher_server.rules.models import Pattern, Weights
from matcher_server.runtime.arrays import Floats
from matcher_server.scoring.pattern_masks import PatternMasks
from matcher_server.scoring.patterns import Patterns
from matcher_server.tuning.estimation import Sample
from matcher_server.tuning.roles import Traits

_SURE = 0.9
_LEAST_PAIRS = 10
_LEAST_SHARE = 0.005  # of the sure pairs
_WHOLESALE = 0.1  # the same, for evidence that a family or a group of companies may have in common
_TWINS = 0.016  # pairs for each record, if the file held every twin
_RAREST_NEEDED = 0.002  # the share of records with a usual value, above which a field identifies nobody


@dataclass(frozen=True, slots=True)
class GuardException:
    pattern: str
    field: str
    """The guard no longer applies where this one agrees."""
    pairs: int


def with_exceptions(
    patterns: Sequence[Pattern],
    names: Sequence[str],
    fields: Mapping[str, Traits],
    weights: Weights,
    sample: Sample,
    fitted: Floats,
    records: int,
) -> tuple[list[Pattern], list[GuardException]]:
    """`names` are the graded fields, `fitted` the probabilities that the weights alone give the sample."""
    sure = np.where(sample.labels == 0, fitted >= _SURE, sample.labels > 0) * sample.stands_for
    grades = dict(zip(names, sample.graded.grades, strict=True))
    rare = {
        name: traits
        for name, traits in fields.items()
        if traits.vouches and (weights.fields[name].usual_share or 1) <= _RAREST_NEEDED
    }
    patterns, made = list(patterns), []
    for at, guard in enumerate(patterns):
        if not is_guard(guard):
            continue
        # Afresh for each, since an exception lays its pairs before the guards that follow.
        stopped = sure * (PatternMasks(Patterns(patterns, names)).first_fit(sample.graded) == at)
        on_given_names = any(fields[name].is_given_name for name in guard.grades if name in fields)
        for name, traits in rare.items():
            least = max(
                _LEAST_PAIRS,
                sure.sum() * (_LEAST_SHARE if traits.vouches == "always" else _WHOLESALE),
                _TWINS * records * (on_given_names and traits.is_date),
            )
            lifted = [grade for grade in (A, B) if stopped[grades[name] == grade].sum() >= least]
            allowed = patterns[at].grades.get(name, LETTERS)
            left = "".join(letter for letter in allowed if LETTERS.index(letter) not in lifted)
            if A in lifted and left:
                patterns[at] = guard.model_copy(update={"grades": patterns[at].grades | {name: left}})
                made.append(GuardException(guard.id, name, int(stopped[np.isin(grades[name], lifted)].sum())))
    return patterns, made


def is_guard(pattern: Pattern) -> bool:
    return pattern.outcome != "pass" and not pattern.at_least
