"""A change to one pattern's probability: the pairs that it would move, and saving it."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from matcher_server.model.errors import InputError, unknown
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.contents import Rules
from matcher_server.rules.folder import copy_shipped_rules, parse_file, read_rules, read_text
from matcher_server.rules.models import PatternFile
from matcher_server.rules.writing import rewritten
from matcher_server.runtime.arrays import Floats, Ints
from matcher_server.tables import whole_folder
from matcher_server.workbench.files import beside, durable_file, unused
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
    fitting = np.flatnonzero((scanned.fit == place_of(id, file)) | (scanned.floor == place_of(id, file)))
    before, after = (
        _outcomes(scanned.verdicts(each, fitting)[0], file) for each in (file, changed(file, id, probability))
    )
    found = (
        Move(_OUTCOMES[old], _OUTCOMES[new], fitting[(before == old) & (after == new)])
        for old, new in product(range(len(_OUTCOMES)), repeat=2)
        if old != new
    )
    return [move for move in found if len(move.pairs)]


def _outcomes(probabilities: Floats, file: PatternFile) -> Ints:
    return (probabilities >= file.suspect_at).astype(np.int8) + (probabilities >= file.pass_at)


def folder_to_save_in(rules: Rules, data: str) -> Path:
    """The shipped rules are never changed: a copy goes into a new folder beside the data."""
    return unused(beside(data, "rules")) if rules.are_shipped else rules.folder


def save(in_use: Rules, folder: Path, id: str, probability: float) -> None:
    # From the files, so that what a steward has edited in them meanwhile is kept, and is checked too.
    rules, path = read_rules(in_use.folder), in_use.folder / PATTERNS
    text = rewritten(read_text(path), changed(rules.patterns["duplicate"], id, probability))
    Rulebook(replace(rules, patterns={**rules.patterns, "duplicate": parse_file(text, PatternFile, path)}))
    if not rules.are_shipped:
        _write(text, folder)
        return
    with whole_folder(folder) as draft:
        copy_shipped_rules(draft)
        _write(text, draft)


def _write(text: str, folder: Path) -> None:
    with durable_file(folder / PATTERNS) as temporary:
        temporary.write_text(text, encoding="utf-8")
