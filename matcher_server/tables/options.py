"""How a file is to be read, where that cannot be told from its content.

Options are attached to a file's name rather than passed along, so that they hold wherever the file is read:
in any command, in a reload, in a worker, and never for the labels or word lists that are read beside it.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class ReadOptions(NamedTuple):
    sheet: str | None = None
    """A workbook's sheet, by its name or its number from 1."""
    encoding: str | None = None
    header: bool = True
    """If not, the first row is data too, and the columns are called `column_1`, `column_2` and so on."""


# The environment holds them, since that reaches the processes that a command starts.
_VARIABLE = "_MATCHER_READ_OPTIONS"


@contextmanager
def read_with(options: Mapping[Path, ReadOptions]) -> Iterator[None]:
    """Meanwhile, the files of these names are read in these ways."""
    os.environ[_VARIABLE] = json.dumps({str(path): own for path, own in options.items()})
    try:
        yield
    finally:
        del os.environ[_VARIABLE]


def options_for(path: Path | str) -> ReadOptions:
    return ReadOptions(*json.loads(os.environ.get(_VARIABLE, "{}")).get(str(Path(path)), ()))
