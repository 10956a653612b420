"""One golden record per cluster, each column's value chosen by a rule."""

from collections.abc import Callable, Mapping

import polars as pl

from matcher_server.model.errors import InputError, unknown
from matcher_server.runtime.arrays import Ints
from matcher_server.values.dates import Dates
from matcher_server.values.moments import moments_by_column

RULES = ("most-common", "longest", "latest:COLUMN", "source:COLUMN=BEST,NEXT")


class Survivors:
    """Blank values never win, and ties go to the commoner value, then to the lowest id."""

    def __init__(
        self,
        table: pl.DataFrame,
        rules: Mapping[str, str],
        find: Callable[[str], str],
        dates: Dates,
    ) -> None:
        """`rules` is by column, with "*" for all the others. It is checked here, before any long work."""
        self._table = table
        self._find = find
        self._dates = dates
        named = {find(column): rule for column, rule in rules.items() if column != "*"}
        self._rules = {column: named.get(column, rules.get("*", "most-common")) for column in table.columns}
        self._merits = {rule: self._merit(rule) for rule in set(self._rules.values())}

    def of(self, clusters: Ints, id_ranks: Ints, fixed: list[str]) -> pl.DataFrame:
        """A row per cluster, in the order of their numbers. The `fixed` columns come from its lowest id."""
        rows = pl.DataFrame({"cluster": clusters, "rank": id_ranks}).with_row_index("row")
        first = rows.sort("cluster", "rank").unique("cluster", keep="first", maintain_order=True)
        shared = rows.filter(pl.col("cluster").is_duplicated())
        golden = []
        for column in self._table.get_columns():
            values = column.gather(first["row"])
            if column.name not in fixed:
                winners = self._winners(column, shared)
                values.scatter(first["cluster"].search_sorted(winners["cluster"]), winners["value"])
            golden.append(values)
        return pl.DataFrame(golden)

    def _winners(self, column: pl.Series, rows: pl.DataFrame) -> pl.DataFrame:
        """The best `value` of each `cluster` that has any."""
        merit = self._merits[self._rules[column.name]]
        return (
            rows.with_columns(value=column.gather(rows["row"]))
            .with_columns(merit=merit if isinstance(merit, pl.Expr) else merit.gather(rows["row"]))
            .filter(pl.col("value").str.strip_chars() != "")
            .with_columns(count=pl.len().over("cluster", "value"))
            .sort("merit", "count", "rank", descending=[True, True, False], nulls_last=True)
            .unique("cluster", keep="first")
        )

    def _merit(self, rule: str) -> pl.Expr | pl.Series:
        """What ranks a cluster's values under this rule, the highest first."""
        kind, _, argument = rule.partition(":")
        match kind.strip().lower().replace("_", "-"), bool(argument):
            case "most-common", False:
                return pl.lit(0)
            case "longest", False:
                return pl.col("value").str.strip_chars().str.len_chars()
            case "latest", True:
                return moments_by_column(self._texts(argument), self._dates)
            case "source", True if "=" in argument:
                column, _, sources = argument.partition("=")
                return _preference(self._texts(column), sources.split(","))
        raise InputError(unknown("survivor rule", rule, RULES))

    def _texts(self, column: str) -> pl.Series:
        return self._table[self._find(column)].str.strip_chars()


def _preference(values: pl.Series, sources: list[str]) -> pl.Series:
    """The earlier a row's source is listed, the higher; null if it is not."""
    names = list(dict.fromkeys(name.strip().lower() for name in sources))
    merits = values.str.to_lowercase().replace_strict(
        {name: -place for place, name in enumerate(names)}, default=None, return_dtype=pl.Int32
    )
    if len(values) and not merits.count():
        raise InputError(f"column {values.name!r} has none of the sources {', '.join(sources)}")
    return merits
