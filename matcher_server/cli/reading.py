"""Gives a command the options that say how its table files are read."""

from collections.abc import Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click

from matcher_server.cli.options import PATH, Named
from matcher_server.model.errors import InputError

_TABLE_ARGUMENTS = {"DATA", "FILE", "LEFT", "RIGHT", "MAIN", "LOOKUP"}


def add_reading_options(command: click.Command) -> None:
    """The command's own function never sees them: they are attached to the files that its arguments name."""
    names = [
        str(each.name)
        for each in command.params
        if isinstance(each, click.Argument) and each.human_readable_name in _TABLE_ARGUMENTS
    ]
    if not names or not (run := command.callback):
        return
    takes_several = len(names) > 1 or any(each.name in names and each.nargs < 0 for each in command.params)
    command.params += _options(takes_several)

    @wraps(run)
    def run_with_options(
        sheet: Sequence[str],
        encoding: Sequence[str],
        no_header: bool,
        no_header_in: Path | None = None,
        **arguments: Any,
    ) -> Any:
        if not (sheet or encoding or no_header or no_header_in):
            return run(**arguments)
        from matcher_server.tables.options import ReadOptions, read_with

        paths = _paths(arguments, names)
        if no_header_in and no_header_in not in paths:
            raise InputError(f"--no-header-in {no_header_in}: that is none of the files")
        sheets = _per_file("--sheet", sheet, len(paths))
        encodings = _per_file("--encoding", encoding, len(paths))
        options: dict[Path, ReadOptions] = {}
        for at, path in enumerate(paths):
            own = ReadOptions(sheets[at], encodings[at], not (no_header or path == no_header_in))
            while options.get(path, own) != own:
                # Several sheets of one workbook need a spelling of its name each.
                path = path.parent / ".." / path.parent.resolve().name / path.name
                _set_path(arguments, names, at, path)
            options[path] = own
        with read_with(options):
            return run(**arguments)

    command.callback = run_with_options


def _options(takes_several: bool) -> list[click.Option]:
    each = " Repeat it for one value per file." if takes_several else ""
    options = [
        click.Option(
            ["--sheet"], multiple=True, metavar="NAME", help=f"A workbook's sheet, or its number.{each}"
        ),
        click.Option(["--encoding"], multiple=True, metavar="NAME", help=f"Such as cp1250.{each}"),
        click.Option(["--no-header"], is_flag=True, help="Line 1 is data; columns are column_1 ..."),
    ]
    if takes_several:
        options.append(
            click.Option(
                ["--no-header-in"], type=PATH, metavar="FILE", help="The same, for one of the files."
            )
        )
    return options


def _paths(arguments: dict[str, Any], names: Sequence[str]) -> list[Path]:
    """A command has an argument for each file, or one for a list of them."""
    if isinstance(several := arguments[names[0]], list):
        return [Path(each.location) for each in several]
    return [Path(arguments[name]) for name in names]


def _set_path(arguments: dict[str, Any], names: Sequence[str], at: int, path: Path) -> None:
    if isinstance(several := arguments[names[0]], list):
        several[at] = Named(several[at].source, str(path))
    else:
        arguments[names[at]] = path


def _per_file(option: str, values: Sequence[str], files: int) -> list[str | None]:
    if len(values) not in (0, 1, files):
        raise InputError(f"{option} is given {len(values)} times; give it once, or once for each file")
    return [(values[at % len(values)] or None) if values else None for at in range(files)]
