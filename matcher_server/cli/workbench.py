"""The command that opens the steward's workbench."""

import sys
import threading
from functools import partial
from pathlib import Path

import click

from matcher_server.cli.options import PATH, columns_option, config_option, show_columns_option
from matcher_server.model.errors import InputError, MatcherError


@click.command()
@click.argument("data")
@config_option
@columns_option
@show_columns_option
@click.option(
    "--labels", type=PATH, metavar="FILE", help="Keep decisions here; NAME.labels.csv beside DATA by default."
)
@click.option("--http", default="127.0.0.1:7710", show_default=True, metavar="HOST:PORT", help="Listen here.")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def workbench(
    data: str,
    config: Path | None,
    columns: dict[str, str],
    show_columns: bool,
    labels: Path | None,
    http: str,
    no_browser: bool,
) -> None:
    """Open a page to search DATA, see why, review suspects and try a rule change.

    The access rules are those of `matcher serve`. A browser gives the token as the password.
    """
    if sys.platform == "win32":
        raise MatcherError("the workbench needs Linux or macOS; on Windows, run it under WSL")
    from matcher_server.server import supervisor
    from matcher_server.server.settings import ServerSettings
    from matcher_server.tables import check_outputs
    from matcher_server.workbench.decisions import LabelsFile
    from matcher_server.workbench.files import beside
    from matcher_server.workbench.routes import workbench_routes

    if "://" not in data and not Path(data).is_file():
        raise InputError(f"{data} is not a file; the workbench needs a table file or a store")
    labels = labels or beside(data, "labels.csv")
    check_outputs([labels], [data])

    def announce(addresses: dict[str, str]) -> None:
        url = f"http://{addresses['http']}/"
        click.echo(f"The workbench is at {url} and keeps decisions in {labels}. Ctrl-C stops it.", err=True)
        if sys.stderr.isatty() and not no_browser:
            threading.Thread(target=click.launch, args=(url,), daemon=True).start()

    routes = partial(workbench_routes, data=data, columns=columns, labels=LabelsFile(labels))
    supervisor.serve(
        ServerSettings(data, config, columns, show_columns, http=http, routes=routes, on_ready=announce)
    )


COMMANDS: list[click.Command] = [workbench]
