"""How a file is to be read, where that cannot be told from its content.

Options are attached to a file's name rather than passed along, so that they hold wherever the file is read:
in any command, in a reload, and never for the labels or word lists that are read beside it.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class ReadOptions(NamedTuple):
    sheet: str | None = None
    """A workbook's sheet, by its name or its number from 1."""
    encoding: str | None = None
    header: bool = True
    """If not, every row is data, and the columns are called `column_1`, `column_2` and so on."""


_attached: dict[Path, ReadOptions] = {}


@contextmanager
def read_with(options: Mapping[Path, ReadOptions]) -> Iterator[None]:
    """Meanwhile, every thread reads the files of these names in these ways."""
    before = attached()
    _attached.update(options)
    try:
        yield
    finally:
        _attached.clear()
        _attached.update(before)


def attached() -> dict[Path, ReadOptions]:
    """All that hold now, to be handed to another process."""
    return dict(_attached)


def options_for(path: Path | str) -> ReadOptions:
    return _attached.get(Path(path), ReadOptions())
