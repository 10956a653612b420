"""Arguments and options that several commands share."""

from collections.abc import Sequence
from pathlib import Path

import click

PATH = click.Path(path_type=Path, allow_dash=True)

config_option = click.option(
    "--config", type=PATH, metavar="DIR", help="A folder of rules, from `matcher init` or `matcher tune`."
)
output_option = click.option(
    "-o", "--output", type=PATH, metavar="FILE", help="Write here instead of to standard output."
)


def assignments(_context: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    for each in given:
        if "=" not in each:
            raise click.BadParameter(f"{each!r} is not of the form {option.metavar}")
    return {name: value for name, _, value in (each.partition("=") for each in given)}


columns_option = click.option(
    "--column",
    "columns",
    multiple=True,
    callback=assignments,
    metavar="NAME=KIND",
    help="Say what a column holds: id, tenant, a field, text, code, category, date or ignore. Repeatable.",
)
show_columns_option = click.option(
    "--show-columns", is_flag=True, help="Say on standard error what each column was taken for."
)
