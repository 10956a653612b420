"""Makes the window keys of whole columns, by cutting each part once per distinct value."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from matcher_server.model.columns import Column, Digests, Flags, Ints, digests, flatten, sort_order, spans
from matcher_server.windows.keys import MIXER
from matcher_server.windows.parts import Part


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

    def __init__(self, columns: Sequence[Column], searchable: Flags) -> None:
        self._columns = columns
        self._rows = np.flatnonzero(searchable).astype(np.int32)
        self._sources: dict[tuple[int, ...], Column] = {}
        self._picks: dict[object, tuple[list[str], Lists]] = {}
        self._parts: dict[Part, Lists] = {}

    def postings(self, parts: Sequence[Part]) -> Postings:
        rows = self._rows
        total = np.zeros(len(rows), np.uint64)
        for part in parts:
            hashes, sizes = self.cut(part).spread(self._source(part).codes[rows])
            rows, total = np.repeat(rows, sizes), np.repeat(total, sizes) * np.uint64(MIXER) + hashes
        return Postings.sorted(total, rows)

    def first_digests(self, part: Part) -> Digests:
        """For every row, the digest of the part's first value; 0 where it is blank."""
        cut = self.cut(part)
        firsts = np.zeros(len(cut.sizes), np.uint64)
        firsts[cut.sizes > 0] = cut.items[(np.cumsum(cut.sizes) - cut.sizes)[cut.sizes > 0]]
        return firsts[self._source(part).codes]

    def cut(self, part: Part) -> Lists:
        """The digests of the part's values, for each value of its source."""
        if part not in self._parts:
            self._parts[part] = self._cut(part)
        return self._parts[part]

    def _cut(self, part: Part) -> Lists:
        if part.pick is None:
            return _cut_each(part, self._source(part).values)
        if part.source not in self._picks:
            picked, sizes = flatten([(), *map(part.pick, self._source(part).values[1:])])
            picks = Column.of(picked)
            self._picks[part.source] = picks.values, Lists(picks.codes, sizes)
        words, words_of_value = self._picks[part.source]
        hashes, sizes = _cut_each(part, words).spread(words_of_value.items)
        ends = np.r_[0, np.cumsum(sizes)][np.cumsum(words_of_value.sizes)]
        return Lists(hashes, np.diff(ends, prepend=0).astype(np.int32))

    def _source(self, part: Part) -> Column:
        """The part's field, with the blanks filled from its substitutes."""
        if part.fields not in self._sources:
            self._sources[part.fields] = reduce(Column.otherwise, (self._columns[at] for at in part.fields))
        return self._sources[part.fields]


def _cut_each(part: Part, values: list[str]) -> Lists:
    codes, sizes = flatten([(), *map(part.cut, values[1:])])
    return Lists(digests(codes), sizes)
