"""Makes the window keys of whole columns, by cutting each part once per distinct value."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import itemgetter
from threading import Lock
from typing import Any, Self

import numpy as np

from matcher_server.model.columns import Column, Digests, Flags, Ints, digests, flatten, sort_order, spans
from matcher_server.windows.keys import MIXER, Key
from matcher_server.windows.parts import Part

Hasher = Callable[[Iterable[str]], Digests]


@dataclass(frozen=True, slots=True)
class Lists:
    """A list of numbers for each code, all in one array."""

    items: Ints
    sizes: Ints

    def spread(self, codes: Ints) -> tuple[Ints, Ints]:
        """The lists of these codes end to end, and each one's size."""
        starts, sizes = (np.cumsum(self.sizes) - self.sizes)[codes], self.sizes[codes]
        return self.items[starts[sizes > 0] if self.sizes.max() <= 1 else spans(starts, sizes)], sizes


@dataclass(frozen=True, slots=True)
class Postings:
    """Which row has which value of a key, sorted by the value's digest."""

    digests: Digests
    rows: Ints

    @classmethod
    def sorted(cls, digests: Digests, rows: Ints) -> Self:
        order = sort_order(digests)
        digests, rows = digests[order], rows[order]
        repeated = (digests[1:] == digests[:-1]) & (rows[1:] == rows[:-1])  # two words with one code
        if repeated.any():
            kept = np.r_[True, ~repeated]
            digests, rows = digests[kept], rows[kept]
        return cls(digests, rows)


class Cutter:
    """Cuts keys from the rows of some columns, and remembers the parts that keys share."""

    def __init__(self, columns: Sequence[Column], searchable: Flags, hasher: Hasher = digests) -> None:
        """Keys that are to meet those of another process need a `hasher` that is the same there."""
        self._hasher = hasher
        self._columns = columns
        self._rows = np.flatnonzero(searchable).astype(np.int32)
        self._sources: dict[tuple[int, ...], Column] = {}
        self._picks: dict[object, tuple[list[str], Lists]] = {}
        self._parts: dict[Part, Lists] = {}
        self._lock = Lock()

    def postings(self, key: Key) -> Postings:
        rows, totals = map(np.concatenate, zip(*map(self._join, key.recipes), strict=True))
        if len(key.recipes) > 1:
            by_row = np.argsort(rows, kind="stable")
            rows, totals = rows[by_row], totals[by_row]
        return Postings.sorted(totals, rows)

    def _join(self, parts: Sequence[Part]) -> tuple[Ints, Digests]:
        """The rows that have all these parts, each as often as it has keys, and the keys' digests."""
        rows = self._rows[:0] if any(self._source(part).is_blank for part in parts) else self._rows
        total = np.zeros(len(rows), np.uint64)
        for part in parts if len(rows) else ():
            hashes, sizes = self._cuts(part).spread(self._source(part).codes[rows])
            if len(hashes) == np.count_nonzero(sizes):  # no row has several
                rows, total = rows[sizes > 0], total[sizes > 0]
            else:
                rows, total = np.repeat(rows, sizes), np.repeat(total, sizes)
            total *= np.uint64(MIXER)
            total += hashes
        return rows, total

    def first_digests(self, part: Part) -> Digests:
        """For every row, the digest of the part's first value; 0 where it is blank."""
        cut = self._cuts(part)
        firsts = np.zeros(len(cut.sizes), np.uint64)
        firsts[cut.sizes > 0] = cut.items[(np.cumsum(cut.sizes) - cut.sizes)[cut.sizes > 0]]
        return firsts[self._source(part).codes]

    def _cut(self, part: Part) -> Lists:
        """The digests of the part's values, for each value of its source."""
        if part.pick is None:
            return _cut_each(part, self._source(part).values, self._hasher)
        if part.source not in self._picks:
            picked, sizes = flatten([(), *map(part.pick, self._source(part).values[1:])])
            picks = Column.of(picked)
            self._picks[part.source] = picks.values, Lists(picks.codes, sizes)
        words, words_of_value = self._picks[part.source]
        hashes, sizes = _cut_each(part, words, self._hasher).spread(words_of_value.items)
        ends = np.r_[0, np.cumsum(sizes)][np.cumsum(words_of_value.sizes)]
        return Lists(hashes, np.diff(ends, prepend=0).astype(np.int32))

    def _cuts(self, part: Part) -> Lists:
        if part in self._parts:
            return self._parts[part]
        with self._lock:  # cutting holds the GIL anyway, and this way no thread repeats another's work
            if part not in self._parts:
                self._parts[part] = self._cut(part)
        return self._parts[part]

    def _source(self, part: Part) -> Column:
        """The part's field, with the blanks filled from its substitutes."""
        if part.fields not in self._sources:
            self._sources[part.fields] = reduce(Column.otherwise, (self._columns[at] for at in part.fields))
        return self._sources[part.fields]


def _cut_each(part: Part, values: list[str], hasher: Hasher) -> Lists:
    results: list[Any] = ["", *map(part.code, values[1:])]
    if set(map(type, results)) == {str}:  # as with every built-in code; it spares a call per value
        codes = map(itemgetter(slice(part.length)), filter(None, results))
        return Lists(hasher(codes), np.fromiter(map(bool, results), np.int32, len(results)))
    several, sizes = flatten([(), *map(part.cut, values[1:])])
    return Lists(hasher(several), sizes)
