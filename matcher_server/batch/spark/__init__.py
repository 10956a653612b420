"""`dedupe` and `link` on Spark DataFrames.

Spark groups, counts and connects. Everything else is the single-machine code, run on Arrow batches.
"""

from importlib.util import find_spec

from matcher_server.model.errors import MatcherError

if _missing := [name for name in ("pyspark", "pyarrow", "pandas") if not find_spec(name)]:
    raise MatcherError(f"the Spark engine needs {', '.join(_missing)}: install matcher-server[spark]")

from matcher_server.batch.spark.deduplication import SparkDeduplication, dedupe
from matcher_server.batch.spark.linking import SparkLinking, link

__all__ = ["SparkDeduplication", "SparkLinking", "dedupe", "link"]
