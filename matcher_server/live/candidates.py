"""Picks a query's candidates from its windows: first the filters, then narrowing, then the cap."""

from collections.abc import Callable, Sequence
from math import log2
from typing import NamedTuple

import numpy as np

from matcher_server.live.catalog import Catalog
from matcher_server.live.filters import Filter
from matcher_server.runtime.arrays import Flags, Ints, runs
from matcher_server.windows.index import Window

_CROWD = 20
"""More candidates than this are quicker to narrow than to score."""
_LARGEST_CROWD = 50_000  # narrowing as many takes some 30 ms


class Narrower(NamedTuple):
    hopeful: Callable[[Ints], Flags]
    also: int | None = None
    """For a search: how many of the others to score too. To leave out the rest is to truncate."""


def pick_candidates(
    catalog: Catalog,
    windows: Sequence[Window],
    filters: Sequence[Filter],
    own_row: int | None,
    cap: int,
    narrower: Callable[[], Narrower] | None,
) -> tuple[list[int], bool]:
    """The rows to score, and whether any was left out that might have been a match."""
    if not windows:
        return [], False
    most = min(cap, _CROWD) if narrower else cap
    if not filters and max(map(len, windows)) <= most:  # the usual case, for which numpy is too slow to start
        few = set().union(*windows)
        few.discard(own_row)
        if len(few) <= most:
            return list(few), False
    rows, merits = _merits(windows, catalog.statistics.records)
    wanted = rows != (-1 if own_row is None else own_row)  # numpy would compare None row by row
    for aspect, values, keep in filters:
        wanted &= catalog.labels.having(rows, aspect, values) == keep
    rows, merits = rows[wanted], merits[wanted]
    if not narrower or len(rows) <= most:
        return _best(catalog, rows, merits, cap), len(rows) > cap
    is_too_large = len(rows) > _LARGEST_CROWD
    if is_too_large:
        kept = np.isin(rows, _best(catalog, rows, merits, _LARGEST_CROWD))
        rows, merits = rows[kept], merits[kept]
    is_hopeful, also = narrower()
    hopeful = is_hopeful(rows)
    chosen = _best(catalog, rows[hopeful], merits[hopeful], cap)
    if also is None:
        return chosen, is_too_large or len(chosen) < int(hopeful.sum())
    chosen += _best(catalog, rows[~hopeful], merits[~hopeful], min(also, cap) - len(chosen))
    return chosen, len(chosen) < len(rows)


def _best(catalog: Catalog, rows: Ints, merits: Ints, count: int) -> list[int]:
    if len(rows) <= count or count <= 0:
        return list(rows[: max(count, 0)].tolist())
    least = np.partition(merits, -count)[-count]
    sure: list[int] = rows[merits > least].tolist()
    return sure + catalog.records.first_by_id(rows[merits == least], count - len(sure))


def _merits(windows: Sequence[Window], records: int) -> tuple[Ints, Ints]:
    """Each row once, with a merit that grows with the number and the rarity of the keys that it shares."""
    worths = [round(16 * log2(1 + records / len(window))) for window in windows]
    packed = np.concatenate([np.asarray(window) for window in windows]).astype(np.int64) << 16
    packed |= np.repeat(worths, [len(window) for window in windows])
    packed.sort(kind="stable")  # merges the windows, which are sorted already
    rows = packed >> 16
    starts, _ = runs(rows)
    return rows[starts], np.add.reduceat(packed & 0xFFFF, starts)
