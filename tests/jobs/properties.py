"""What the jobs' property tests share."""

import polars as pl
from hypothesis import settings

seeded = settings(derandomize=True, max_examples=80, deadline=None, database=None)


def text_table(rows, *columns):
    return pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")
