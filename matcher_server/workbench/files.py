"""Where the workbench keeps a steward's work, and how it writes it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

from matcher_server.tables import whole_file


def beside(data: str, ending: str) -> Path:
    """A name next to the data and after it. A database's URL has no such place, and may hold a password."""
    path = Path("matcher" if "://" in data else data)
    return path.with_name(f"{path.stem}.{ending}")


def unused(path: Path) -> Path:
    """That name or, if it is taken, one with a number added."""
    numbered = (path.with_name(f"{path.name}-{number}") for number in count(2))
    return next(name for name in chain([path], numbered) if not name.exists())


@contextmanager
def durable_file(path: Path) -> Iterator[Path]:
    """`whole_file`, and on the disk by the time the block is left."""
    with whole_file(path) as temporary:
        yield temporary
        _sync(temporary)
    _sync(path.resolve().parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
