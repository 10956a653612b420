"""Picks a query's candidates from its windows: first the filters, then the cap."""

from collections.abc import Sequence
from math import log2
from typing import NamedTuple

import numpy as np

from matcher_server.live.catalog import Catalog
from matcher_server.runtime.arrays import Ints, runs
from matcher_server.windows.index import Window


class Filter(NamedTuple):
    name: str
    is_field: bool
    values: Sequence[str]
    keep: bool = True
    """Whether the records with one of the values stay, or the others."""


def pick_candidates(
    catalog: Catalog, windows: Sequence[Window], filters: Sequence[Filter], own_row: int | None, cap: int
) -> tuple[list[int], bool]:
    """The rows to score, and whether the cap left any out."""
    if not windows:
        return [], False
    if not filters and max(map(len, windows)) <= cap:  # the usual case, for which numpy is too slow to start
        few = set().union(*windows)
        few.discard(own_row)
        if len(few) <= cap:
            return list(few), False
    rows, merits = _merits(windows, catalog.statistics.records)
    wanted = rows != (-1 if own_row is None else own_row)  # numpy would compare None row by row
    for name, is_field, values, keep in filters:
        wanted &= catalog.records.having(rows, name, is_field, values) == keep
    rows, merits = rows[wanted], merits[wanted]
    if len(rows) <= cap:
        return rows.tolist(), False
    if not cap:
        return [], True
    least = np.partition(merits, -cap)[-cap]
    sure = rows[merits > least].tolist()
    return sure + catalog.records.first_by_id(rows[merits == least], cap - len(sure)), True


def _merits(windows: Sequence[Window], records: int) -> tuple[Ints, Ints]:
    """Each row once, with a merit that grows with the number and the rarity of the keys that it shares."""
    worths = [round(16 * log2(1 + records / len(window))) for window in windows]
    packed = np.concatenate([np.asarray(window) for window in windows]).astype(np.int64) << 16
    packed |= np.repeat(worths, [len(window) for window in windows])
    packed.sort(kind="stable")  # merges the windows, which are sorted already
    rows = packed >> 16
    starts, _ = runs(rows)
    return rows[starts], np.add.reduceat(packed & 0xFFFF, starts)
