"""`--engine spark`: runs dedupe or link in a Spark session, with files at both ends."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from matcher_server.batch import spark
from matcher_server.batch.spark.files import chunks_of, reading, session
from matcher_server.cli.progress import progress_bars
from matcher_server.tables.writing import Chunks


class Streamed:
    """A result whose tables come in chunks, as they are written."""

    def __init__(self, result: spark.SparkDeduplication | spark.SparkLinking) -> None:
        self.table, self.review = chunks_of(result.table), chunks_of(result.review)
        self.summary, self.tuning = result.summary, result.tuning
        if isinstance(result, spark.SparkLinking):
            self.unmatched = chunks_of(result.unmatched_left), chunks_of(result.unmatched_right)
        else:
            self.survivors = None if result.survivors is None else chunks_of(result.survivors)
            self.mapping: Callable[[], Chunks] = lambda: chunks_of(result.mapping)


@contextmanager
def on_spark(
    files: Sequence[Path], settings: Mapping[str, str], options: Mapping[str, Any]
) -> Iterator[Streamed]:
    """Deduplicates one file, or links two. The session lasts while the result is written."""
    with ExitStack() as stack:
        with progress_bars() as progress:  # which also keeps what Java prints out of the result
            running = stack.enter_context(session(settings))
            frames = [stack.enter_context(reading(running, file)) for file in files]
            command = spark.dedupe if len(frames) == 1 else spark.link
            result = command(*frames, progress=progress, **options)
        yield Streamed(result)
