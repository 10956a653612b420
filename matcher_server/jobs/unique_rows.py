"""Parts the first row of each key from its later ones."""

from collections.abc import Sequence

import polars as pl

from matcher_server.jobs.inputs import JobInput, listed, source
from matcher_server.jobs.results import JobResult
from matcher_server.tables import TableLike

# Zeros that end a decimal number, with the point if nothing else follows it. In `1,500` they may end a
# group of thousands instead, so three digits after a comma are left alone.
TRAILING_ZEROS = r"^([+-]?\d+)(?:[.,]0*|([.,]\d*[1-9])0+)$"
THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"


def uniq(
    data: TableLike,
    keys: str | Sequence[str] = (),
    *,
    only_once: bool = False,
    ignore_trailing_zeros: bool = False,
) -> JobResult:
    """The first row of each key in `table` and the later ones in `rejects`, unchanged and in order.

    A key is a column, or `COLUMN:case` to tell upper from lower case; with none, all columns count.
    Nothing is trimmed, and blanks equal each other. With `only_once`, `rejects` has just the second row
    of each key.
    """
    rows = source(data, "input")
    first, repeated = classify(key_values(rows, keys, ignore_trailing_zeros), only_once)
    table, duplicates = rows.table.filter(first), rows.table.filter(repeated)
    return JobResult(table, duplicates, counted(rows.table.height, table.height, duplicates.height))


def key_values(rows: JobInput, keys: str | Sequence[str], ignore_trailing_zeros: bool) -> pl.DataFrame:
    """The key columns, spelt so that rows are duplicates exactly where these are equal."""
    values = []
    for place, key in enumerate(listed(keys) or rows.table.columns):
        name = key if key in rows.table.columns else key.removesuffix(":case")
        value = pl.selectors.by_name(rows.column(name).name).fill_null("")
        if name == key:
            value = value.str.to_lowercase()
        if ignore_trailing_zeros:
            shortened = value.str.replace(TRAILING_ZEROS, "${1}${2}")
            value = pl.when(value.str.contains(THOUSANDS)).then(value).otherwise(shortened)
        values.append(value.alias(f"key {place}"))
    return rows.table.select(values)


def classify(keys: pl.DataFrame, only_once: bool) -> tuple[pl.Series, pl.Series]:
    """Which rows go to the unique output, and which to the duplicates."""
    first = _is_first(keys)
    if not only_once:
        return first, ~first
    later = (~first).arg_true()
    return first, (~first).scatter(later, _is_first(keys[later]))


def counted(rows: int, unique: int, duplicates_written: int) -> dict[str, int]:
    return {
        "rows": rows,
        "unique": unique,
        "duplicates": rows - unique,
        "duplicates_kept": duplicates_written,
    }


def _is_first(keys: pl.DataFrame) -> pl.Series:
    if keys.is_empty():
        return pl.Series(dtype=pl.Boolean)
    firsts = keys.lazy().with_row_index("row").group_by(keys.columns).agg(pl.col("row").min()).select("row")
    return pl.repeat(False, keys.height, eager=True).scatter(firsts.collect()["row"], True)
