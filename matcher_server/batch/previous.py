"""Carries an earlier run's cluster names and survivors over to this one, and tells what has changed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
import polars as pl

from matcher_server.batch.earlier_results import EarlierResult, read_result
from matcher_server.batch.inputs import BatchInput
from matcher_server.batch.labels import find_rows, qualified_ids, unpadded
from matcher_server.batch.results import id_ranks, names_by_values, numbered_copies, ranks
from matcher_server.batch.rule_change import joins_and_splits
from matcher_server.clustering.golden import Merging
from matcher_server.columns.mapped_table import MappedTable, distinct_values
from matcher_server.model.errors import InputError
from matcher_server.model.records import NO_SOURCE
from matcher_server.runtime.arrays import Column, Ints
from matcher_server.tables import TableLike, as_table

_NUMBER = r"^[0-9]+$"
_UNCHANGED = 0.5
"""Two sources are one under two names if more than this share of their common ids have the same values."""


@dataclass(frozen=True, slots=True)
class Previous:
    """What the earlier run said of this run's records."""

    clusters: Column
    """Blank for a new record. Its values include the names of the clusters that are gone."""
    incumbents: Ints
    """For a record that was a survivor, the size of its cluster then; else 0."""
    gone: int
    """The records that only the earlier run has."""

    def names(self, leaders: Ints, survivors: Ints, own_names: pl.Series) -> pl.Series:
        """Each record's cluster. A name follows its survivor or, if that is gone, most of its records."""
        rows = pl.DataFrame(
            {
                "old": self.clusters.codes,
                "leader": leaders,
                "name": own_names[leaders],
                "survived": self.incumbents > 0,
                "survives": (self.incumbents > 0) & (survivors == np.arange(len(leaders))),
            }
        ).filter(pl.col("old") > 0)
        old_names = pl.Series(self.clusters.values, dtype=pl.String)
        shares = rows.group_by("old", "leader").agg(
            pl.col("survived", "survives").any(), pl.first("name"), pl.len()
        )
        heirs = (
            shares.with_columns(old_name=old_names[shares["old"]])
            .sort("survives", "survived", "len", "name", "old_name", descending=[True] * 3 + [False] * 2)
            .filter(pl.col("old").is_first_distinct())
            .filter(pl.col("leader").is_first_distinct())
            .sort("leader")
        )
        # No new cluster takes an earlier name, by which other systems may know another partner.
        clashes = own_names.is_in(old_names.implode()).to_numpy() & (leaders == np.arange(len(leaders)))
        clashes[heirs["leader"]] = False
        names = own_names.clone().scatter(heirs["leader"], heirs["old_name"])
        taken = {*old_names, *own_names} if clashes.any() else set()
        free = [
            next(name for number in count(2) if (name := f"{own}-{number}") not in taken)
            for own in own_names.filter(clashes)
        ]
        return names.scatter(np.flatnonzero(clashes), pl.Series(free, dtype=pl.String))[leaders]

    def changes(self, leaders: Ints, survivors: Ints) -> tuple[list[pl.Series], dict[str, int]]:
        """Each record's earlier cluster and what happened to it, and the counts for the summary."""
        known = np.flatnonzero(self.clusters.codes)
        now, then = leaders[known], self.clusters.codes[known]
        joins, splits, _ = joins_and_splits(now, then)
        kinds = np.zeros(len(leaders), np.int8)
        kinds[known] = 1 + joins + 2 * splits
        change = pl.Series(["new", None, "joined", "split", "moved"]).gather(kinds)
        earlier = pl.Series([None, *self.clusters.values[1:]], dtype=pl.String).gather(self.clusters.codes)
        counts = {
            "new records": len(leaders) - len(known),
            "records gone": self.gone,
            "new clusters": len(np.unique(leaders)) - len(np.unique(now)),
            "joined": len(np.unique(now[joins])),
            "split": len(np.unique(then[splits])),
            "survivors replaced": int(
                np.count_nonzero((self.incumbents > 0) & (survivors != np.arange(len(leaders))))
            ),
        }
        return [earlier, change], counts


def read_previous(data: TableLike, batch_input: BatchInput, stated: Mapping[str, str] | None) -> Previous:
    table = as_table(data)
    try:
        earlier = _with_present_sources(
            read_result(table, batch_input.rulebook.vocabulary, stated), batch_input
        )
        rows = _rows_now(earlier, batch_input)
    except InputError as error:
        raise InputError(f"the previous result: {error}") from None
    clusters = Column.of(_with_zeros(earlier.keys["cluster"], batch_input.keys["id"], rows))
    sizes = clusters.counts()[clusters.codes] * _survived(earlier, clusters.codes, batch_input)
    is_there, places = rows.is_not_null().to_numpy(), rows.drop_nulls().to_numpy()
    codes, incumbents = (
        np.zeros(batch_input.keys.height, np.int32),
        np.zeros(batch_input.keys.height, np.int64),
    )
    codes[places], incumbents[places] = clusters.codes[is_there], sizes[is_there]
    return Previous(Column(clusters.values, codes), incumbents, rows.null_count())


def _with_zeros(names: pl.Series, ids: pl.Series, rows: pl.Series) -> pl.Series:
    """A spreadsheet drops the leading zeros of a cluster's name. `rows` has each name's record in `ids`.

    The record that gave the name shows how many there were. If that is gone, the width of all numbers does.
    """
    own = ids.gather(rows)
    is_cut = ((names != own) & (names == unpadded(own))).fill_null(False)
    names = names.replace(dict(zip(names.filter(is_cut), own.filter(is_cut), strict=True)))
    numbers = ids.filter(ids.str.contains(_NUMBER))
    widths = numbers.filter(numbers.str.starts_with("0")).str.len_chars().unique()
    if len(widths) != 1 or (numbers.str.len_chars() < widths[0]).any():
        return names
    return names.str.zfill(widths[0]).zip_with(names.str.contains(_NUMBER), names)


def _rows_now(earlier: EarlierResult, batch_input: BatchInput) -> pl.Series:
    """Each earlier record's row in this run, or null. Row numbers do not last, so there the values count."""
    then, now = earlier.keys, batch_input.keys
    numbered = batch_input.numbered_sources if batch_input.layout.has_ids else distinct_values(now["source"])
    for source in numbered:
        if not earlier.table.width:
            raise InputError(
                "records without ids are known by their values, which a mapping file does not have"
            )
        columns = _common_columns(earlier, batch_input, source)
        then, now = (
            _named_by_values(keys, table, source, columns)
            for keys, table in ((then, earlier.table), (now, batch_input.table))
        )
    rows = find_rows(then.select("tenant", qualified_ids(then)), now)
    if then.height and now.height and not rows.count():
        first = then.row(0, named=True)
        raise InputError(f"none of its records is here, such as {first['id']!r}, so no name could be kept")
    return rows


def _common_columns(earlier: EarlierResult, batch_input: BatchInput, source: str) -> list[str]:
    own = batch_input.records.mapping_of(source).columns or batch_input.table.columns
    return sorted(set(own) & set(earlier.table.columns))


def _named_by_values(
    keys: pl.DataFrame, table: pl.DataFrame, source: str, columns: list[str]
) -> pl.DataFrame:
    rows = (keys["source"] == source).arg_true()
    if not columns or rows.is_empty():
        return keys.with_columns(keys["id"].clone().scatter(rows, None))
    names = numbered_copies(names_by_values(pl.DataFrame([table[name] for name in columns])[rows]))
    return keys.with_columns(keys["id"].clone().scatter(rows, names))


def _with_present_sources(earlier: EarlierResult, batch_input: BatchInput) -> EarlierResult:
    """A source that is called after its file has a new name when the file has."""
    then, now = (distinct_values(keys["source"]) for keys in (earlier.keys, batch_input.keys))
    names: dict[str, str] = {}
    for old in (source for source in then if source not in now):
        new = (source for source in now if source not in then and source not in names.values())
        if found := next((each for each in new if _is_renamed(earlier, old, batch_input, each)), None):
            names[old] = found
    keys = earlier.keys.with_columns(pl.col("source").replace(names))
    return replace(earlier, keys=keys)


def _is_renamed(earlier: EarlierResult, old: str, batch_input: BatchInput, new: str) -> bool:
    then, now = earlier.keys.with_row_index("row"), batch_input.keys
    common = then.filter(source=old).join(now.filter(source=new), on="id", suffix="_now")
    if common.height and not earlier.table.width:
        raise InputError(
            f"it has the source {old or NO_SOURCE!r}, whose ids are now in {new or NO_SOURCE!r}; "
            "give the file that name, as in NAME=FILE, or pass the result and not the mapping file"
        )
    if not common.height or not (columns := _common_columns(earlier, batch_input, new)):
        return False
    before, after = (
        names_by_values(pl.DataFrame([table[name] for name in columns])[rows])
        for table, rows in ((earlier.table, common["row"]), (batch_input.table, common["row_now"]))
    )
    return before.is_in(after.implode()).sum() > _UNCHANGED * common["row"].n_unique()


def _survived(earlier: EarlierResult, clusters: Ints, batch_input: BatchInput) -> Ints:
    """A result does not name its survivors if its rows alone decided them."""
    if "survived" in earlier.keys:
        return earlier.keys["survived"].to_numpy()
    present = batch_input.records
    table = pl.DataFrame([column for column in earlier.table if column.name in present.table.columns])
    sources, fallback = set(distinct_values(present.keys["source"])), batch_input.rulebook.mapping
    records = MappedTable(
        table, earlier.keys, lambda source: present.mapping_of(source) if source in sources else fallback
    )
    names = (
        qualified_ids(earlier.keys) if batch_input.layout.has_ids else numbered_copies(names_by_values(table))
    )
    survivors = Merging(batch_input.rulebook, records).survivors(clusters, id_ranks(names, ranks(names)))
    return np.asarray(survivors == np.arange(len(survivors)))
