"""Gives a command the options that say how its table files are read."""

from collections.abc import Sequence
from functools import wraps
from os.path import relpath
from pathlib import Path
from typing import Any

import click

from matcher_server.cli.options import PATH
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
    each = " Give it twice for one value per file." if len(names) > 1 else ""
    command.params += [
        click.Option(
            ["--sheet"], multiple=True, metavar="NAME", help=f"A workbook's sheet, or its number.{each}"
        ),
        click.Option(["--encoding"], multiple=True, metavar="NAME", help=f"Such as cp1250.{each}"),
        click.Option(["--no-header"], is_flag=True, help="Line 1 is data; columns are column_1 ..."),
    ]
    if len(names) > 1:
        command.params.append(
            click.Option(
                ["--no-header-in"], type=PATH, metavar="FILE", help="The same, for one of the files."
            )
        )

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

        if no_header_in and no_header_in not in [arguments[name] for name in names]:
            raise InputError(f"--no-header-in {no_header_in}: that is neither of the two files")
        options: dict[Path, ReadOptions] = {}
        sheets, encodings = _per_file("--sheet", sheet, names), _per_file("--encoding", encoding, names)
        for name in names:
            path = Path(arguments[name])
            own = ReadOptions(sheets[name], encodings[name], not (no_header or path == no_header_in))
            if options.get(path, own) != own:
                # Two sheets of one workbook need a name each.
                path = arguments[name] = Path(relpath(path)) if path.is_absolute() else path.absolute()
            options[path] = own
        with read_with(options):
            return run(**arguments)

    command.callback = run_with_options


def _per_file(option: str, values: Sequence[str], names: list[str]) -> dict[str, str | None]:
    if len(values) > len(names):
        raise InputError(f"{option} is given {len(values)} times; give it once, or once for each file")
    return {name: (values[at % len(values)] or None) if values else None for at, name in enumerate(names)}
