"""From records as given to cleaned values, one record at a time or a table at once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np
import polars as pl

from matcher_server.columns.mapping import Mapping
from matcher_server.model.errors import ExitError
from matcher_server.model.records import Entry, Fields, Record
from matcher_server.plugins.hooks import Cleaner
from matcher_server.plugins.manager import Plugins
from matcher_server.rules.models import Settings
from matcher_server.runtime.arrays import Column, Flags
from matcher_server.runtime.bulk import LARGE, in_threads, on_all_cores
from matcher_server.values.word_lists import WordLists

_BLOCK = 4000  # values; few enough that cleaners which parse a value alike find it in their cache


class Recipe(NamedTuple):
    """One way to a field's value. Of a field's recipes, the first that gives something counts."""

    position: int
    source: str
    cleaner: Cleaner


@dataclass(frozen=True, slots=True)
class CleanTable:
    columns: list[Column]
    """In the order of the rules' fields."""
    searchable: Flags

    def __len__(self) -> int:
        return len(self.searchable)


class Cleaning:
    def __init__(self, settings: Settings, mapping: Mapping, plugins: Plugins, lists: WordLists) -> None:
        self.names = list(settings.fields)
        self.positions = {name: position for position, name in enumerate(self.names)}
        self._mapping = mapping
        self._exits = plugins.before_window_key_generation
        self._only_built_ins = plugins.only_built_ins
        self._placeholders = lists["placeholders"].verbatim
        self._recipes: list[Recipe] = []
        for position, (name, field) in enumerate(settings.fields.items()):
            sources = [(name, field.cleaner), *((other.field, other.cleaner) for other in field.otherwise)]
            self._recipes += [
                Recipe(position, source, plugins.cleaners[cleaner]) for source, cleaner in sources
            ]

    def record(self, record: Record, fields: Fields) -> tuple[list[str], bool]:
        """The cleaned values of a record whose columns are mapped, and whether it belongs in the index."""
        given = {name: text for name, text in fields.items() if text.lower() not in self._placeholders}
        values = [""] * len(self.names)
        for position, source, cleaner in self._recipes:
            if source in given and not values[position]:
                values[position] = cleaner(given[source])
        if not self._exits:
            return values, True
        entry = self._run_exits(dict(record), self.named(values))
        return self.listed(entry.values), bool(entry.searchable)

    def table(self, table: pl.DataFrame) -> CleanTable:
        """`record` for every row, calling each cleaner once per distinct value."""
        cleaned = self._run_recipes(table)
        columns = [Column.blank(table.height)] * len(self.names)
        for recipe in filter(cleaned.__contains__, self._recipes):
            columns[recipe.position] = columns[recipe.position].otherwise(cleaned[recipe])
        if self._exits:
            return self._run_exits_on_rows(table, columns)
        return CleanTable(columns, np.ones(table.height, bool))

    def named(self, values: Sequence[str]) -> Fields:
        return dict(compress(zip(self.names, values), values))  # noqa: B905

    def listed(self, fields: Fields) -> list[str]:
        """The reverse of `named`, for values that an exit may have changed."""
        return [" ".join(fields.get(name, "").split()) for name in self.names]

    def are_values(self, fields: object) -> bool:
        return (
            isinstance(fields, dict)
            and self.positions.keys() >= fields.keys()
            and all(isinstance(value, str) for value in fields.values())
        )

    def _run_recipes(self, table: pl.DataFrame) -> dict[Recipe, Column]:
        names = [name for name in self.names if self._mapping.has_column(table.columns, name)]
        given = list(
            in_threads(lambda name: _to_clean(self._mapping.table_fields(table, [name]).to_series()), names)
        )
        codes = {name: column.codes for name, column in zip(names, given, strict=True)}
        texts = self._clean_values({name: column.values for name, column in zip(names, given, strict=True)})
        del given  # the values as typed make room for the cleaned ones

        def column(recipe: Recipe) -> tuple[Recipe, Column]:
            results = Column.of(texts.pop(recipe))
            return recipe, Column(results.values, results.codes.take(codes[recipe.source]))

        return dict(in_threads(column, list(texts)))

    def _clean_values(self, values: dict[str, list[str]]) -> dict[Recipe, pl.Series]:
        """Each recipe's result for each value of its source."""
        recipes = {name: [recipe for recipe in self._recipes if recipe.source == name] for name in values}

        def clean(block: tuple[str, int]) -> list[list[str]]:
            name, start = block
            texts = values[name][start : start + _BLOCK]
            texts = ["" if text.lower() in self._placeholders else text for text in texts]
            return [[text and cleaner(text) for text in texts] for _, _, cleaner in recipes[name]]

        blocks = [(name, start) for name, texts in values.items() for start in range(0, len(texts), _BLOCK)]
        may_fork = self._only_built_ins and len(blocks) * _BLOCK > 2 * LARGE
        parts: dict[Recipe, list[pl.Series]] = defaultdict(list)
        for (name, _), results in zip(blocks, on_all_cores(clean, blocks, may_fork), strict=True):
            for recipe, texts in zip(recipes[name], results, strict=True):
                parts[recipe].append(pl.Series(values=texts, dtype=pl.String))
        return {recipe: pl.concat(series, rechunk=True) for recipe, series in parts.items()}

    def _run_exits(self, record: Record, values: Fields) -> Entry:
        entry = Entry(record, values.copy())
        for exit in self._exits:
            exit.change(lambda: entry.values == values or self.are_values(entry.values), entry=entry)
        return entry

    def _run_exits_on_rows(self, table: pl.DataFrame, columns: list[Column]) -> CleanTable:
        texts = {at: column.texts() for at, column in enumerate(columns) if not column.is_blank}
        names = [self.names[at] for at in texts]
        rows = zip(*texts.values(), strict=True) if texts else repeat((), table.height)
        changed: dict[int, list[str]] = {}
        searchable = bytearray()
        for row, (record, cells) in enumerate(zip(records_of(table), rows, strict=True)):
            values = dict(compress(zip(names, cells), cells))  # noqa: B905
            try:
                entry = self._run_exits(record, values)
            except ExitError as error:
                name = self._mapping.fields(record).get("id", f"in data row {row + 1}")
                raise ExitError(f"record {name}: {error}") from error
            searchable.append(bool(entry.searchable))
            for at, value in enumerate(self.listed(entry.values) if entry.values != values else ()):
                if value != values.get(self.names[at], ""):
                    if at not in changed:
                        changed[at] = columns[at].texts()
                    changed[at][row] = value
        columns = [Column.of(changed[at]) if at in changed else column for at, column in enumerate(columns)]
        return CleanTable(columns, np.array(searchable, bool))


def _to_clean(texts: pl.Series) -> Column:
    """Where hardly any value repeats, as with phones, finding repeats costs more than cleaning them."""
    some = texts.head(LARGE // 2).drop_nulls()
    if len(texts) < LARGE or some.n_unique() < 0.97 * len(some):
        return Column.of(texts)
    filled = texts.is_not_null().to_numpy()
    return Column(["", *texts.drop_nulls().to_list()], np.cumsum(filled, dtype=np.int32) * filled)


def records_of(table: pl.DataFrame) -> Iterator[Record]:
    columns = table.columns
    for cells in table.iter_rows():
        yield {column: value for column, value in zip(columns, cells) if value is not None}  # noqa: B905
