"""Chooses the pair whose decision would teach the most."""

from collections.abc import Callable
from itertools import count

import numpy as np

from matcher_server.rules.models import PatternFile
from matcher_server.runtime.arrays import Ints
from matcher_server.workbench.decisions import Pair
from matcher_server.workbench.scanned_pairs import ScannedPairs


class Skipped:
    """The pairs that were put off, in that order."""

    def __init__(self) -> None:
        self.turns: dict[Pair, int] = {}
        self._clock = count()

    def add(self, pair: Pair) -> None:
        self.turns[pair] = next(self._clock)


class Queue:
    """The suspects, or else the pairs that one pattern decides, in a line per pattern."""

    def __init__(self, scanned: ScannedPairs, file: PatternFile, only: int | None) -> None:
        self.scanned, self.file, self.only = scanned, file, only
        probability, pattern = scanned.verdicts(file)
        suspect = (probability >= file.suspect_at) & (probability < file.pass_at)
        chosen = np.flatnonzero(suspect if only is None else pattern == only)
        chosen = chosen[np.argsort(np.abs(probability[chosen] - 0.5), kind="stable")]
        self.size = len(chosen)
        self._lines: list[Ints] = [chosen[pattern[chosen] == each] for each in np.unique(pattern[chosen])]

    def next(self, is_open: Callable[[Pair], bool], skipped: Skipped) -> Pair | None:
        """The most doubtful pair, but each one dealt with makes its pattern's others worth less.

        So every pattern soon has some decisions. Skipped pairs come last.
        """
        worths: dict[Pair, float] = {}
        put_off: list[Pair] = []
        for line in self._lines:
            for dealt_with, at in enumerate(line):
                if not is_open(pair := self.scanned.pair(at)):
                    continue
                if pair in skipped.turns:
                    put_off.append(pair)
                    continue
                probability = self.scanned.verdicts(self.file, np.array([at]))[0][0]
                worths[pair] = probability * (1 - probability) / (1 + dealt_with)
                break
        if worths:
            return max(worths, key=worths.__getitem__)
        return min(put_off, key=skipped.turns.__getitem__, default=None)
