"""Turns verdicts on members back into the user's rows, ids and tables."""

from hashlib import blake2b

import numpy as np
import polars as pl

from matcher_server.batch.inputs import BatchInput, has_sources
from matcher_server.batch.labels import SIDES
from matcher_server.batch.review import pattern_labels, reviewed_values
from matcher_server.model.records import NO_SOURCE
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.runtime.arrays import Ints
from matcher_server.scoring.batch_scorer import Verdicts
from matcher_server.scoring.pattern_masks import NO_PATTERN
from matcher_server.tables import free_name
from matcher_server.windows.pairs import unpack

DECIDED = NO_PATTERN - 1
"""In place of a pattern's number: a steward's label decided."""
ALIKE = NO_PATTERN - 2
"""In place of a pattern's number: the likeness of the names decided."""
ALIKE_AT = 0.5
"""Such a verdict passes from here up, whatever margin the rules' own weights need."""
_VERDICTS = pl.Schema({"left": pl.Int64, "right": pl.Int64, "probability": pl.Float64, "pattern": pl.Int16})


def verdict_rows(
    judged: Verdicts | None = None, left: Ints | None = None, right: Ints | None = None
) -> pl.DataFrame:
    """Verdicts as a table, on these rows; an empty table without them."""
    if judged is None:
        return pl.DataFrame(schema=_VERDICTS)
    return pl.DataFrame(
        [left, right, judged.probability, judged.pattern], _VERDICTS.names(), orient="col"
    ).cast(_VERDICTS)


def row_names(batch_input: BatchInput) -> pl.Series:
    """What a cluster is called if this row comes first in it: its id, or else a digest of its values."""
    keys = batch_input.keys
    if batch_input.layout.has_ids:
        return cluster_names(keys["tenant"], batch_input.ids())
    return numbered_copies(names_by_values(batch_input.table))


def numbered_copies(names: pl.Series) -> pl.Series:
    copy = pl.int_range(1, pl.len() + 1).over("name")
    numbered = pl.when(copy > 1).then(pl.format("{}-{}", "name", copy)).otherwise("name")
    return names.to_frame("name").select(numbered).to_series()


def cluster_names(tenants: pl.Series, ids: pl.Series) -> pl.Series:
    return tenants + ":" + ids if (tenants != "").any() else ids


def names_by_values(table: pl.DataFrame) -> pl.Series:
    texts = table.select(pl.concat_str(pl.all().fill_null(""), separator="\x1f").cast(pl.Binary)).to_series()
    return pl.Series(
        ["c" + blake2b(text, digest_size=8).hexdigest() for text in texts.to_list()], dtype=pl.String
    )


def ranks(names: pl.Series) -> Ints:
    """Each name's place in their order. Ties break by it, so that no result follows the order of the rows."""
    places = np.empty(len(names), np.int64)
    places[names.arg_sort().to_numpy()] = np.arange(len(names))
    return places


def id_ranks(names: pl.Series, name_ranks: Ints) -> Ints:
    """Numbers that sort as `ranks` do, but 999 before 1000: a new record's higher id renames no cluster."""
    lengths = names.str.len_chars()
    if lengths.min() == lengths.max():
        return name_ranks
    order: Ints = lengths.to_numpy().astype(np.int64) << 32 | name_ranks
    return order


def leading_rows(clusters: Ints, order: Ints) -> Ints:
    """For each row, the one of its cluster that comes first in this order of `id_ranks`."""
    lowest = np.full(len(clusters), np.iinfo(np.int64).max)
    np.minimum.at(lowest, clusters, order)
    firsts = np.flatnonzero(order == lowest[clusters])
    leader_of = np.empty(len(clusters), np.int64)
    leader_of[clusters[firsts]] = firsts
    return leader_of[clusters]


def first_rows(rows: Ints, groups: Ints, count: int, name_ranks: Ints) -> Ints:
    """For each of `count` groups, its row of the lowest rank."""
    lowest = np.full(count, np.iinfo(np.int64).max)
    np.minimum.at(lowest, groups, name_ranks[rows] << 32 | rows)
    return unpack(lowest)[1]


def pattern_ids(rulebook: Rulebook, numbers: pl.Series) -> pl.Series:
    """Null where the weights decided."""
    ids = {at: pattern.id for at, pattern in enumerate(rulebook.rules.patterns["duplicate"].pattern)}
    return numbers.replace_strict(
        ids | {DECIDED: "label", ALIKE: "likeness"}, default=None, return_dtype=pl.String
    )


def pair_table(
    batch_input: BatchInput,
    rulebook: Rulebook,
    verdicts: pl.DataFrame,
    name_ranks: Ints,
    for_review: bool,
) -> pl.DataFrame:
    """Pairs of rows side by side. For review, the likeliest come first, and each has a blank label."""
    if for_review:
        places = [pl.Series(side + "_rank", name_ranks[verdicts[side].to_numpy()]) for side in SIDES]
        verdicts = verdicts.hstack(places).sort(
            "probability", "left_rank", "right_rank", descending=[True, False, False]
        )
    columns = [batch_input.keys["id"].gather(verdicts[side]).alias(f"{side}_id") for side in SIDES]
    if batch_input.has_tenants:
        columns += [
            batch_input.keys["tenant"].gather(verdicts[side]).alias(f"{side}_tenant") for side in SIDES
        ]
    # The review of one file's vendors may be brought into a store that has customers with their numbers.
    is_one_table = for_review and len(batch_input.layout.columns) == 1
    if has_sources(batch_input.keys) or (is_one_table and (batch_input.keys["source"] != "").any()):
        sources = batch_input.keys["source"].replace("", NO_SOURCE)
        columns += [sources.gather(verdicts[side]).alias(f"{side}_source") for side in SIDES]
    columns += [verdicts["probability"], patterns := pattern_ids(rulebook, verdicts["pattern"])]
    rows = pl.concat([verdicts[side] for side in SIDES])
    if for_review:
        columns += [pattern_labels(rulebook, patterns), patterns.clear(verdicts.height).alias("label")]
        values = reviewed_values(batch_input, rulebook, rows)
    else:
        values = {name: batch_input.table[name].gather(rows) for name in batch_input.layout.matched_columns()}
    headings = batch_input.layout.columns
    for name, cells in values.items():
        for place, side in enumerate(SIDES):
            if len(headings) == 1 or name in headings[place]:
                heading = free_name(f"{side}_{name}", [column.name for column in columns])
                columns.append(cells.slice(place * verdicts.height, verdicts.height).alias(heading))
    return pl.DataFrame(columns)
