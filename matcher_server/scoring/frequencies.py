"""Counts the tokens whose rarity the routines weigh, over each field's distinct values."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain

import numpy as np

from matcher_server.runtime.arrays import Column, Ints
from matcher_server.values.functions import Frequencies

Tokens = Callable[[str], Iterable[str]]
Counted = Mapping[Tokens, Sequence[int]]
"""For each way to split values, the positions of the fields whose values are split so."""
Tables = dict[Tokens, Frequencies]


def count_tokens(counted: Counted, values_of: Callable[[int], Sequence[str]]) -> Tables:
    """`values_of` gives a field's distinct single values, without the blank."""
    tables = {}
    for tokens, positions in counted.items():
        values = list(chain.from_iterable(map(values_of, positions)))
        counts = Counter(chain.from_iterable(set(tokens(value)) for value in values))
        tables[tokens] = Frequencies(counts, len(values))
    return tables


def values_in_use(column: Column, counts: Ints) -> list[str]:
    return list(map(column.values.__getitem__, (np.flatnonzero(counts[1:]) + 1).tolist()))


def recount(tables: Tables, counted: Counted, position: int, value: str, change: int) -> None:
    """A field has gained its first record with this value, or lost its last."""
    for tokens, table in tables.items():
        if position in counted[tokens]:
            table.values += change
            for token in set(tokens(value)):
                if count := table.counts.get(token, 0) + change:
                    table.counts[token] = count
                else:
                    del table.counts[token]
