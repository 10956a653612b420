"""The labels file: a steward's decisions that two records are the same partner, or different ones."""

import numpy as np
import polars as pl

from matcher_server.model.column_names import column_key
from matcher_server.model.errors import InputError
from matcher_server.runtime.arrays import Ints
from matcher_server.tables import TableLike, as_table, find_column
from matcher_server.windows.pairs import pack

_SAME = ["same", "yes", "y", "true", "1", "match", "ja"]
_DIFFERENT = ["different", "no", "n", "false", "0", "distinct", "nein"]
SIDES = ("left", "right")


def read_labels(labels: TableLike) -> pl.DataFrame:
    """The decided pairs: `left_tenant`, `left_id`, `right_tenant`, `right_id` and `same`.

    A row with a blank label is skipped, so a review file can be handed back half done.
    """
    table = as_table(labels)

    def text(name: str) -> pl.Series:
        try:
            return table[find_column(table.columns, name)].str.strip_chars().fill_null("")
        except InputError as error:
            raise InputError(f"labels need the columns left_id, right_id and label: {error}") from None

    columns = {}
    for side in SIDES:
        tenant = tenant_column(table.columns, side)
        columns[f"{side}_tenant"] = text(tenant) if tenant else pl.repeat("", table.height, eager=True)
        columns[f"{side}_id"] = text(f"{side}_id")
    label = text("label").str.to_lowercase()
    if (strange := ~label.is_in(["", "skip", *_SAME, *_DIFFERENT])).any():
        row = strange.arg_true()[0]
        raise InputError(
            f'labels, data row {row + 1}: the label {label[row]!r} is neither "same" nor "different"'
        )
    return pl.DataFrame(columns).with_columns(same=label.is_in(_SAME)).filter(label.is_in(_SAME + _DIFFERENT))


def tenant_column(columns: list[str], side: str) -> str | None:
    """The column of a labels file that has this side's tenant: its own, or one for both sides."""
    present = {column_key(name): name for name in columns}
    return present.get(f"{side}tenant") or present.get("tenant")


def locate(labels: pl.DataFrame, left_keys: pl.DataFrame, right_keys: pl.DataFrame) -> pl.DataFrame:
    """The labels whose records are there, as `left`, `right` (the keys' `row`) and `same`."""
    found = labels.with_columns(
        find_rows(labels.select(tenant=f"{side}_tenant", id=f"{side}_id"), keys).alias(side)
        for side, keys in zip(SIDES, (left_keys, right_keys), strict=True)
    ).drop_nulls(SIDES)
    if labels.height and not found.height:
        first = labels.row(0, named=True)
        if not first["left_tenant"] and (left_keys["tenant"] != "").any():
            raise InputError("the records have tenants, so the labels need a `tenant` column")
        raise InputError(
            f"no labelled pair is among the records, such as {first['left_id']!r} and {first['right_id']!r}"
        )
    return found.filter(pl.col("left") != pl.col("right"))


def find_rows(named: pl.DataFrame, keys: pl.DataFrame) -> pl.Series:
    """The `row` of the key that each row names, or null. A spreadsheet may have dropped leading zeros."""
    rows = named.join(keys, on=named.columns, how="left", maintain_order="left")["row"]
    if not rows.has_nulls():
        return rows
    unpadded = pl.col(named.columns).str.replace(r"^0+(\d+)$", "${1}")
    unmistakable = keys.select(unpadded, "row").unique(named.columns, keep="none")
    found = named.select(unpadded).join(unmistakable, on=named.columns, how="left", maintain_order="left")
    return rows.fill_null(found["row"])


def decided_pairs(left: Ints, right: Ints, same: pl.Series) -> tuple[Ints, Ints]:
    """The packed pairs that are the same, and those that differ. Of two labels on a pair, the later holds."""
    latest = pl.DataFrame({"pair": pack(left, right), "same": same}).unique("pair", keep="last")
    pairs, is_same = latest["pair"].to_numpy(), latest["same"].to_numpy()
    return np.sort(pairs[is_same]), np.sort(pairs[~is_same])
