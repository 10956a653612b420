"""Arguments and options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, allow_dash=True)

config_option = click.option(
    "--config", type=PATH, metavar="DIR", help="A folder of rules, from `matcher init` or `matcher tune`."
)
output_option = click.option(
    "-o", "--output", type=PATH, metavar="FILE", help="Write here instead of to standard output."
)
