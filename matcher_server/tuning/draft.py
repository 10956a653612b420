"""Turns the columns' readings into rules that can be run, before anything is fitted."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import polars as pl

from matcher_server.engine.rulebook import Rulebook
from matcher_server.rules.folder import Rules
from matcher_server.rules.mapping import column_key
from matcher_server.rules.models import (
    PROFILES,
    RECORD_FIELDS,
    FieldDefinition,
    FieldRule,
    FieldWeights,
    Settings,
)
from matcher_server.tables import find_column
from matcher_server.text.word_lists import WordLists
from matcher_server.tuning.columns import BLANK, IGNORE, OTHER_KINDS, Reading, read_columns

_CLEANERS = {"text": "text", "code": "number", "category": "number", "date": "date"}
_FIELD_RULES: dict[str, dict[str, Any]] = {
    "text": {"routine": "name", "grades": {"A": 100, "B": 80, "D": 62}},
    "code": {"routine": "spelling", "grades": {"A": 100, "B": 75}},
    "category": {"routine": "exact", "grades": {"A": 100}},
    "date": {"routine": "date", "grades": {"A": 100, "B": 85, "D": 75}},
}
_FIRST_GUESS: dict[Any, float] = {"A": 5, "B": 3, "D": 1, "F": -2}
_LEAST_OVERLAP = 0.2
_COMMON_WORD_SHARE = 0.015
_COMMON_WORD_COUNT = 12


def draft_rules(base: Rulebook, readings: Sequence[Reading], sample: pl.DataFrame) -> Rules:
    """The base rules, with these columns mapped and a field of its own for each column of another kind."""
    rules = base.rules
    others = {reading.field: reading.kind for reading in readings if reading.kind in OTHER_KINDS}
    fields, patterns = dict(rules.fields), dict(rules.patterns)
    for profile in PROFILES:
        added = {name: FieldRule(**_FIELD_RULES[kind]) for name, kind in others.items()}
        fields[profile] = fields[profile].model_copy(update={"fields": fields[profile].fields | added})
        if profile == "search" and (weights := patterns[profile].weights):  # the other profile's are fitted
            guesses = {name: FieldWeights(same=_FIRST_GUESS) for name in others}
            weights = weights.model_copy(update={"fields": weights.fields | guesses, "fitted_to": None})
            patterns[profile] = patterns[profile].model_copy(update={"weights": weights})
    settings = _map_columns(base, readings, others)
    words = {**rules.words, "generic_words": _with_common_words(base, readings, sample)}
    return replace(rules, settings=settings, fields=fields, patterns=patterns, words=words)


def read_tables(
    tables: Sequence[pl.DataFrame], base: Rulebook, corrections: Mapping[str, str]
) -> list[Reading]:
    """The readings of one table's columns, or of two tables' that are to be linked."""
    everything = list(dict.fromkeys(column for table in tables for column in table.columns))
    stated = {find_column(everything, column): kind for column, kind in corrections.items()}
    sides = []
    for table in tables:
        sides.append(
            read_columns(table, base, {name: kind for name, kind in stated.items() if name in table.columns})
        )
        stated |= {each.column: each.kind for each in sides[-1] if each.field}  # one name, one meaning
    taken = {column_key(name) for name in (*base.settings.fields, *RECORD_FIELDS)}
    readings = {}
    for reading in sides[0]:
        while reading.kind in OTHER_KINDS and column_key(reading.field) in taken:
            reading = replace(reading, field=f"{reading.field}_2")
        taken.add(column_key(reading.field))
        readings[reading.column] = reading
    return list(readings.values()) if len(tables) == 1 else _pair_up(readings, sides[1], tables)


def _pair_up(
    lefts: dict[str, Reading], rights: Sequence[Reading], tables: Sequence[pl.DataFrame]
) -> list[Reading]:
    """A column of no known kind is read as the other table's column with the same name or values."""
    own_names = {
        each.column: each for each in rights if each.column not in lefts or not lefts[each.column].field
    }
    both = {each.field for each in rights if each.kind not in OTHER_KINDS} & {
        each.field for each in lefts.values()
    }
    both |= {lefts[each.column].field for each in rights if each.column not in own_names} | {
        "",
        *RECORD_FIELDS,
    }
    lone_lefts = [each for each in lefts.values() if each.field not in both]
    lone_rights = [each for each in own_names.values() if each.field not in both or each.kind in OTHER_KINDS]
    values = [
        {
            each.column: table[each.column].drop_nulls().str.strip_chars().str.to_lowercase().unique()
            for each in lone
        }
        for table, lone in zip(tables, (lone_lefts, lone_rights), strict=True)
    ]

    def overlap(pair: tuple[Reading, Reading]) -> float:
        ours, theirs = values[0][pair[0].column], values[1][pair[1].column]
        same_name = column_key(pair[0].column) == column_key(pair[1].column)
        return same_name + int(ours.is_in(theirs.implode()).sum()) / max(min(len(ours), len(theirs)), 1)

    readings, paired = lefts | own_names, set[str]()
    pairs = [
        pair
        for pair in product(lone_lefts, lone_rights)
        if pair[0].kind in OTHER_KINDS or pair[1].kind in OTHER_KINDS
    ]
    for left, right in sorted(pairs, key=overlap, reverse=True):
        if overlap((left, right)) >= _LEAST_OVERLAP and paired.isdisjoint((left.column, right.column)):
            known, other = (left, right) if right.kind in OTHER_KINDS else (right, left)
            readings[other.column] = replace(known, column=other.column, reason=f"it is like {known.column}")
            paired |= {left.column, right.column}
    for lone in (*lone_lefts, *lone_rights):
        if lone.kind in OTHER_KINDS and lone.column not in paired:
            readings[lone.column] = Reading(lone.column, "", IGNORE, "the other table has nothing like it")
    return list(readings.values())


def _map_columns(base: Rulebook, readings: Sequence[Reading], others: dict[str, str]) -> Settings:
    settings = base.settings
    moved = [
        reading
        for reading in readings
        if reading.reason != BLANK
        and reading.field not in [source.field for source in base.mapping.sources((reading.column,))]
    ]
    claimed = {column_key(reading.column) for reading in moved}

    def columns(field: str, listed: list[str]) -> list[str]:
        own = list(dict.fromkeys(reading.column for reading in moved if reading.field == field))
        return own + [column for column in listed if column_key(column) not in claimed]

    fields = {
        name: field.model_copy(
            update={
                "columns": columns(name, field.columns),
                "joined_columns": columns("-", field.joined_columns),
            }
        )
        for name, field in settings.fields.items()
    }
    fields |= {
        name: FieldDefinition(columns=columns(name, []), cleaner=_CLEANERS[kind])
        for name, kind in others.items()
    }
    record = settings.record.model_copy(
        update={name: columns(name, getattr(settings.record, name)) for name in RECORD_FIELDS}
    )
    unwanted = [each.column for each in moved if not each.field and base.mapping.sources((each.column,))]
    ignored = list(dict.fromkeys(settings.ignored_columns + unwanted))
    return settings.model_copy(update={"fields": fields, "record": record, "ignored_columns": ignored})


def _with_common_words(base: Rulebook, readings: Sequence[Reading], sample: pl.DataFrame) -> str:
    """Words that many of this file's company names have say little about which company is meant."""
    text = base.rules.words["generic_words"]
    columns = [reading.column for reading in readings if reading.field in ("company", "name")]
    if any(reading.field == "last_name" for reading in readings):
        columns = [reading.column for reading in readings if reading.field == "company"]
    names = {
        base.plugins.cleaners["company"](name) for column in columns for name in sample[column].drop_nulls()
    }
    counts = Counter(word for name in names if " " in name for word in set(name.split()))
    lists = WordLists(base.rules.words)
    listed = lists["generic_words"].words | lists["sibling_words"].words
    least = max(_COMMON_WORD_COUNT, _COMMON_WORD_SHARE * len(names))
    common = sorted(
        word for word, count in counts.items() if count >= least and word.isalpha() and word not in listed
    )
    return (
        f"{text}\n# Common in the file that these rules were tuned on\n{', '.join(common)}\n"
        if common
        else text
    )
