"""The command that opens the steward's workbench."""

import sys
import threading
from contextlib import closing
from functools import partial
from pathlib import Path

import click

from matcher_server.cli.options import PATH, columns_option, config_option, show_columns_option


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
    """Open a page to clean up DATA: search, review, split and join clusters, and download the result.

    Without --config, rules are tuned on DATA first. The same command takes the work up again.
    The access rules are those of `matcher serve`. A browser gives the token as the password.
    """
    from matcher_server.cli.progress import progress_bars
    from matcher_server.server import supervisor
    from matcher_server.server.settings import ServerSettings
    from matcher_server.workbench.routes import workbench_routes
    from matcher_server.workbench.session import ReviewSession
    from matcher_server.workbench.work import Work

    work = Work(data, config, labels)

    def announce(addresses: dict[str, str]) -> None:
        url = f"http://{addresses['http']}/"
        click.echo(
            f"The workbench is at {url} and keeps decisions in {work.labels}. Ctrl-C stops it.", err=True
        )
        if sys.stderr.isatty() and not no_browser:
            threading.Thread(target=click.launch, args=(url,), daemon=True).start()

    with progress_bars() as progress:
        work.take_up(columns, progress)
    with closing(ReviewSession(work)) as session:
        routes = partial(workbench_routes, session=session)
        supervisor.serve(
            ServerSettings(
                data, work.rules, work.columns, show_columns, http=http, routes=routes, on_ready=announce
            )
        )


COMMANDS: list[click.Command] = [workbench]
