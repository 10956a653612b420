"""Tables for a terminal, in which users' text stays text."""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich import box
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from matcher_server.columns.readings import Reading
from matcher_server.tables import whole_file

# What a terminal would obey rather than show: control characters, and marks that reverse the text.
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_UNLIMITED = 10_000  # columns; a pipe or file gets each row on one line


def text_table(headings: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> Table:
    columns = (Column(plain(heading), overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*(plain(cell) if isinstance(cell, str) else cell for cell in row))
    return table


def column_table(readings: Iterable[Reading]) -> Table:
    return text_table(
        ["column", "used as", "why"], ([each.column, each.kind, each.reason] for each in readings)
    )


def print_columns(readings: Iterable[Reading]) -> None:
    sys.stderr.write(rendered([column_table(readings)], on_screen=sys.stderr.isatty()) + "\n")


def plain(value: str) -> Text:
    """As a `Text`, a user's brackets and colons are never taken for markup."""
    return Text(UNSAFE.sub(lambda found: ascii(found[0])[1:-1], value))


def show(parts: Sequence[RenderableType], output: Path | None) -> None:
    write_text(rendered(parts, on_screen=not output and sys.stdout.isatty()), output)


def rendered(parts: Sequence[RenderableType], on_screen: bool) -> str:
    console = Console(force_terminal=True) if on_screen else Console(width=_UNLIMITED, color_system=None)
    with console.capture() as captured:
        for part in parts:
            console.print(part)
            console.line()
    return "".join(f"{line.rstrip()}\n" for line in captured.get().rstrip("\n").split("\n"))


def write_text(text: str, output: Path | None) -> None:
    with whole_file(output or Path("-")) as path:
        path.write_text(text, encoding="utf-8")
