"""Gives each row the values of the lookup row whose range holds its search value."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from matcher_server.jobs.inputs import listed, source
from matcher_server.jobs.interval_types import Cells, ordered
from matcher_server.jobs.ranges import Ranges
from matcher_server.jobs.results import JobResult, beside, with_unmatched
from matcher_server.tables import TableLike


def interval(
    main: TableLike,
    lookup: TableLike,
    *,
    search: str,
    minimum: str,
    maximum: str,
    values: str | Sequence[str] = (),
    value_type: str | None = None,
    exclude_min: bool = False,
    exclude_max: bool = False,
    all_matches: bool = False,
    reject_unreadable: bool = False,
) -> JobResult:
    """Each main row with the `values` (by default all other columns) of the range that holds its `search`.

    Of several ranges the one that starts last is taken, then the narrowest. An empty bound is open.
    The bounds decide how values compare, unless `value_type` says. A search value that cannot be read
    is an error, or with `reject_unreadable` moves its row to `rejects`.
    """
    left, right = source(main, "main"), source(lookup, "lookup")
    bound_cells = Cells(right, [minimum, maximum])
    bound_names = [column.name for column in bound_cells.columns]
    names = listed(values) or [name for name in right.table.columns if name not in bound_names]
    wanted = [right.column(name) for name in names]

    bounds, sought = ordered(bound_cells, Cells(left, [search]), value_type)
    bounds.check("correct it, leave it empty for an open bound, or say --type text")
    if not reject_unreadable:
        sought.check("correct it, or set such rows aside with --rejects FILE")
    limits, points = _on_one_scale(bounds.values, sought.values)
    lows, highs = limits[: right.table.height], limits[right.table.height :]
    if (backwards := lows > highs).any():
        row = backwards.arg_true()[0]
        raise bound_cells.error(row, f"is above its maximum, {bound_cells.columns[1][row]!r}")

    ranges = Ranges(points, lows, highs, exclude_min=exclude_min, exclude_max=exclude_max)
    matches = _all_matches(ranges, points.len()) if all_matches else _preferred(ranges, points.len())
    table = left.table[matches["row"]] if all_matches else left.table
    table = beside(table, (column.gather(matches["lookup_row"]) for column in wanted))
    if sought.unreadable.len():
        table = table.filter(~matches["row"].is_in(sought.unreadable.implode()))
    without_range = matches["lookup_row"].null_count()
    counts = {
        "rows": points.len(),
        "matched": points.len() - without_range,
        "unmatched": without_range - sought.unreadable.len(),
        "unreadable": sought.unreadable.len(),
        "written": table.height,
    }
    return JobResult(table, left.table[sought.unreadable], counts)


def _on_one_scale(bounds: pl.Series, points: pl.Series) -> tuple[pl.Series, pl.Series]:
    # A range of whole days holds all of its last day, not just its midnight.
    if bounds.dtype == pl.Datetime and bounds.equals(bounds.dt.truncate("1d")):
        return bounds, points.dt.truncate("1d")
    # Whole numbers and IPv4 are read into the narrower type, which is quicker.
    wider = points.dtype if bounds.dtype == pl.Int64 else bounds.dtype
    return bounds.cast(wider), points.cast(wider)


def _preferred(ranges: Ranges, rows: int) -> pl.DataFrame:
    value_rows, range_rows = ranges.preferred()
    chosen = np.full(rows, -1)
    chosen[value_rows] = range_rows
    return pl.DataFrame({"lookup_row": pl.Series(chosen).cast(pl.UInt32, strict=False)}).with_row_index("row")


def _all_matches(ranges: Ranges, rows: int) -> pl.DataFrame:
    value_rows, range_rows = ranges.every()
    return with_unmatched(pl.DataFrame({"row": value_rows, "lookup_row": range_rows}), rows)
