"""Chooses the small tenants that are tuned on together, since none of them says enough alone."""

import polars as pl

_ENOUGH_ALONE = 5_000  # records; a tenant of this size gives about the rules that a larger one would
_ENOUGH_TOGETHER = 20_000


def pooled_tenants(sizes: pl.DataFrame) -> pl.Series:
    """Of each `tenant` with its number of `records`: the largest ones. None if the largest is enough."""
    ordered = sizes.filter(pl.col("records") > 1).sort("records", "tenant", descending=[True, False])
    if ordered.height < 2 or ordered["records"][0] >= _ENOUGH_ALONE:
        return ordered["tenant"].clear()
    return ordered.filter(pl.col("records").cum_sum() - pl.col("records") < _ENOUGH_TOGETHER)["tenant"]
