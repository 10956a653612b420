"""Picks a query's candidates from its windows: first the filters, then narrowing, then the cap."""

from collections.abc import Callable, Sequence, Set
from math import log2

import numpy as np

from matcher_server.live.catalog import Catalog
from matcher_server.live.filters import Filter
from matcher_server.runtime.arrays import Flags, Ints, are_among, run_starts
from matcher_server.windows.index import Window

_CROWD = 32
"""More candidates than this are quicker to narrow than to score."""
_LARGEST_CROWD = 50_000  # narrowing as many takes some 30 ms


Narrowing = Callable[[Ints, Ints], tuple[Ints, Ints, bool]]
"""From a crowd's rows and merits to those worth scoring, and whether a match may be among the others."""


def pick_candidates(
    catalog: Catalog,
    windows: Sequence[Window],
    filters: Sequence[Filter],
    settled: Set[int],
    cap: int,
    narrow: Narrowing | None,
) -> tuple[list[int], bool]:
    """The rows to score, and whether any was left out that might have been a match."""
    if not windows:
        return [], False
    most = min(cap, _CROWD) if narrow else cap
    if not filters and max(map(len, windows)) <= most:  # the usual case, for which numpy is too slow to start
        few = set().union(*windows)
        if settled or catalog.records.view.hidden:
            few = few - settled - catalog.records.view.hidden
        if len(few) <= most:
            return list(few), False
    rows, merits = _merits(windows, catalog.statistics.records)
    if (wanted := allowed(catalog, rows, filters, settled)) is not None:
        rows, merits = rows[wanted], merits[wanted]
    truncated = False
    if narrow and len(rows) > most:
        rows, merits, truncated = narrow(rows, merits)
    return _best(catalog, rows, merits, cap), truncated or len(rows) > cap


def allowed(
    catalog: Catalog, rows: Ints, filters: Sequence[Filter], settled: Set[int] = frozenset()
) -> Flags | None:
    """Which of the rows may be candidates; None if any row may."""
    passing = catalog.labels.passing(rows, filters) if filters else None
    for barred in filter(None, (settled, catalog.records.view.hidden)):
        others = ~are_among(rows, np.fromiter(barred, np.int64, len(barred)))
        passing = others if passing is None else passing & others
    return passing


def to_the_hopeful(
    catalog: Catalog, is_hopeful: Callable[[Ints], Flags], rows: Ints, merits: Ints
) -> tuple[Ints, Ints, bool]:
    """A check's narrowing, which leaves out no row that could be a match."""
    if is_too_large := len(rows) > _LARGEST_CROWD:
        kept = np.isin(rows, _best(catalog, rows, merits, _LARGEST_CROWD))
        rows, merits = rows[kept], merits[kept]
    hopeful = is_hopeful(rows)
    return rows[hopeful], merits[hopeful], is_too_large


def to_the_outstanding(rows: Ints, merits: Ints) -> tuple[Ints, Ints, bool]:
    """A search for a whole record passes over mere namesakes if some rows share more keys with it."""
    outstanding = merits > np.partition(merits, len(merits) // 2)[len(merits) // 2]
    return (rows[outstanding], merits[outstanding], True) if outstanding.any() else (rows, merits, False)


def _best(catalog: Catalog, rows: Ints, merits: Ints, count: int) -> list[int]:
    if len(rows) <= count or count <= 0:
        return list(rows[: max(count, 0)].tolist())
    least = np.partition(merits, -count)[-count]
    sure: list[int] = rows[merits > least].tolist()
    return sure + catalog.records.first_by_id(rows[merits == least], count - len(sure))


def _merits(windows: Sequence[Window], records: int) -> tuple[Ints, Ints]:
    """Each row once, with a merit that grows with the number and the rarity of the keys that it shares."""
    worths = [round(16 * log2(1 + records / len(window))) for window in windows]
    packed = np.frombuffer(b"".join(windows), np.int32).astype(np.int64) << 16  # type: ignore[arg-type]
    packed |= np.array(worths).repeat(list(map(len, windows)))
    packed.sort(kind="stable")  # merges the windows, which are sorted already
    rows = packed >> 16
    starts = run_starts(rows)
    return rows.take(starts), np.add.reduceat(packed & 0xFFFF, starts)
