"""Holds a review file's labels to the values beside them, since its ids may now name other rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from matcher_server.batch.labels import SIDES, locate, read_entries, standing
from matcher_server.model.errors import InputError
from matcher_server.values.folding import words
from matcher_server.values.spelling import spelling

_ALIKE = 70  # a value may have been corrected since it was reviewed


def check_label_values(
    labels: pl.DataFrame, table: pl.DataFrame, keys: pl.DataFrame, columns: Sequence[str]
) -> None:
    """`table` and `keys` have the records of all sides, and `columns` are the matched ones."""
    shown = {side: [name for name in columns if f"{side}_{name}" in labels.columns] for side in SIDES}
    if not any(shown.values()):
        return
    sides = keys.filter(side=0), keys.filter(side=keys["side"].max() or 0)
    found = locate(standing(read_entries(labels)), *sides)
    for side, own in zip(SIDES, sides, strict=True):
        if not (names := shown[side]):
            continue
        reviewed = pl.DataFrame([labels[f"{side}_{name}"].alias(name) for name in names])[found["place"]]
        present = pl.DataFrame([table[name] for name in names])
        rows = zip(
            found.iter_rows(named=True), reviewed.iter_rows(), present[found[side]].iter_rows(), strict=True
        )
        doubted = {}
        for at, (label, then, now) in enumerate(rows):
            fits = [_fits(*cells) for cells in zip(then, now, strict=True) if all(cells)]
            if fits and not fits[0] and 2 * sum(fits) <= len(fits):
                raise _misfit(label, side)
            if not all(fits):
                doubted[at] = label
        if doubted:
            holders = _holders(reviewed[list(doubted)], present, own["row"])
            for label, others in zip(doubted.values(), holders, strict=True):
                if others - {label["left"], label["right"]}:
                    raise _misfit(label, side)


def _fits(then: str, now: str) -> bool:
    """A spreadsheet may have dropped leading zeros."""
    if then == now:
        return True
    one, other = ([word.lstrip("0") for word in words(text)] for text in (then, now))
    is_part = set(one) <= set(other) or set(other) <= set(one)
    return is_part or spelling(" ".join(one), " ".join(other)) >= _ALIKE


def _holders(wanted: pl.DataFrame, table: pl.DataFrame, rows: pl.Series) -> list[set[int]]:
    """For each wanted row, those of the table's `rows` that have exactly its values."""
    text = pl.concat_str(pl.all().fill_null(""), separator="\x1f").alias("text")
    texts = wanted.select(text).to_series()
    found = table[rows].select(text).with_columns(row=rows).filter(pl.col("text").is_in(texts.implode()))
    holders = dict(found.group_by("text").agg("row").iter_rows())
    return [set(holders.get(each, ())) for each in texts]


def _misfit(label: Mapping[str, Any], side: str) -> InputError:
    return InputError(
        f"labels, data row {label['place'] + 1}: the {side}_ values are not those of the record "
        f"{label[f'{side}_id']!r}, so the ids may come from another column or from row numbers; say so "
        "with --column NAME=id or NAME=ignore, or clear those values if the record has changed since"
    )
