"""Names and writes the workbench's files, and notices when they change."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from matcher_server.tables import whole_file
from matcher_server.tables.options import options_for

Stamp = tuple[int, int, int] | None


def path_of(data: str) -> Path:
    """What the files about this data are named after.

    A database's URL is no place, and may hold a password. Each sheet of a workbook is data of its own.
    """
    if "://" in data:
        return Path("matcher")
    sheet, path = re.sub(r"\W+", "_", options_for(data).sheet or ""), Path(data)
    return path.with_stem(f"{path.stem}.{sheet}") if sheet else path


def unused(path: Path) -> Path:
    """That name or, if it is taken, one with a number added."""
    numbered = (path.with_name(f"{path.name}-{number}") for number in count(2))
    return next(name for name in chain([path], numbered) if not name.exists())


def stamp_of(path: Path) -> Stamp:
    """Changes whenever the file does. None while there is nothing to read."""
    with suppress(FileNotFoundError):
        if (status := path.stat()).st_size:
            return status.st_ino, status.st_mtime_ns, status.st_size
    return None


@contextmanager
def durable_file(path: Path) -> Iterator[Path]:
    """`whole_file`, so that even a power cut leaves either the old file or the new one."""
    with whole_file(path) as temporary:
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
