"""From any table of decisions to the records that it means, for a batch run or for a store."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from matcher_server.batch.earlier_results import is_mapping, is_result, mapped_keys, read_result
from matcher_server.batch.label_values import check_label_values
from matcher_server.batch.labels import SIDES, either_way, find_rows, read_entries, spelt_end
from matcher_server.clustering.linkage import join
from matcher_server.clustering.partners import Partners
from matcher_server.columns.mapped_table import KEY, MappedTable, distinct_values
from matcher_server.columns.vocabulary import Vocabulary
from matcher_server.model.column_names import column_key
from matcher_server.model.decisions import Decision
from matcher_server.model.errors import InputError
from matcher_server.model.records import RecordKey
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.tables import TableLike, as_table

_MOMENT = r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$"


def read_decisions(data: TableLike, records: MappedTable, rulebook: Rulebook) -> list[Decision]:
    """The decisions in a labels file, a review file, an exported history, a result or a mapping file.

    `records` are the store's, as `read_data` gives them. Each pair comes once, with its last decision, and
    those that are taken back come first. A row that names no record is an error.
    """
    labels = as_labels(data, rulebook.vocabulary)
    entries, keys = read_entries(labels), records.keys.with_row_index("row").with_columns(side=0)
    for side in SIDES:
        rows = find_rows(entries.select(tenant=f"{side}_tenant", id=f"{side}_id"), keys)
        entries = entries.with_columns(rows.alias(side))
    # An exported history also tells of records that are gone. Those go by their spelling.
    ends = (pl.coalesce(pl.col(side).cast(pl.String), spelt_end(side)) for side in SIDES)
    entries = entries.filter(either_way(ends).is_last_distinct()).filter(
        (pl.col("decision") != "none") | pl.all_horizontal(pl.col(SIDES).is_not_null())
    )
    for entry in entries.filter(pl.col("left").eq(pl.col("right")).fill_null(True)).iter_rows(named=True):
        raise InputError(f"data row {entry['place'] + 1}: {_fault(entry, keys)}")
    check_label_values(labels, records.table, keys, _matched_columns(records))
    entries = entries.sort(pl.col("decision") != "none", maintain_order=True)
    records_named = (
        [RecordKey(*key) for key in keys.select("tenant", "id", "source")[entries[side]].rows()]
        for side in SIDES
    )
    at = entries.select(pl.when(pl.col("at").str.contains(_MOMENT)).then("at")).to_series()
    return list(map(Decision, *records_named, entries["decision"], entries["by"], entries["reason"], at))


def as_labels(data: TableLike, vocabulary: Vocabulary) -> pl.DataFrame:
    """Labels stay as they are. A result or a mapping says `same` of each record and its cluster's head."""
    table = as_table(data)
    if "leftid" in map(column_key, table.columns):
        return table
    if is_mapping(table.columns):
        members, heads = mapped_keys(table)
    elif is_result(table.columns):
        members = read_result(table, vocabulary).keys
        heads = members.select(pl.col(KEY).first().over("cluster"))
    else:
        return table
    is_other = pl.any_horizontal(members[name] != heads[name] for name in KEY)
    sides = (
        each.select(pl.col(KEY).name.prefix(f"{side}_"))
        for side, each in zip(SIDES, (heads, members), strict=True)
    )
    return pl.concat(sides, how="horizontal").with_columns(label=pl.when(is_other).then(pl.lit("same")))


def for_whole_partners(decided: pl.DataFrame, keys: pl.DataFrame) -> pl.DataFrame:
    """The decided rows `left`, `right` and `same`, and those that follow for a partner's other addresses.

    Those are not `given`. `keys` has the `row`, `id` and `partner` of the decided rows and their partners'.
    """
    decided = _last_of_each_pair(decided.select(*SIDES, "same")).with_columns(given=True)
    _refuse_contradictions(decided, keys)
    if decided["same"].all():
        return decided
    ends = pl.concat([decided[side] for side in SIDES]).implode()
    is_decided = pl.col("row").is_in(ends)
    rows = keys.select("row", "partner").sort("row")
    rows = rows.filter(is_decided | pl.col("partner").is_in(rows.filter(is_decided)["partner"].implode()))
    addresses = rows.drop_nulls("partner").select(left="row", right=pl.col("row").first().over("partner"))
    if (addresses := addresses.filter(pl.col("left") != pl.col("right"))).is_empty():
        return decided
    bonds = pl.concat([decided.filter("same").select(SIDES), addresses], how="vertical_relaxed")
    groups = join(rows.height, *(rows["row"].search_sorted(bonds[side]).to_numpy() for side in SIDES))
    members = rows.select("row", group=groups)
    apart = decided.filter(same=False).select(pl.col(SIDES).replace_strict(members["row"], members["group"]))
    apart = apart.filter(pl.col("left") != pl.col("right")).unique(maintain_order=True)
    for side in SIDES:
        apart = apart.join(members, left_on=side, right_on="group").drop(side).rename({"row": side})
    implied = apart.select(*SIDES, same=False, given=False)
    return _last_of_each_pair(pl.concat([implied, decided], how="vertical_relaxed"))


def _last_of_each_pair(decided: pl.DataFrame) -> pl.DataFrame:
    return decided.filter(either_way(map(pl.col, SIDES)).is_last_distinct())


def _refuse_contradictions(decided: pl.DataFrame, keys: pl.DataFrame) -> None:
    rows, ends = np.unique(decided.select(SIDES).to_numpy(), return_inverse=True)
    same = decided["same"].to_numpy()
    partners = join(len(rows), *ends[same].T)[ends]
    if not len(broken := np.flatnonzero(~same & (partners[:, 0] == partners[:, 1]))):
        return
    graph = Partners[int](lambda _: {})
    for left, right in rows[ends[same & (partners[:, 0] == partners[broken[0], 0])]].tolist():
        graph.put(left, right, True)
    steps = graph.joining(*rows[ends[broken[0]]].tolist())
    ids = [repr(keys.filter(row=row)["id"][0]) for row in (steps[0][0], *(right for _, right in steps))]
    raise InputError(
        f"the labels contradict each other: {ids[0]} and {ids[-1]} are different, "
        f"but {' is the same as '.join(ids[:2])}{''.join(f', which is the same as {id}' for id in ids[2:])}"
    )


def _fault(entry: Mapping[str, Any], keys: pl.DataFrame) -> str:
    side = next((side for side in SIDES if entry[side] is None), None)
    if side is None:
        return f"{entry['left_id']!r} and {entry['right_id']!r} are one record"
    if not (tenant := entry[f"{side}_tenant"]) and len(distinct_values(keys["tenant"])) > 1:
        return "the records have several tenants, so the file needs a `tenant` column"
    return f"no record has the id {entry[f'{side}_id']!r}" + (f" in the tenant {tenant!r}" if tenant else "")


def _matched_columns(records: MappedTable) -> list[str]:
    """In the order of the rules' fields, which start with the names."""
    mappings = dict.fromkeys(map(records.mapping_of, distinct_values(records.keys["source"])))
    return list(
        dict.fromkeys(
            column
            for mapping in mappings
            for feed in mapping.feeds(tuple(records.table.columns))
            if feed.field not in mapping.key_fields
            for column in feed.columns
        )
    )
