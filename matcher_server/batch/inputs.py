"""The records of a batch run, from one table or two, with the rules that fit their columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import polars as pl

from matcher_server.batch.labels import locate, read_labels
from matcher_server.columns.counterparts import read_tables
from matcher_server.columns.guessing import IGNORE
from matcher_server.columns.reading import Reading
from matcher_server.columns.sampling import sample_rows
from matcher_server.model.errors import InputError
from matcher_server.pipeline.rulebook import Rulebook, load_rulebook
from matcher_server.rules.models import RECORD_FIELDS
from matcher_server.tables import TableLike, as_table
from matcher_server.tuning.draft import draft_rules

EVIDENCE = ("cluster", "cluster_size", "probability", "pattern", "matched_id")
"""The columns that `dedupe` adds."""
_SAMPLE = 3000


@dataclass(frozen=True, slots=True)
class BatchInput:
    table: pl.DataFrame
    """The tables' rows, one table after the other."""
    keys: pl.DataFrame
    """Each row's `tenant`, `id`, `side` (its table's number) and `row`."""
    columns: list[list[str]]
    """Each table's own."""
    has_ids: bool
    rulebook: Rulebook
    readings: list[Reading]
    labels: pl.DataFrame | None
    """The rows `left` and `right`, and whether they are the `same`."""
    labels_given: int = 0
    """With those whose records are not there."""

    @property
    def has_tenants(self) -> bool:
        return bool((self.keys["tenant"] != "").any())

    def matched_columns(self) -> list[str]:
        return list(
            dict.fromkeys(each.column for each in self.readings if each.field not in ("", *RECORD_FIELDS))
        )


def open_input(
    data: Sequence[TableLike],
    config: Path | str | None,
    tuning: bool,
    columns: Mapping[str, str] | None = None,
    labels: TableLike | None = None,
) -> BatchInput:
    tables = [as_table(each) for each in data]
    rulebook, readings = rules_for(tables, config, tuning, columns)
    table = pl.concat(tables, how="diagonal")
    sides = [
        rulebook.mapping.keys(each).with_columns(side=pl.lit(side, pl.UInt8))
        for side, each in enumerate(tables)
    ]
    keys = pl.concat(sides).with_row_index("row")
    given = None if labels is None else read_labels(labels)
    located = None if given is None else locate(given, keys.filter(side=0), keys.filter(side=len(tables) - 1))
    has_ids = all(rulebook.mapping.has_column(each.columns, "id") for each in tables)
    batch_input = BatchInput(
        table,
        keys,
        [each.columns for each in tables],
        has_ids,
        rulebook,
        readings,
        located,
        0 if given is None else given.height,
    )
    for each in tables:
        check_something_to_match(each, batch_input)
        check_lengths(each, batch_input)
    return batch_input


def rules_for(
    tables: Sequence[pl.DataFrame], config: Path | str | None, tuning: bool, columns: Mapping[str, str] | None
) -> tuple[Rulebook, list[Reading]]:
    """When `tuning`, the columns are recognised; otherwise the rules' own mapping reads them."""
    rulebook = load_rulebook(config)
    if tuning:
        ignored = dict.fromkeys(EVIDENCE, IGNORE) if set(EVIDENCE) <= set(tables[0].columns) else {}
        readings = read_tables(tables, rulebook.vocabulary, {**ignored, **(columns or {})})
        sample = pl.concat([sample_rows(table, _SAMPLE) for table in tables], how="diagonal")
        rulebook = Rulebook(draft_rules(rulebook, readings, sample))
    elif columns:
        raise InputError("column kinds are for tuning; with a config, list the columns in its matcher.toml")
    else:
        readings = [reading for table in tables for reading in _mapped(table, rulebook)]
    if len(tables) > 1 and all(table.height for table in tables):
        _check_common_field(tables, rulebook)
    return rulebook, list(dict.fromkeys(readings))


def _check_common_field(tables: Sequence[pl.DataFrame], rulebook: Rulebook) -> None:
    """Or a link would look as if it had found no match."""
    lefts, rights = (_comparable_fields(table, rulebook) for table in tables)
    if lefts and rights and lefts.isdisjoint(rights):
        raise InputError(
            f"the tables have no field in common: one has {', '.join(sorted(lefts))}, and the other "
            f"{', '.join(sorted(rights))}; say what the columns hold (--column NAME=KIND, or matcher.toml)"
        )


def _comparable_fields(table: pl.DataFrame, rulebook: Rulebook) -> set[str]:
    """Those of its columns, and the fields that can stand in for them."""
    given = {source.field for source in rulebook.mapping.sources(tuple(table.columns))}
    rules = rulebook.rules.fields["duplicate"].fields
    return {name for name, rule in rules.items() if not given.isdisjoint(chain([name], *rule.stands_in_for))}


def _mapped(table: pl.DataFrame, rulebook: Rulebook) -> list[Reading]:
    sources = reversed(rulebook.mapping.sources(tuple(table.columns)))
    fields = {column: source.field for source in sources for column in source.columns}
    return [
        Reading(name, fields[name], fields[name], "by the rules")
        if name in fields
        else Reading(name, "", IGNORE, "not in the rules")
        for name in table.columns
    ]


def check_something_to_match(table: pl.DataFrame, batch_input: BatchInput) -> None:
    """Or the run would look as if it had found no duplicates."""
    used = [name for name in batch_input.matched_columns() if name in table.columns]
    if table.height and not any(table[name].str.len_bytes().max() for name in used):
        reasons = "; ".join(
            f"{each.column}: {each.reason}"
            for each in batch_input.readings
            if each.column in table.columns and each.field != "id"
        )
        raise InputError(f"no column has anything to match ({reasons or 'there is only an id'})")


def check_lengths(table: pl.DataFrame, batch_input: BatchInput) -> None:
    most = batch_input.rulebook.settings.max_field_length
    for name in (name for name in batch_input.matched_columns() if name in table.columns):
        if (too_long := table[name].str.len_bytes() > most).any() and (
            too_long := table[name].str.len_chars() > most
        ).any():
            raise InputError(
                f"column {name!r}, data row {too_long.arg_true()[0] + 1}: longer than {most} characters; "
                f"raise max_field_length in matcher.toml, or leave the column out"
            )
