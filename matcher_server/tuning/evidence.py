"""Decides which fields tuning works with. A column of unknown meaning has to earn its place."""

from collections.abc import Iterator, Sequence
from math import sqrt

import numpy as np

from matcher_server.model.grades import C
from matcher_server.pipeline.distinct_records import DistinctRecords
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.runtime.arrays import Column, Flags, Ints
from matcher_server.runtime.digests import MIXER
from matcher_server.scoring.fields import Field
from matcher_server.scoring.frequencies import count_tokens
from matcher_server.tuning.repeats import chance_of_equal
from matcher_server.tuning.roles import TRAITS, fields_with_role, name_fields

_LEAST_AGREEING = 3  # pairs
_SIGMAS = 4  # above chance, so that none of a hundred columns of noise gets in by luck
_COMPARED = 1000  # pairs of long texts
_LEAST_LIFT = 0.15  # of the way from chance to always; namesakes among the pairs keep it low


def matched_fields(rulebook: Rulebook, distinct: DistinctRecords) -> list[str]:
    """The graded fields that the records have, and that can speak for a match."""
    return [
        graded.name
        for graded in rulebook.profiles["duplicate"].model.fields
        if not distinct.columns[graded.position].is_blank
        and TRAITS[rulebook.settings.fields[graded.name].role].is_fitted
    ]


def telling_fields(
    rulebook: Rulebook, distinct: DistinctRecords, tables: Sequence[Sequence[str]]
) -> list[str]:
    """The matched fields that all the tables have, without the unknown ones that say nothing of who is who.

    `tables` has each table's columns. An unknown field, which is one that the rules have no weights for,
    must agree far more often than by chance among records that the known fields show to be one partner.
    """
    fields = matched_fields(rulebook, distinct)
    if len(tables) > 1:
        fields = [name for name in fields if all(_can_fill(rulebook, own, name) for own in tables)] or fields
    weights = rulebook.rules.patterns["duplicate"].weights
    known = [name for name in fields if weights and name in weights.fields]
    names = [name for name in known if name in _naming(rulebook)]
    if not names or known == fields:
        return fields
    codes = {name: distinct.columns[rulebook.cleaning.positions[name]].codes for name in fields}
    others = [codes[name] for name in known if name not in names]
    probes = list(_sure_pairs([codes[name] for name in names], others, distinct.copies))
    graded = {each.name: each for each in rulebook.profiles["duplicate"].model.fields}

    def earns(name: str, left: Ints, right: Ints) -> bool:
        column = distinct.columns[graded[name].position]
        filled = (column.codes[left] > 0) & (column.codes[right] > 0)
        if graded[name].routine.tokens:
            return _share_words(graded[name], column, left[filled][:_COMPARED], right[filled][:_COMPARED])
        return _beyond_chance(
            (column.codes[left] == column.codes[right])[filled], chance_of_equal(column.codes)
        )

    return [name for name in fields if name in known or any(earns(name, *each) for each in probes)]


def _naming(rulebook: Rulebook) -> list[str]:
    return [*name_fields(rulebook.settings), *fields_with_role(rulebook.settings, "given_name")]


def _can_fill(rulebook: Rulebook, columns: Sequence[str], name: str) -> bool:
    """Whether the columns give the field. Any kind of name stands for another."""
    inside = [other.field for other in rulebook.settings.fields[name].otherwise]
    names = _naming(rulebook)
    sources = names if name in names else (name, *inside)
    return any(rulebook.mapping.has_column(columns, source) for source in sources)


def _sure_pairs(names: Sequence[Ints], others: Sequence[Ints], copies: Ints) -> Iterator[tuple[Ints, Ints]]:
    """The pairs with equal names; then those that have each other field in common as well."""
    name = np.zeros(len(copies), np.uint64)
    for codes in names:
        name = name * np.uint64(MIXER) + codes.astype(np.uint64)
    for codes in (np.ones(len(copies), np.int32), *others):
        members = np.flatnonzero((name > 0) & (codes > 0))
        key = (name * np.uint64(MIXER) + codes.astype(np.uint64))[members]
        order = np.argsort(key, kind="stable")
        alike, ordered = np.diff(key[order]) == 0, members[order]
        copied = members[copies[members] > 1]
        yield np.r_[ordered[:-1][alike], copied], np.r_[ordered[1:][alike], copied]


def _share_words(field: Field, column: Column, left: Ints, right: Ints) -> bool:
    """Long texts are seldom equal, so these pairs are graded, and beside them as many of strangers."""
    if not len(left) or not (tokens := field.routine.tokens):
        return False
    ours, theirs = column.texts(left), column.texts(right)
    frequencies = count_tokens({tokens: [field.position]}, lambda _: list({*ours, *theirs}))[tokens]
    score = field.with_frequencies(frequencies).score
    half = len(theirs) // 2
    agree, by_chance = (
        np.array(
            [
                one == other or field.grade_at[int(score(one, other))] <= C
                for one, other in zip(ours, others, strict=True)
            ]
        )
        for others in (theirs, theirs[half:] + theirs[:half])
    )
    return _beyond_chance(agree, float(by_chance.mean()))


def _beyond_chance(agree: Flags, chance: float) -> bool:
    pairs, agreeing = len(agree), int(agree.sum())
    least = max(_SIGMAS * sqrt(pairs * chance * (1 - chance)), _LEAST_LIFT * pairs * (1 - chance))
    return agreeing >= _LEAST_AGREEING and agreeing - pairs * chance > least
