"""The keys of a join: how `Name:levenshtein:0-2` is read, and when two values agree."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import jellyfish
import numpy as np
import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from matcher_server.jobs.double_metaphone import double_metaphone
from matcher_server.jobs.inputs import comparable
from matcher_server.model.errors import InputError, unknown
from matcher_server.runtime.arrays import Column, Flags, Ints
from matcher_server.scoring.sketches import Sketch
from matcher_server.values.folding import fold
from matcher_server.values.functions import Frequencies, Routine

DEFAULT_EDITS = "0-1"
DEFAULT_SCORE = "90"

SOUNDS: dict[str, Callable[[str], tuple[str, ...]]] = {
    "metaphone": lambda word: (jellyfish.metaphone(word),) * 2,
    "double-metaphone": double_metaphone,
}

Narrowing = Callable[[Ints, Ints], Flags]
"""Tells which pairs of positions could agree."""


@dataclass(frozen=True)
class JoinKey:
    """An exact key, and the ground of the others."""

    main: str
    lookup: str
    case_sensitive: bool

    def prepare(self, values: pl.Series) -> pl.Series:
        """The values as they are compared. A null matches nothing."""
        return comparable(values, case_sensitive=self.case_sensitive)

    def codes(self, values: pl.Series) -> pl.Series | None:
        """Values agree only if they share one of these. A list per value, or a single code."""
        return values

    def gap(self, left: pl.Series, right: pl.Series) -> pl.Series:
        """How far apart each pair with a shared code is, or null if the key does not hold."""
        return pl.zeros(left.len(), eager=True)

    def narrowing(self, left: pl.Series, right: pl.Series) -> Narrowing | None:
        """A test of pairs among these values that is much quicker than `gap`, if there is one."""
        return None


@dataclass(frozen=True)
class EditKey(JoinKey):
    least: int
    most: int

    def codes(self, values: pl.Series) -> pl.Series | None:
        return values if self.most == 0 else None

    def gap(self, left: pl.Series, right: pl.Series) -> pl.Series:
        edits = _edits(left, right)
        return edits.set(~edits.is_between(self.least, self.most), None)


@dataclass(frozen=True)
class SoundKey(JoinKey):
    sound: Callable[[str], tuple[str, ...]]
    length: int | None

    def codes(self, values: pl.Series) -> pl.Series | None:
        sound = cache(self.sound)
        return pl.Series([self._codes(value, sound) for value in values], dtype=pl.List(pl.String))

    def gap(self, left: pl.Series, right: pl.Series) -> pl.Series:
        """Of the values that sound alike, the one spelt most alike is the closest."""
        return _edits(left, right)

    def _codes(self, value: str, sound: Callable[[str], tuple[str, ...]]) -> list[str]:
        text = fold(value)
        words, numbers = re.findall("[a-z]+", text), re.findall("[0-9]+", text)
        codes = set()
        for reading in (0, 1):
            # A word of silent letters has no code, and must not vanish.
            sounds = [sound(word)[reading] or sound(word)[0] or word for word in words]
            letters = "".join(sounds)[: self.length] if self.length else " ".join(sounds)
            # Digits have no sound, yet user1 is not user2.
            codes.add(" ".join([letters, *numbers]))
        return sorted(codes - {""})


@dataclass(frozen=True)
class RoutineKey(JoinKey):
    routine: Routine
    least: float

    def prepare(self, values: pl.Series) -> pl.Series:
        return pl.Series([fold(value or "") or None for value in values], dtype=pl.String)

    def codes(self, values: pl.Series) -> pl.Series | None:
        return None

    def gap(self, left: pl.Series, right: pl.Series) -> pl.Series:
        """The share of the full score that is missing, so that no likeness at all weighs as one edit."""
        pairs = zip(left.to_list(), right.to_list(), strict=True)
        score = self.routine.score
        scores = pl.Series([100 if a == b else score(a, b) for a, b in pairs], dtype=pl.Float64)
        return 1 - scores.set(scores < self.least, None) / 100

    def narrowing(self, left: pl.Series, right: pl.Series) -> Narrowing | None:
        if not self.routine.clues:
            return None
        column = Column.of(pl.concat([left, right]))
        sketch, (ours, theirs) = Sketch.of(column, self.routine.clues), np.split(column.codes, [left.len()])
        return lambda ids, others: sketch.best_scores(ours[ids], sketch, theirs[others]) >= self.least


def _edits(left: pl.Series, right: pl.Series) -> pl.Series:
    return pl.Series(process.cpdist(left.to_list(), right.to_list(), scorer=Levenshtein.distance))


def parse_key(text: str, config: Path | None) -> JoinKey:
    """Reads `COLUMN[=LOOKUP_COLUMN][:METHOD[:SETTING]][:case]`."""
    columns, *options = text.split(":")
    main, _, lookup = columns.partition("=")
    case_sensitive = options[-1:] == ["case"]
    method, *settings = options[: len(options) - case_sensitive] or ["exact"]
    common = (main, lookup or main, case_sensitive)
    setting = ":".join(settings)

    def numbers(pattern: str, default: str, expected: str) -> list[int]:
        if not (found := re.fullmatch(pattern, setting or default)):
            raise InputError(f"key {text!r}: {method} takes {expected}, not {setting!r}")
        return [int(number or 0) for number in found.groups()]

    name = method.lower().replace("_", "-")
    if name == "exact":
        numbers("", "", "no setting")
        return JoinKey(*common)
    if name == "levenshtein":
        least, most = numbers(r"(?:(\d{1,4})-)?(\d{1,4})", DEFAULT_EDITS, "a range of edits such as 0-2")
        if least > most:
            raise InputError(f"key {text!r}: the minimum of {least} edits is above the maximum of {most}")
        return EditKey(*common, least, most)
    if case_sensitive:
        raise InputError(f"key {text!r}: only exact and levenshtein keys can tell upper from lower case")
    if name in SOUNDS:
        (length,) = numbers(r"([1-9]\d*)?", "", "the length to cut its codes to, such as 4")
        return SoundKey(*common, SOUNDS[name], length or None)
    routine = _routine(method, config)
    (least,) = numbers(r"(100|\d\d?)", DEFAULT_SCORE, "a least score from 0 to 100")
    return RoutineKey(*common, routine, least)


def _routine(name: str, config: Path | None) -> Routine:
    # Loading the rules and exits takes longer than most joins, so only a routine pays for it.
    from matcher_server.pipeline.rulebook import load_rulebook

    routines = load_rulebook(config).plugins.routines
    if name not in routines:
        raise InputError(unknown("method", name, {"exact", "levenshtein", *SOUNDS, *routines}))
    return routines[name].with_frequencies(Frequencies())
