"""Spark for the command line: a session, and files streamed in and out through the driver."""

import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import polars as pl
from pyspark.sql import DataFrame, SparkSession

from matcher_server.batch.spark.failures import opening_errors
from matcher_server.batch.spark.frames import fetched, on_batches
from matcher_server.batch.spark.inputs import positional
from matcher_server.model.errors import InputError, MatcherError
from matcher_server.tables import read_chunks

_DEFAULTS = {
    "spark.app.name": "matcher",
    "spark.master": "local[*]",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",  # a failure is reported once, by us
}
_ON_ONE_MACHINE = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "4g",
    "spark.sql.shuffle.partitions": str(4 * (os.cpu_count() or 1)),
}


def has_java() -> bool:
    home = os.environ.get("JAVA_HOME")
    return bool(shutil.which("java", path=str(Path(home, "bin")) if home else None))


@contextmanager
def session(settings: Mapping[str, str]) -> Iterator[SparkSession]:
    """A session of its own. Unless the settings name a master, it is local, and listens on loopback only."""
    if not has_java():
        raise MatcherError(
            "the Spark engine needs Java 17 or later: put `java` on the PATH, or set JAVA_HOME"
        )
    if strange := [name for name in settings if not name.startswith("spark.")]:
        raise InputError(f'{strange[0]!r} is not a Spark setting: their names start with "spark."')
    settings = {**_DEFAULTS, **settings}
    if settings["spark.master"].startswith("local"):
        settings = _ON_ONE_MACHINE | settings
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    with opening_errors(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # we only use Arrow
        spark = SparkSession.builder.config(map=dict(settings)).getOrCreate()
        try:
            yield spark
        finally:
            spark.stop()


@contextmanager
def reading(spark: SparkSession, path: Path) -> Iterator[DataFrame]:
    """The file as our own reader sees it, by way of temporary Parquet files that the executors can reach."""
    with tempfile.TemporaryDirectory(prefix="matcher-") as folder:
        count = 0
        for number, chunk in enumerate(read_chunks(path)):
            if not chunk.width:
                raise InputError(f"{path}: it has no columns")
            plain = pl.DataFrame([column.alias(f"c{at}") for at, column in enumerate(chunk)])
            plain.with_row_index("place").with_columns(pl.col("place").cast(pl.Int64) + count).write_parquet(
                Path(folder, f"{number}.parquet")
            )
            count += chunk.height
        yield spark.read.parquet(f"file:{folder}").orderBy("place").drop("place").toDF(*chunk.columns)


def chunks_of(frame: DataFrame) -> Iterator[pl.DataFrame]:
    """The frame in order. The driver holds one partition at a time."""
    plain = positional(frame)
    names = dict(zip(plain.columns, frame.columns, strict=True))
    empty = fetched(plain.limit(0))
    yield empty.rename(names)
    for (packed,) in on_batches(plain, _packed, "packed binary").toLocalIterator():
        yield pl.read_ipc(BytesIO(packed)).rename(names)


def _packed(batch: pl.DataFrame) -> Iterator[pl.DataFrame]:
    yield pl.DataFrame({"packed": [batch.write_ipc(None, compression="lz4").getvalue()]})
