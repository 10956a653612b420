"""The live index: the rows that have a given window key, kept current through writes."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from matcher_server.runtime.arrays import Ints, spans
from matcher_server.runtime.bulk import in_threads, release_memory
from matcher_server.runtime.digests import Digests
from matcher_server.windows.cutting import Cutter, Postings
from matcher_server.windows.keys import Key

Window = Sequence[int]
"""Row numbers, in a buffer that numpy can read without a copy."""

_DROPPED_BITS = 16  # of a digest; with the other 48, one look-up in 300 million finds a stranger's window
_FOLD_AT = 4096  # changed windows of one key; folding them in takes some 20 ms on a million rows


class KeyIndex:
    """The windows of one key: sorted arrays, and beside them the windows that writes have changed since."""

    __slots__ = ("_buckets", "_changed", "_mask", "_rests", "_rows", "_shift", "size", "wide")

    def __init__(self, postings: Postings, wide: bool) -> None:
        self.wide = wide
        self.size = len(postings.rows)
        """How many rows there are in all its windows."""
        self._adopt(postings.digests >> np.uint64(_DROPPED_BITS), postings.rows)

    def window(self, value: int) -> Window:
        if value in self._changed:
            return self._changed[value]
        value >>= _DROPPED_BITS
        bucket, rest = value >> self._shift, value & self._mask
        end = self._buckets[bucket + 1]
        start = bisect_left(self._rests, rest, self._buckets[bucket], end)
        return self._rows[start : bisect_right(self._rests, rest, start, end)]

    def add(self, value: int, row: int) -> None:
        self.size += 1
        self._change(value, bytes(self.window(value)) + array("i", [row]).tobytes())

    def remove(self, value: int, row: int) -> None:
        self.size -= 1
        rows = np.asarray(self.window(value))
        self._change(value, rows[rows != row].tobytes())

    def _change(self, value: int, rows: bytes) -> None:
        self._changed[value] = array("i", rows)
        if len(self._changed) >= _FOLD_AT:
            self._fold()

    def _fold(self) -> None:
        buckets = np.arange(len(self._buckets) - 1, dtype=np.uint64) << np.uint64(self._shift)
        digests, rows = np.repeat(buckets, np.diff(self._buckets)) | self._rests, np.asarray(self._rows)
        changed = sorted(self._changed)
        values = np.array(changed, np.uint64) >> np.uint64(_DROPPED_BITS)
        starts = np.searchsorted(digests, values)
        outdated = spans(starts, np.searchsorted(digests, values, side="right") - starts)
        digests, rows = np.delete(digests, outdated), np.delete(rows, outdated)
        new_rows = np.frombuffer(b"".join(self._changed[value] for value in changed), np.int32)
        new_digests = np.repeat(values, [len(self._changed[value]) for value in changed])
        places = np.searchsorted(digests, new_digests)
        self._adopt(np.insert(digests, places, new_digests), np.insert(rows, places, new_rows))

    def _adopt(self, digests: Digests, rows: Ints) -> None:
        """A table by the digests' first bits leaves a few steps of bisection, and only the rest to store."""
        bits = max(len(digests).bit_length() - 3, 1)
        self._shift = 64 - _DROPPED_BITS - bits
        self._mask = (1 << self._shift) - 1
        sizes = np.bincount((digests >> np.uint64(self._shift)).view(np.int64), minlength=1 << bits)
        self._buckets = np.r_[0, np.cumsum(sizes)].astype(np.int32).data
        self._rests = (digests & np.uint64(self._mask)).astype(np.min_scalar_type(self._mask)).data
        self._rows = rows.data
        self._changed: dict[int, array[int]] = {}


def index_keys(keys: Sequence[Key], cutter: Cutter) -> dict[str, KeyIndex]:
    def index(key: Key) -> tuple[str, KeyIndex]:
        postings = cutter.postings(key)
        release_memory(len(postings.rows))
        return key.name, KeyIndex(postings, key.wide)

    # The largest first, while the others' indexes take no room yet.
    return dict(in_threads(index, sorted(keys, key=lambda key: -len(key.recipes))))
