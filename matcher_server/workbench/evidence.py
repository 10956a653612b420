"""How a pair's evidence adds up to its verdict, and what overruled that sum, if anything did."""

from dataclasses import dataclass
from typing import Literal

from matcher_server.model.grades import LETTERS, F
from matcher_server.model.results import Comparison
from matcher_server.rules.models import PatternFile
from matcher_server.scoring import weights
from matcher_server.scoring.model import Model

Overruling = Literal["veto", "at_most", "at_least", "pattern", "copies"]

_ROUNDING = 0.005  # of a probability, which is worked out here from evidence with two decimals


@dataclass(frozen=True, slots=True)
class EvidenceSum:
    """Each list has bits for one partner: against strangers and, if the weights know them, neighbours."""

    start: list[float]
    fields: dict[str, list[float]]
    total: list[float]
    probability: float


def sum_evidence(model: Model, comparison: Comparison) -> EvidenceSum | None:
    """None if the rules have no weights."""
    if not (rules := model.weights):
        return None
    grades = [LETTERS.index(comparison.grades[name]) for name in model.names]
    sums = {}
    for slot, name in enumerate(model.names):
        if name in comparison.fields and (terms := model.term_of_slot[slot]):
            # What the evidence has beyond its grade's weight is the value's rarity.
            rarity = comparison.fields[name].evidence - weights.weigh(terms, grades, [0.0] * len(grades))[0]
            sums[name] = weights.weigh(terms, grades, [rarity] * len(grades))
    same, neighbours = (sum(each[kind] for each in sums.values()) for kind in (0, 1))

    def against_each(for_same: float, for_neighbours: float) -> list[float]:
        return [for_same] if rules.neighbour_prior is None else [for_same, for_same - for_neighbours]

    neighbour_prior = rules.neighbour_prior or 0
    return EvidenceSum(
        against_each(rules.prior, neighbour_prior),
        {name: against_each(*each) for name, each in sums.items()},
        against_each(rules.prior + same, neighbour_prior + neighbours),
        _agreeing(weights.probability(rules, same, neighbours), comparison),
    )


def overruling(model: Model, comparison: Comparison, evidence_sum: EvidenceSum | None) -> Overruling | None:
    """What gave the pair its probability, if the sum of the evidence did not."""
    for pattern in (each for each in model.rules.pattern if each.id == comparison.pattern):
        kinds: tuple[Overruling, ...] = ("veto", "at_most", "at_least")
        return next((kind for kind in kinds if getattr(pattern, kind)), "pattern")
    weighed = evidence_sum.probability if evidence_sum else 0
    return "copies" if weighed < comparison.probability else None


def counted_with(file: PatternFile, comparison: Comparison, name: str) -> str | None:
    """The field that has told already what this one would, as a postcode does for its town."""
    rule = file.weights.fields.get(name) if file.weights else None
    if not rule or not (leader := rule.repeats or rule.changes_with):
        return None
    leading, own = (LETTERS.index(comparison.grades[each]) for each in (leader, name))
    return leader if own <= F and weights.counts_for_nothing(rule, leading, own) else None


def _agreeing(probability: float, comparison: Comparison) -> float:
    """Where the weights decided, their sum is shown as the verdict is."""
    is_the_verdict = comparison.pattern is None and abs(probability - comparison.probability) < _ROUNDING
    return comparison.probability if is_the_verdict else probability
