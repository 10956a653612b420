"""Arguments and options that several commands share."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

PATH = click.Path(path_type=Path, allow_dash=True)
_NAMED = re.compile(r"(\w[\w.-]*)=(.+)")

config_option = click.option(
    "--config", type=PATH, metavar="DIR", help="A folder of rules, from `matcher init` or `matcher tune`."
)
output_option = click.option(
    "-o", "--output", type=PATH, metavar="FILE", help="Write here instead of to standard output."
)
tenant_option = click.option("--tenant", metavar="TENANT", help="Required if the data has tenants.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, as the server replies.")


def assignments(_context: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    for each in given:
        if "=" not in each:
            raise click.BadParameter(f"{each!r} is not of the form {option.metavar}")
    return {name: value for name, _, value in (each.partition("=") for each in given)}


class Named(NamedTuple):
    """One of several files. It stays text, since a store's URL is no path."""

    source: str | None
    location: str


def named_files(_context: click.Context, _argument: click.Parameter, given: Sequence[str]) -> list[Named]:
    """Each is FILE or SOURCE=FILE. A file whose own name has an equals sign is taken as it is."""
    found = [None if Path(each).exists() else _NAMED.fullmatch(each) for each in given]
    return [
        Named(*named.groups()) if named else Named(None, each)
        for named, each in zip(found, given, strict=True)
    ]


columns_option = click.option(
    "--column",
    "columns",
    multiple=True,
    callback=assignments,
    metavar="NAME=KIND",
    help="Say what a column holds: id, tenant, a field, text, long_text, code, category, date or ignore. "
    "Repeatable.",
)
show_columns_option = click.option(
    "--show-columns", is_flag=True, help="Say on standard error what each column was taken for."
)
