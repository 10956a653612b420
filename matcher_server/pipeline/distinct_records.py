"""The records of a batch run: cleaned, with identical ones folded together, in an order of their own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from matcher_server.pipeline.cleaning import CleanTable
from matcher_server.runtime.arrays import Column, Flags, Ints, runs, sort_digests
from matcher_server.runtime.bulk import in_threads
from matcher_server.runtime.digests import MIXER, Digests
from matcher_server.scoring.frequencies import Tables


@dataclass(frozen=True, slots=True)
class DistinctRecords:
    """Its members are the distinct records, sorted by a digest of their values.

    Everything downstream numbers and samples members in that order, so nothing follows the input's row order.
    """

    columns: list[Column]
    searchable: Flags
    fingerprints: Digests
    copies: Ints
    """How many input rows each member stands for."""
    member_of_row: Ints
    counts: Sequence[Ints]
    """For each column, how many input rows have each value."""
    records: int
    frequencies: Tables | None = None
    """Of all the records, where only some of them are held here."""
    elsewhere: int = 0
    """Members that are not held here: on Spark, rules are tuned on the first members only."""
    tenants: Ints | None = None
    """Each member's tenant as a number, where small tenants are tuned on together."""

    @classmethod
    def of(cls, clean: CleanTable, salts: Digests | None = None) -> Self:
        """Rows with different salts are never folded together."""
        fingerprints = clean.searchable.astype(np.uint64) if salts is None else salts + clean.searchable
        for of_column in in_threads(_row_digests, clean.columns):
            fingerprints *= np.uint64(MIXER)
            fingerprints += of_column
        fingerprints, order = sort_digests(fingerprints)
        starts, copies = runs(fingerprints)
        first_rows = order[starts]
        member_of_row = np.empty(len(clean), np.int32)
        member_of_row[order] = np.repeat(np.arange(len(starts), dtype=np.int32), copies)
        nothing = Column.blank(len(starts))

        def of_members(column: Column) -> Column:
            return nothing if column.is_blank else column.with_codes(column.codes.take(first_rows))

        counted, counts = zip(*in_threads(Column.counted, clean.columns), strict=True)
        columns = list(in_threads(of_members, counted))
        searchable = clean.searchable[first_rows]
        return cls(columns, searchable, fingerprints[starts], copies, member_of_row, counts, len(clean))

    def __len__(self) -> int:
        return len(self.copies)

    @property
    def whole(self) -> int:
        """How many members there are, here and elsewhere."""
        return len(self) + self.elsewhere

    @property
    def possible_pairs(self) -> float:
        """How many pairs of members could be one partner, each member with itself included.

        Every tenant counts as if it were the largest, so that a prior over these is too bold for none.
        """
        largest = self.whole if self.tenants is None else int(np.bincount(self.tenants).max())
        return self.whole * (largest + 1) / 2

    def random_pairs(self, count: int) -> Ints:
        """The left and the right members, the same in every run. Each pair is of one tenant."""
        random = np.random.RandomState(1)
        pairs = random.randint(len(self), size=(2, count))
        if self.tenants is not None:
            sizes, own = np.bincount(self.tenants), self.tenants[pairs[0]]
            places = (np.cumsum(sizes) - sizes)[own] + random.randint(sizes[own])
            pairs[1] = np.argsort(self.tenants, kind="stable")[places]
        return pairs

    def head(self, count: int) -> Self:
        """The first members, which are as good as a random sample, as if there were no others."""
        some = slice(count)
        columns, copies = [column.take(some) for column in self.columns], self.copies[some]
        counts = [np.bincount(each.codes, copies, len(each.values)).astype(np.int64) for each in columns]
        rows = np.repeat(np.arange(len(copies)), copies)
        return type(self)(
            columns, self.searchable[some], self.fingerprints[some], copies, rows, counts, len(rows)
        )

    def values(self, member: int) -> list[str]:
        return [column.values[column.codes[member]] for column in self.columns]

    def texts(self, members: Ints) -> list[tuple[str, ...]]:
        return list(zip(*(column.texts(members) for column in self.columns), strict=True))

    def completeness(self) -> Ints:
        """How many fields each member has a value for."""
        filled = np.zeros(len(self), np.int16)
        for column in self.columns:
            if not column.is_blank:
                filled += column.codes > 0
        return filled


def _row_digests(column: Column) -> Digests | np.uint64:
    return np.uint64(0) if column.is_blank else column.digests.take(column.codes)
