"""A change to one pattern's probability: the pairs that it would move, and saving it."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from matcher_server.model.errors import InputError, unknown
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.contents import Rules
from matcher_server.rules.folder import parse_file, read_text
from matcher_server.rules.models import PatternFile
from matcher_server.rules.writing import rewritten
from matcher_server.runtime.arrays import Floats, Ints
from matcher_server.workbench.files import durable_file
from matcher_server.workbench.scanned_pairs import ScannedPairs

PATTERNS = "duplicate/patterns.toml"
_OUTCOMES = ("fail", "suspect", "pass")


@dataclass(frozen=True, slots=True)
class Move:
    """The pairs that go from one outcome to another."""

    before: str
    after: str
    pairs: Ints


def place_of(id: str, file: PatternFile) -> int:
    ids = [pattern.id for pattern in file.pattern]
    if id not in ids:
        raise InputError(unknown("pattern", id, ids))
    return ids.index(id)


def changed(file: PatternFile, id: str, probability: float) -> PatternFile:
    """The outcome follows from the probability, as the rules demand."""
    patterns, place, outcome = list(file.pattern), place_of(id, file), file.outcome(probability)
    if patterns[place].veto and outcome != "fail":
        raise InputError(
            f'pattern "{id}" is a veto, so it must stay below {file.suspect_at}; '
            f"to lift it, first take `veto` out of {PATTERNS}"
        )
    patterns[place] = patterns[place].model_copy(update={"probability": probability, "outcome": outcome})
    return file.model_copy(update={"pattern": patterns})


def moves(scanned: ScannedPairs, file: PatternFile, id: str, probability: float) -> list[Move]:
    fitting = scanned.fitting(place_of(id, file))
    before, after = (
        _outcomes(scanned.probabilities(each, fitting), file)
        for each in (file, changed(file, id, probability))
    )
    found = (
        Move(_OUTCOMES[old], _OUTCOMES[new], fitting[(before == old) & (after == new)])
        for old, new in product(range(len(_OUTCOMES)), repeat=2)
        if old != new
    )
    return [move for move in found if len(move.pairs)]


def sample(pairs: Ints) -> Ints:
    """In a random order, which is always the same, so that any number of the first are a fair sample."""
    return np.random.default_rng(0).permutation(pairs)


def _outcomes(probabilities: Floats, file: PatternFile) -> Ints:
    return (probabilities >= file.suspect_at).astype(np.int8) + (probabilities >= file.pass_at)


def save(rules: Rules, id: str, probability: float) -> Path:
    """Replaces the pattern file in one step, with its comments kept, if the rules then pass their checks."""
    path = rules.folder / PATTERNS
    text = rewritten(read_text(path), changed(rules.patterns["duplicate"], id, probability))
    Rulebook(replace(rules, patterns={**rules.patterns, "duplicate": parse_file(text, PatternFile, path)}))
    with durable_file(path) as temporary:
        temporary.write_text(text, encoding="utf-8")
    return path
