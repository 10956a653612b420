"""The labels file: a steward's decisions that two records are the same partner, or different ones."""

import polars as pl

from matcher_server.model.errors import InputError
from matcher_server.rules.mapping import column_key
from matcher_server.tables import TableLike, as_table, find_column

_SAME = ["same", "yes", "y", "true", "1", "match", "ja"]
_DIFFERENT = ["different", "no", "n", "false", "0", "distinct", "nein"]
SIDES = ("left", "right")


def read_labels(labels: TableLike) -> pl.DataFrame:
    """The decided pairs: `left_tenant`, `left_id`, `right_tenant`, `right_id` and `same`.

    A row with a blank label is skipped, so a review file can be handed back half done.
    """
    table = as_table(labels)
    present = {column_key(name): name for name in table.columns}

    def text(name: str) -> pl.Series:
        return table[find_column(table.columns, name)].str.strip_chars().fill_null("")

    columns = {}
    for side in SIDES:
        tenant = present.get(f"{side}tenant") or present.get("tenant")
        columns[f"{side}_tenant"] = text(tenant) if tenant else pl.repeat("", table.height, eager=True)
        columns[f"{side}_id"] = text(f"{side}_id")
    label = text("label").str.to_lowercase()
    if (strange := ~label.is_in(["", "skip", *_SAME, *_DIFFERENT])).any():
        row = strange.arg_true()[0]
        raise InputError(
            f'labels, data row {row + 1}: the label {label[row]!r} is neither "same" nor "different"'
        )
    return pl.DataFrame(columns).with_columns(same=label.is_in(_SAME)).filter(label.is_in(_SAME + _DIFFERENT))


def locate(labels: pl.DataFrame, left_keys: pl.DataFrame, right_keys: pl.DataFrame) -> pl.DataFrame:
    """The labels whose records are there, as `left`, `right` (the keys' `row`) and `same`."""
    found = labels
    for side, keys in zip(SIDES, (left_keys, right_keys), strict=True):
        rows = keys.select(pl.col("tenant", "id").name.prefix(f"{side}_"), pl.col("row").alias(side))
        found = found.join(rows, on=[f"{side}_tenant", f"{side}_id"], maintain_order="left")
    if labels.height and not found.height:
        first = labels.row(0, named=True)
        raise InputError(
            f"no labelled pair is among the records, such as {first['left_id']!r} and {first['right_id']!r}"
        )
    return found.filter(pl.col("left") != pl.col("right"))
