"""Turns the columns' readings into rules that can be run, before anything is fitted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from matcher_server.columns.guessing import BLANK
from matcher_server.columns.reading import OTHER_KINDS, Reading
from matcher_server.model.column_names import column_key
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.folder import Rules
from matcher_server.rules.models import (
    RECORD_FIELDS,
    FieldDefinition,
    FieldFile,
    FieldRule,
    FieldWeights,
    PatternFile,
    Settings,
)
from matcher_server.values.word_lists import WordLists

_CLEANERS = {"text": "text", "code": "number", "category": "number", "date": "date"}
_FIELD_RULES: dict[str, dict[str, Any]] = {
    "text": {"routine": "name", "grades": {"A": 100, "B": 80, "D": 62}},
    "code": {"routine": "spelling", "grades": {"A": 100, "B": 75}},
    "category": {"routine": "exact", "grades": {"A": 100}},
    "date": {"routine": "date", "grades": {"A": 100, "B": 85, "D": 75}},
}
_FIRST_GUESS: dict[Any, float] = {"A": 5, "B": 3, "D": 1, "F": -2}
_COMMON_WORD_SHARE = 0.015
_COMMON_WORD_COUNT = 12


def draft_rules(base: Rulebook, readings: Sequence[Reading], sample: pl.DataFrame) -> Rules:
    """The base rules, with these columns mapped and a field of its own for each column of another kind."""
    rules = base.rules
    others = {reading.field: reading.kind for reading in readings if reading.kind in OTHER_KINDS}
    # The weights of the other profile are about to be fitted.
    search_patterns = _with_first_guesses(rules.patterns["search"], others)
    return replace(
        rules,
        settings=_map_columns(base, readings, others),
        fields={profile: _with_field_rules(file, others) for profile, file in rules.fields.items()},
        patterns={**rules.patterns, "search": search_patterns},
        words={**rules.words, "generic_words": _with_common_words(base, readings, sample)},
    )


def _with_field_rules(file: FieldFile, others: dict[str, str]) -> FieldFile:
    added = {name: FieldRule(**_FIELD_RULES[kind]) for name, kind in others.items()}
    return file.model_copy(update={"fields": file.fields | added})


def _with_first_guesses(file: PatternFile, others: dict[str, str]) -> PatternFile:
    if not (file.weights and others):
        return file
    guesses = {name: _first_guess(kind) for name, kind in others.items()}
    weights = file.weights.model_copy(update={"fields": file.weights.fields | guesses, "fitted_to": None})
    return file.model_copy(update={"weights": weights})


def _first_guess(kind: str) -> FieldWeights:
    grades = (*_FIELD_RULES[kind]["grades"], "F")
    return FieldWeights(same={grade: bits for grade, bits in _FIRST_GUESS.items() if grade in grades})


def _map_columns(base: Rulebook, readings: Sequence[Reading], others: dict[str, str]) -> Settings:
    """Each column that is read otherwise than the base rules would read it moves to its field's list."""
    settings = base.settings
    moved = [
        each for each in readings if each.reason != BLANK and each.field not in _fed_by(base, each.column)
    ]
    claimed = {column_key(each.column) for each in moved}

    def unclaimed(listed: list[str]) -> list[str]:
        return [column for column in listed if column_key(column) not in claimed]

    def columns(field: str, listed: list[str]) -> list[str]:
        return [each.column for each in moved if each.field == field] + unclaimed(listed)

    fields = {
        name: field.model_copy(
            update={
                "columns": columns(name, field.columns),
                "joined_columns": unclaimed(field.joined_columns),
            }
        )
        for name, field in settings.fields.items()
    }
    for name, kind in others.items():
        fields[name] = FieldDefinition(columns=columns(name, []), cleaner=_CLEANERS[kind])
    record = settings.record.model_copy(
        update={name: columns(name, getattr(settings.record, name)) for name in RECORD_FIELDS}
    )
    unwanted = [each.column for each in moved if not each.field and _fed_by(base, each.column)]
    wanted = {column_key(each.column) for each in moved if each.field}
    ignored = [column for column in settings.ignored_columns if column_key(column) not in wanted] + unwanted
    return settings.model_copy(update={"fields": fields, "record": record, "ignored_columns": ignored})


def _fed_by(base: Rulebook, column: str) -> list[str]:
    return [source.field for source in base.mapping.sources((column,))]


def _with_common_words(base: Rulebook, readings: Sequence[Reading], sample: pl.DataFrame) -> str:
    """Words that many of this file's company names have say little about which company is meant."""
    text = base.rules.words["generic_words"]
    has_persons = any(reading.field == "last_name" for reading in readings)
    fields = ("company",) if has_persons else ("company", "name")
    columns = [reading.column for reading in readings if reading.field in fields]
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
    if not common:
        return text
    return "\n".join([text, "# Common in the file that these rules were tuned on", ", ".join(common), ""])
