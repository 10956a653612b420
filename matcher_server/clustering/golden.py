"""Golden records: each partner's surviving record, completed from its other records."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
import polars as pl

from matcher_server.clustering.column_groups import Group
from matcher_server.clustering.keep_rules import EVERY_OTHER, KeepRule, ruling_texts
from matcher_server.clustering.several_values import SeveralValues
from matcher_server.clustering.survivors import Contender, Survivors
from matcher_server.columns.mapped_table import MappedTable, records_of
from matcher_server.columns.names import WHOLE, name_fields
from matcher_server.model.records import SEVERAL, Record, RecordKey
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.runtime.arrays import Ints
from matcher_server.values.dates import Dates
from matcher_server.values.folding import words

Changes = dict[str, str | None]
"""The cells in which a golden record differs from its survivor. None is blank."""


class Golden(NamedTuple):
    survivor: RecordKey
    record: Record
    """Under the records' own headings, without the blank cells."""


def golden_record(rulebook: Rulebook, records: MappedTable) -> Golden:
    """The golden record of one partner, of which `records` has one row or more, in any order.

    Pass some rows of a larger table, `golden_record(rulebook, records[pl.Series(rows)])`, or make one:
    `MappedTable(pl.DataFrame(cells), keys, mappings.of)`, with text columns, and keys of `tenant`, `source`
    and `id`. Several phones or accounts are a JSON list's text, so a reply wants `with_lists(golden.record)`.
    """
    keys = [RecordKey(*key) for key in records.keys.select("tenant", "id", "source").iter_rows()]
    order = sorted(range(len(keys)), key=lambda row: (len(keys[row].qualified_id), keys[row].qualified_id))
    merging = Merging(rulebook, records)
    ranked = next(merging.ranked(np.zeros(len(keys), np.int64), np.array(order)))
    cells = ranked[0].record | merging.changes(ranked)
    filled = {column: cell for column in records.table.columns if (cell := cells.get(column))}
    return Golden(keys[ranked[0].row], filled)


class Merging:
    """Merges the records of many partners. `clusters` has one number for all rows of a partner."""

    def __init__(
        self, rulebook: Rulebook, records: MappedTable, rules: Mapping[str, KeepRule] | None = None
    ) -> None:
        self._rulebook, self._records, self._rules = rulebook, records, rules or {}
        self._places = {
            rule: rule.places(
                ruling_texts(rule, records.table, records.keys), Dates(rulebook.vocabulary.lists)
            )
            for rule in self._rules.values()
            if rule.column
        }
        self._default = self._rules.get(EVERY_OTHER, KeepRule("survivor"))
        self._survivors = Survivors(rulebook, records, self._places.get(self._default))
        self._several = cache(partial(SeveralValues, rulebook))

    def survivors(self, clusters: Ints, id_ranks: Ints, incumbents: Ints | None = None) -> Ints:
        """Each row's surviving row. `Survivors.ranked` explains `incumbents`."""
        survivors = np.arange(len(clusters))
        for ranked in self.ranked(clusters, _shared_rows(clusters, id_ranks), incumbents):
            survivors[[each.row for each in ranked]] = ranked[0].row
        return survivors

    def golden(
        self, clusters: Ints, id_ranks: Ints, incumbents: Ints | None = None
    ) -> tuple[Ints, pl.DataFrame]:
        """`survivors`, and the table in which each survivor's row has become its golden record."""
        survivors = np.arange(len(clusters))
        changed: dict[str, dict[int, str | None]] = {name: {} for name in self._records.table.columns}
        for ranked in self.ranked(clusters, _shared_rows(clusters, id_ranks), incumbents):
            survivors[[each.row for each in ranked]] = ranked[0].row
            for column, cell in self.changes(ranked).items():
                changed[column][ranked[0].row] = cell
        return survivors, pl.DataFrame(
            [_with_cells(each, changed[each.name]) for each in self._records.table]
        )

    def ranked(self, clusters: Ints, rows: Ints, incumbents: Ints | None = None) -> Iterator[list[Contender]]:
        """Each cluster's records, the survivor first. `rows` are in the order of their clusters and ids."""
        some = self._records[pl.Series(rows)]
        contenders = map(
            self._survivors.contender, rows.tolist(), some.keys["source"], records_of(some.table)
        )
        for _, members in groupby(contenders, lambda each: clusters[each.row]):
            yield self._survivors.ranked(list(members), incumbents)

    def changes(self, ranked: list[Contender]) -> Changes:
        survivor, changes = ranked[0], Changes()
        for group in dict.fromkeys(group for each in ranked for group in each.cells):
            rules = [
                (column, rule)
                for column, rule in self._rules.items()
                if column != EVERY_OTHER and any(each.meanings[column].group == group for each in ranked)
            ]
            if group.kind == "several" and not rules:
                changes |= self._several(group).gathered(ranked)
            elif (donor := self._donor(group, ranked, rules)) is not survivor:
                for column in _columns_of(group, survivor):
                    changes.setdefault(column, None)
                changes |= _given_cells(group, donor, survivor)
        # Another source may use a heading of the survivor's keys or flags for something else.
        return {
            column: cell
            for column, cell in changes.items()
            if survivor.meanings[column].group.kind not in ("key", "flag")
        }

    def _donor(self, group: Group, ranked: list[Contender], rules: list[tuple[str, KeepRule]]) -> Contender:
        """The record that gives all the group's columns."""
        donors = [each for each in ranked if group in each.cells]
        if not (donors := [each for each in donors if group not in each.noted]):
            return ranked[0]
        if rules or self._default.kind != "survivor":
            for column, rule in reversed(rules or [("", self._default)]):  # so that the first rule decides
                donors = self._by_rule(rule, donors, [_text(each.cells[group], column) for each in donors])
            return donors[0]
        donor = donors[0]
        for other in donors[1:] if group.kind in ("name", "address") else ():
            if len(other.facts.get(group, ())) > len(donor.facts.get(group, ())) and self._completes(
                other, donor, group
            ):
                donor = other
        return donor

    def _by_rule(self, rule: KeepRule, donors: list[Contender], texts: list[str]) -> list[Contender]:
        """A blank never wins. Flagging a record changes its date, so those in use come before the latest."""
        votes = Counter(texts)

        def rank(donor: Contender, text: str) -> tuple[int, ...]:
            if rule.column:
                return donor.standing, self._places[rule][donor.row]
            if rule.kind == "survivor":
                return ()
            return -len(text) * (rule.kind == "longest"), -votes[text]

        pairs = sorted(zip(donors, texts, strict=True), key=lambda pair: (not pair[1], rank(*pair)))
        return [donor for donor, _ in pairs]

    def _completes(self, other: Contender, donor: Contender, group: Group) -> bool:
        """Whether it has the same name or address, with more parts or with an initial spelt out."""
        ours, theirs = self._cleaned(donor, group), self._cleaned(other, group)
        if theirs and ours.items() <= theirs.items():
            return True
        short, long = _field_words(donor, group), _field_words(other, group)
        return (
            group.kind == "name"
            and len(short) == len(long)
            and all(word in (full, full[0]) for word, full in zip(short, long, strict=True))
        )

    def _cleaned(self, contender: Contender, group: Group) -> dict[str, str]:
        cleaning = self._rulebook.cleaning
        return cleaning.named(
            cleaning.record(contender.record, contender.mapping.fields(contender.cells[group]))[0]
        )


def _shared_rows(clusters: Ints, id_ranks: Ints) -> Ints:
    rows = np.flatnonzero(np.bincount(clusters)[clusters] > 1)
    return rows[np.lexsort((id_ranks[rows], clusters[rows]))]


def _columns_of(group: Group, contender: Contender) -> Sequence[str]:
    return [column for column in contender.record if contender.meanings[column].group == group]


def _given_cells(group: Group, donor: Contender, survivor: Contender) -> Record:
    """Another source's name or address goes under the survivor's own headings, as far as it has some."""
    cells = {column: donor.record[column] for column in _columns_of(group, donor)}
    if donor.source == survivor.source or group.kind not in ("name", "address"):
        return cells
    headings = survivor.mapping.columns or survivor.record
    own = [name for name, each in survivor.meanings.items() if name in headings and each.group == group]
    feeds, present = survivor.mapping.feeds(tuple(own)), survivor.mapping.fields(survivor.record)
    moved, whole_names = Record(), name_fields(survivor.mapping, WHOLE)
    for field, value in donor.mapping.fields(cells).items():
        theirs = [column for column in cells if donor.meanings[column].field == field]
        fitting = [feed for feed in feeds if feed.field == field]
        if field in whole_names:  # one system calls a company's name what another calls any name
            fitting += [feed for feed in feeds if feed.field in whole_names and feed.field in present]
        ours = next((feed.columns for feed in fitting if not feed.adds), ())
        if ours and SEVERAL not in value and set(own).isdisjoint(theirs):
            cells = {column: cell for column, cell in cells.items() if column not in theirs}
            kept = {column: survivor.record[column] for column in ours if column in survivor.record}
            moved |= kept if present.get(field) == value else {ours[0]: value}
    return cells | moved


def _field_words(contender: Contender, group: Group) -> list[str]:
    cells = contender.cells[group].items()
    return words(" ".join(cell for column, cell in cells if contender.meanings[column].field))


def _text(cells: Record, column: str) -> str:
    """Of one column or, without one, of all."""
    return cells.get(column, "").strip() if column else " ".join(map(str.strip, cells.values()))


def _with_cells(column: pl.Series, cells: Mapping[int, str | None]) -> pl.Series:
    rows = sorted(cells)
    return (
        column.clone().scatter(rows, pl.Series([cells[row] for row in rows], dtype=pl.String))
        if rows
        else column
    )
