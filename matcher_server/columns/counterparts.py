"""Reads the columns of a run's tables, and for two tables finds which column is which."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product

import polars as pl

from matcher_server.columns.cells import filled
from matcher_server.columns.echoes import without_echoes
from matcher_server.columns.readings import IGNORE, OTHER_KINDS, Reading
from matcher_server.columns.recognising import as_stated, read_columns
from matcher_server.columns.unnamed import has_names, with_a_name
from matcher_server.columns.vocabulary import Vocabulary
from matcher_server.model.column_names import column_key
from matcher_server.rules.models import RECORD_FIELDS
from matcher_server.tables import find_column

_LEAST_OVERLAP = 0.2  # of the distinct values; two lists may have only a part of their partners in common


def read_tables(
    tables: Sequence[pl.DataFrame],
    base: Vocabulary,
    corrections: Mapping[str, str],
    remembered: Sequence[Reading] = (),
    guess: bool = True,
) -> list[list[Reading]]:
    """The readings of one table's columns, or of two tables' that are to be linked."""
    everything = list(dict.fromkeys(column for table in tables for column in table.columns))
    stated = as_stated(base, {find_column(everything, column): kind for column, kind in corrections.items()})
    known = {column_key(each.column): each for each in remembered}
    settled = {
        name: replace(known[key], column=name) for name in everything if (key := column_key(name)) in known
    }
    guess = guess or base.settings.guess_columns
    lefts = _with_free_fields(read_columns(tables[0], base, settled | stated, guess), base)
    fixed = [*settled.values(), *stated.values()]
    if len(tables) == 1:
        lefts = with_a_name(lefts, tables[0], base, fixed) if guess else lefts
        return [without_echoes(lefts, tables[0], fixed)]
    # A column name that both tables have means the same in both, though each has a key of its own.
    matched = {each.column: each for each in lefts if each.is_matched}
    rights = read_columns(tables[1], base, stated | matched, guess)
    if guess:  # The other table may show which column is the name, so pairing comes first.
        paired = _pair_up(lefts, rights, tables)
        lefts, rights = (
            side if has_names(_as_paired(side, paired), base) else with_a_name(side, table, base, fixed)
            for side, table in zip((lefts, rights), tables, strict=True)
        )
    paired = _pair_up(lefts, rights, tables)
    for lone in filter(_is_unknown, (*_lone(lefts, rights), *_lone(rights, lefts))):
        paired.setdefault(lone, Reading(lone.column, "", IGNORE, "the other table has nothing like it"))
    return [_as_paired(side, paired) for side in (lefts, rights)]


def with_common_fields(
    readings: Sequence[list[Reading]], tables: Sequence[pl.DataFrame]
) -> list[list[Reading]]:
    """For tables that were read one by one. Their columns of no known kind are paired, as for a link."""
    readings = list(readings)
    for both in combinations(range(len(tables)), 2):
        paired = _pair_up(readings[both[0]], readings[both[1]], [tables[at] for at in both])
        for at in both:
            readings[at] = _as_paired(readings[at], paired)
    return readings


def _with_free_fields(readings: Sequence[Reading], base: Vocabulary) -> list[Reading]:
    """A field of a column's own must not have the name of any other."""
    taken = {column_key(name) for name in (*base.settings.fields, *RECORD_FIELDS)}
    freed = []
    for reading in readings:
        while _is_unknown(reading) and column_key(reading.field) in taken:
            reading = replace(reading, field=f"{reading.field}_2")
        taken.add(column_key(reading.field))
        freed.append(reading)
    return freed


def _pair_up(
    lefts: list[Reading], rights: list[Reading], tables: Sequence[pl.DataFrame]
) -> dict[Reading, Reading]:
    """A column of no known kind is read as the other table's column with the same name or values."""
    lone_lefts, lone_rights = _lone(lefts, rights), _lone(rights, lefts)
    values = {
        each: filled(table[each.column]).str.to_lowercase().unique()
        for table, lone in zip(tables, (lone_lefts, lone_rights), strict=True)
        for each in lone
    }
    bare = [_bare_names(table.columns) for table in tables]
    likeness = {
        (left, right): _overlap(values[left], values[right]) + (bare[0][left.column] == bare[1][right.column])
        for left, right in product(lone_lefts, lone_rights)
        if _is_unknown(left) or _is_unknown(right)
    }
    readings = {}
    unpaired = {*lone_lefts, *lone_rights}
    for left, right in sorted(likeness, key=likeness.__getitem__, reverse=True):
        if likeness[left, right] >= _LEAST_OVERLAP and {left, right} <= unpaired:
            known, other = (left, right) if _is_unknown(right) else (right, left)
            readings[known] = known
            readings[other] = replace(known, column=other.column, reason=f"it is like {known.column}")
            unpaired -= {left, right}
    return readings


def _as_paired(readings: list[Reading], paired: dict[Reading, Reading]) -> list[Reading]:
    return [paired.get(each, each) for each in readings]


def _lone(ours: list[Reading], theirs: list[Reading]) -> list[Reading]:
    """Our matched columns that have no counterpart yet."""
    settled = {each.field for each in theirs if not _is_unknown(each)}
    return [
        each
        for each in ours
        if each.is_matched and each not in theirs and (_is_unknown(each) or each.field not in settled)
    ]


def _overlap(ours: pl.Series, theirs: pl.Series) -> float:
    """The share of the distinct values that both have."""
    return int(ours.is_in(theirs.implode()).sum()) / max(min(len(ours), len(theirs)), 1)


def _bare_names(columns: Sequence[str]) -> dict[str, str]:
    """Each name without the words that most of the table's names have, such as the system's."""
    words = {name: re.findall(r"[^\W_]+", name.lower()) for name in columns}
    counts = Counter(word for own in words.values() for word in set(own))
    usual = {word for word, count in counts.items() if count > max(len(columns) / 2, 2)}
    return {
        name: column_key("".join(word for word in own if word not in usual) or name)
        for name, own in words.items()
    }


def _is_unknown(reading: Reading) -> bool:
    return reading.kind in OTHER_KINDS
