"""Reads a command's large file on another core, while the command loads its code and its rules."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import polars as pl

_LARGE = 10 << 20  # bytes; a smaller file is read in no time
_started: dict[Path, tuple[ThreadPoolExecutor, Future[pl.DataFrame]]] = {}


@contextmanager
def reading_ahead(path: Path, read: Callable[[Path], pl.DataFrame]) -> Iterator[None]:
    """Meanwhile `read_ahead` has the file's table, or raises what reading it has raised."""
    if path.suffix.lower() in (".csv", ".tsv", ".txt") and path.is_file() and path.stat().st_size > _LARGE:
        pool = ThreadPoolExecutor(1)
        _started[path] = pool, pool.submit(read, path)
    try:
        yield
    finally:
        _started.pop(path, None)


def read_ahead(path: Path) -> pl.DataFrame | None:
    if path not in _started:
        return None
    pool, table = _started.pop(path)
    pool.shutdown()  # a process with threads does not fork its helpers
    return table.result()
