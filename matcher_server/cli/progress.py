"""Progress bars for the long commands."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console

from matcher_server.cli.streams import prints_to_stderr
from matcher_server.model.progress import Progress, quietly


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar per step, on a terminal. Meanwhile an exit's `print` stays out of the result."""
    with prints_to_stderr():
        if not sys.stderr.isatty():
            yield quietly
            return
        from rich.progress import Progress as Bars
        from rich.progress import TaskID

        # Refreshing by itself would take a thread, and a process with threads does not fork its helpers.
        with Bars(console=Console(stderr=True), transient=True, auto_refresh=False) as bars:
            tasks: dict[str, TaskID] = {}

            def advance(step: str, done: int, total: int) -> None:
                if step not in tasks:
                    tasks[step] = bars.add_task(step)
                bars.update(tasks[step], completed=done, total=total, refresh=True)

            yield advance
