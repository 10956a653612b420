"""The commands that ask about single partners: search, check and explain."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from matcher_server.cli.options import (
    columns_option,
    config_option,
    json_option,
    output_option,
    show_columns_option,
    tenant_option,
)
from matcher_server.cli.streams import prints_to_stderr
from matcher_server.model.errors import InputError, InsufficientInput

if TYPE_CHECKING:
    from matcher_server.live.matcher import Matcher
    from matcher_server.model.records import ProfileName

Command = Callable[..., None]


def shared_options(command: Command) -> Command:
    return click.argument("data")(
        tenant_option(config_option(columns_option(show_columns_option(json_option(output_option(command))))))
    )


def query_options(command: Command) -> Command:
    options = [
        click.option(
            "--limit",
            type=click.IntRange(1),
            default=10,
            metavar="N",
            help="The most matches; 10 by default.",
        ),
        click.option("--threshold", type=float, metavar="P", help="The lowest probability, from 0 to 1."),
        click.option(
            "--filter",
            "filters",
            multiple=True,
            metavar="COLUMN=VALUE",
            help="Only records with this value. Repeat a column to allow several.",
        ),
        click.option(
            "--context", multiple=True, metavar="NAME=VALUE", help="A value for the exits, such as the user."
        ),
        click.option(
            "--explain", is_flag=True, help="Show each match's cleaned values, scores and evidence."
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return shared_options(command)


@click.command()
@query_options
@click.argument("fields", nargs=-1, required=True, metavar="[WORDS] [FIELD=VALUE]...")
def search(**options: Any) -> None:
    """Find the partners in DATA that roughly fit some words or fields.

    DATA is a table file or a store. For example: matcher search partners.csv "Smyth, Boston", or with
    name=Smyth city=Boston. WORDS come before any field.
    """
    _look_up("search", **options)


@click.command()
@query_options
@click.argument("fields", nargs=-1, required=True, metavar="FIELD=VALUE...")
@click.option("--source", metavar="NAME", help="The source that the given id belongs to.")
def check(**options: Any) -> None:
    """Find the duplicates that a partner has in DATA.

    Give all the fields that you have. With id=ID, that record is not its own duplicate,
    and only its changed fields need be given.
    """
    _look_up("duplicate", **options)


@click.command()
@shared_options
@click.argument("left", metavar="ID")
@click.argument("right", metavar="ID")
@click.option(
    "--profile",
    type=click.Choice(["duplicate", "search"]),
    default="duplicate",
    help="The rules to apply; duplicate by default.",
)
def explain(
    data: str,
    left: str,
    right: str,
    profile: "ProfileName",
    tenant: str | None,
    config: Path | None,
    columns: dict[str, str],
    show_columns: bool,
    as_json: bool,
    output: Path | None,
) -> None:
    """Show why one record of DATA finds another, or the step at which it is lost.

    An ID that several sources have is given as SOURCE:ID.
    """
    from matcher_server.cli import rendering

    with _opened(data, config, columns, show_columns, output) as matcher:
        explanation = matcher.explain(left, right, profile, tenant=tenant)
    if as_json:
        rendering.write_json(explanation, output)
    else:
        rendering.write_explanation(explanation, left, right, output)


def _look_up(
    profile: "ProfileName",
    data: str,
    fields: Sequence[str],
    filters: Sequence[str],
    context: Sequence[str],
    config: Path | None,
    columns: dict[str, str],
    show_columns: bool,
    as_json: bool,
    output: Path | None,
    **options: Any,
) -> None:
    from matcher_server.cli import rendering

    # A word after a field is more likely the rest of a value that lacks its quotes, and is refused.
    words = list(takewhile(lambda argument: "=" not in argument, fields)) if profile == "search" else []
    record, options["filter"] = _record(fields[len(words) :]), _grouped(filters, "COLUMN=VALUE")
    options["text"] = _utf8(" ".join(words))
    options["context"] = {
        name: values[0] if len(values) == 1 else values
        for name, values in _grouped(context, "NAME=VALUE").items()
    }
    try:
        with _opened(data, config, columns, show_columns, output) as matcher:
            result = (matcher.search if profile == "search" else matcher.check)(record, **options)
            other_columns = matcher.other_columns
    except InsufficientInput as error:
        if as_json and not output:
            rendering.write_json(error, None)
        raise InputError(f"too little to look up, so nothing was compared: {error}") from None
    if as_json:
        rendering.write_json(result, output)
    else:
        rendering.write_matches(result, output)
    click.echo(rendering.summary(result, profile, options["limit"], other_columns), err=True)


@contextmanager
def _opened(
    data: str, config: Path | None, columns: dict[str, str], show_columns: bool, output: Path | None
) -> Iterator["Matcher"]:
    from matcher_server.cli.terminal import print_columns
    from matcher_server.live.matcher import Matcher
    from matcher_server.tables import check_outputs

    check_outputs([output], [data])
    with prints_to_stderr(), Matcher(data, config, columns=columns) as matcher:
        if show_columns:
            print_columns(matcher.columns)
        yield matcher


def _record(arguments: Sequence[str]) -> dict[str, str]:
    """A field that is given more than once has several values."""
    grouped = _grouped(arguments, "FIELD=VALUE")
    return {name: values[0] if len(values) == 1 else json.dumps(values) for name, values in grouped.items()}


def _grouped(arguments: Sequence[str], form: str) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if not equals or not name.strip():
            raise InputError(
                f'{argument!r} is not {form}; put a value with spaces in quotes: city="New York"'
            )
        _utf8(argument)
        grouped.setdefault(name, []).append(value)
    return grouped


def _utf8(argument: str) -> str:
    if argument.encode(errors="replace").decode() != argument:
        raise InputError(f"{argument!r} is not UTF-8; set the terminal to UTF-8")
    return argument


COMMANDS: list[click.Command] = [search, check, explain]
