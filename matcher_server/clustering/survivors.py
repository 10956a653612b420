"""One golden record per cluster, each column's value chosen by a rule."""

from collections.abc import Callable, Mapping

import polars as pl

from matcher_server.model.columns import Column, Ints
from matcher_server.model.errors import InputError, unknown

RULES = ("most-common", "longest", "latest:COLUMN", "source:COLUMN=BEST,NEXT")


class Survivors:
    """Blank values never win, and ties go to the commoner value, then to the lowest id."""

    def __init__(
        self,
        table: pl.DataFrame,
        rules: Mapping[str, str],
        find: Callable[[str], str],
        read_date: Callable[[str], str],
    ) -> None:
        """`rules` is by column, with "*" for all the others. It is checked here, before any long work."""
        self._table = table
        self._find = find
        self._read_date = read_date
        named = {find(column): rule for column, rule in rules.items() if column != "*"}
        self._rules = {column: named.get(column, rules.get("*", "most-common")) for column in table.columns}
        self._merits = {rule: self._merit(rule) for rule in set(self._rules.values())}

    def of(self, clusters: Ints, id_ranks: Ints, fixed: list[str]) -> pl.DataFrame:
        """A row per cluster, in the order of their numbers. The `fixed` columns come from its lowest id."""
        rows = pl.DataFrame({"cluster": clusters, "rank": id_ranks}).with_row_index("row")
        first = rows.sort("cluster", "rank").unique("cluster", keep="first", maintain_order=True)
        shared = rows.filter(pl.col("cluster").is_duplicated())
        golden = self._table[first["row"]]
        for column in (column for column in self._table.columns if column not in fixed):
            merit = self._merits[self._rules[column]]
            winners = (
                shared.with_columns(value=self._table[column][shared["row"]])
                .with_columns(merit=merit if isinstance(merit, pl.Expr) else merit[shared["row"]])
                .filter(pl.col("value").str.strip_chars() != "")
                .with_columns(count=pl.len().over("cluster", "value"))
                .sort("merit", "count", "rank", descending=[True, True, False], nulls_last=True)
                .unique("cluster", keep="first")
            )
            places = first["cluster"].search_sorted(winners["cluster"])
            golden = golden.with_columns(golden[column].clone().scatter(places, winners["value"]))
        return golden

    def _merit(self, rule: str) -> pl.Expr | pl.Series:
        """What ranks a cluster's values under this rule, the highest first."""
        kind, _, argument = rule.partition(":")
        match kind.strip().lower().replace("_", "-"), bool(argument):
            case "most-common", False:
                return pl.lit(0)
            case "longest", False:
                return pl.col("value").str.strip_chars().str.len_chars()
            case "latest", True:
                return self._moments(self._table[self._find(argument)].str.strip_chars())
            case "source", True if "=" in argument:
                column, _, sources = argument.partition("=")
                ranks = {
                    name.strip().lower(): -rank
                    for rank, name in reversed(list(enumerate(sources.split(","))))
                }
                values = self._table[self._find(column)].str.strip_chars().str.to_lowercase()
                return values.replace_strict(ranks, default=None, return_dtype=pl.Int32)
        raise InputError(unknown("survivor rule", rule, RULES))

    def _moments(self, texts: pl.Series) -> pl.Series:
        """The dates, with any time of day, as text that sorts."""
        slashed = texts.str.extract_groups(r"^(\d\d?)[/-](\d\d?)[/-]\d{2,4}\b").struct.unnest().cast(pl.Int32)
        first_is_day, second_is_day = ((part > 12).any() for part in slashed)
        if slashed.to_series().count() and first_is_day == second_is_day:
            raise InputError(
                f"column {texts.name!r}: cannot tell day from month; write its dates as YYYY-MM-DD"
            )
        dates = Column.of(
            texts.str.replace(r"^(\d\d?)[/-](\d\d?)[/-]", "${1}.${2}.") if first_is_day else texts
        )
        found = pl.Series(list(map(self._read_date, dates.values)))[dates.codes]
        unread = (
            (found == "") & texts.str.contains(r"[1-8]|\pL{4}") & ~texts.str.contains(r"1899|1900|9999|0001")
        )
        if unread.any():
            row = unread.arg_true()[0]
            raise InputError(f"column {texts.name!r}, data row {row + 1}: {texts[row]!r} is not a date")
        clock = pl.DataFrame({"text": texts, "date": found}).with_columns(
            hour=pl.col("text").str.extract(r"(\d\d?):\d\d").cast(pl.Int32).fill_null(0),
            half=pl.col("text").str.to_lowercase().str.extract(r"\d\s*([ap])\.?m"),
        )
        hour = (
            pl.when(pl.col("half").is_null())
            .then("hour")
            .otherwise(pl.col("hour") % 12 + 12 * (pl.col("half") == "p"))
        )
        rest = pl.col("text").str.extract(r"\d(:\d\d[:.\d]*)").fill_null("")
        return clock.select(
            pl.col("date").replace("", None) + hour.cast(pl.String).str.zfill(2) + rest
        ).to_series()
