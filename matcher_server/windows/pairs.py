"""All the pairs of rows that share a window key."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from matcher_server.runtime.arrays import Ints, runs, spans
from matcher_server.runtime.digests import MIXER, Digests
from matcher_server.windows.cutting import Postings

CROWDED_REACH = 5
_PAIRS_PER_KEY, _PAIRS_PER_RECORD = 2_000_000, 3
"""One key's budget: enough for a window of 2,000, as many as a check scores, and growing with the file."""


def key_budget(records: Any) -> Any:
    """Of a number of records, or of a Spark column of them."""
    return _PAIRS_PER_KEY + _PAIRS_PER_RECORD * records


def largest_whole(sizes: Ints, windows: Ints, budget: int, max_window: int) -> int:
    """The size up to which a key's windows are compared whole: as large as its budget of pairs allows.

    There are so many `windows` of each of the `sizes`, which rise.
    """
    pairs = np.cumsum(windows * (sizes * (sizes - 1.0) / 2))
    return int(sizes[pairs <= budget].max(initial=max_window))


def narrowed(windows: Digests, further_part: Digests) -> Digests:
    """The digests of the pieces into which a further part cuts windows. Rows that lack it stay together."""
    return windows * np.uint64(MIXER) + further_part


@dataclass(slots=True)
class KeyReport:
    """What one key gave in a batch run."""

    name: str
    pairs: int = 0
    largest_window: int = 0
    largest_value: str = ""
    narrowed: int = 0
    """Windows beyond the key's budget of pairs, which were cut by further parts."""
    crowded: int = 0
    """Windows still too large after that, whose rows met only those that sort next to them."""


@dataclass(slots=True)
class Pairing:
    """How windows become pairs."""

    max_window: int
    narrowers: Sequence[Callable[[], Digests]]
    """Each gives every row's digest of a further part."""
    sort_keys: Callable[[Ints], Sequence[object]] = field(repr=False)
    """For some rows, something by which alike rows sort together."""

    def pairs(self, postings: Postings, largest: int, report: KeyReport) -> Ints:
        """The packed pairs of one key; a pair may be there twice.

        Windows of more than `largest` rows are cut into pieces of at most `max_window`.
        """
        found = []
        for level, narrower in enumerate([*self.narrowers, None]):
            starts, sizes = runs(postings.digests)
            most = self.max_window if level else largest
            small, large = (sizes > 1) & (sizes <= most), sizes > most
            found.append(pairs_within(postings.rows, starts[small], sizes[small], most))
            if not large.any():
                break
            report.narrowed += int(large.sum()) if level == 0 else 0
            inside = spans(starts[large], sizes[large])
            digests, rows = postings.digests[inside], postings.rows[inside]
            if narrower is None:
                report.crowded += int(large.sum())
                found.append(self._crowded(rows, sizes[large]))
            else:
                postings = Postings.sorted(narrowed(digests, narrower()[rows]), rows)
        pairs = np.concatenate(found)
        report.pairs += len(pairs)
        return pairs

    def _crowded(self, rows: Ints, sizes: Ints) -> Ints:
        windows = np.repeat(np.arange(len(sizes)), sizes).tolist()
        ordered = sorted(zip(windows, self.sort_keys(rows), rows.tolist(), strict=True))
        return pairs_within(
            np.array([row for *_, row in ordered]), np.cumsum(sizes) - sizes, sizes, CROWDED_REACH
        )


def pairs_within(rows: Ints, starts: Ints, sizes: Ints, reach: int) -> Ints:
    """In each of these runs of rows, every row paired with the next `reach`."""
    places = spans(starts, sizes)
    later = np.minimum(np.repeat(starts + sizes, sizes) - places - 1, reach)
    return pack(np.repeat(rows[places], later), rows[spans(places + 1, later)])


def pack(one: Ints, other: Ints) -> Ints:
    """Two row numbers as one integer, the lower first, so that pairs sort and compare."""
    packed: Ints = np.minimum(one, other).astype(np.int64) << 32 | np.maximum(one, other)
    return packed


def unpack(pairs: Ints) -> tuple[Ints, Ints]:
    return pairs >> 32, pairs & 0xFFFFFFFF
