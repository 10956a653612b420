"""Turns the columns' readings into rules that can be run, before anything is fitted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from matcher_server.columns.readings import OTHER_KINDS, Reading, with_readings
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.contents import Rules
from matcher_server.rules.kinds import KINDS, with_grades, with_weights
from matcher_server.rules.models import (
    FieldDefinition,
)
from matcher_server.tuning.roles import fields_with_role
from matcher_server.values.word_lists import WordLists

_COMMON_WORD_SHARE = 0.015
_COMMON_WORD_COUNT = 12


def draft_rules(base: Rulebook, readings: Sequence[Reading], sample: pl.DataFrame) -> Rules:
    """The base rules, with these columns mapped and a field of its own for each column of another kind."""
    rules = base.rules
    kinds = {each.field: KINDS[each.kind] for each in readings if each.kind in OTHER_KINDS}
    new_fields = {
        name: FieldDefinition(cleaner=kind.cleaner, role=kind.role, max_length=kind.max_length)
        for name, kind in kinds.items()
    }
    return replace(
        rules,
        settings=with_readings(base.mapping, readings, new_fields),
        fields={name: with_grades(file, kinds, name == "duplicate") for name, file in rules.fields.items()},
        # The weights of the other profile are about to be fitted.
        patterns={**rules.patterns, "search": with_weights(rules.patterns["search"], kinds)},
        words={**rules.words, "generic_words": _with_common_words(base, readings, sample)},
    )


def _with_common_words(base: Rulebook, readings: Sequence[Reading], sample: pl.DataFrame) -> str:
    """Words that many of this file's company names have say little about which company is meant."""
    text = base.rules.words["generic_words"]
    has_persons = any(each.field in fields_with_role(base.settings, "family_name") for each in readings)
    fields = fields_with_role(base.settings, "organisation")
    fields += [] if has_persons else fields_with_role(base.settings, "name")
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
