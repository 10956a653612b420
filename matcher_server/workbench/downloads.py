"""Makes the files that a steward downloads, by the call that `matcher dedupe` makes."""

import tempfile
from pathlib import Path
from typing import Literal

import polars as pl

from matcher_server import batch
from matcher_server.model.errors import InputError
from matcher_server.model.progress import Progress
from matcher_server.tables import write_table
from matcher_server.workbench.background import Job
from matcher_server.workbench.work import Columns, Work

Table = Literal["cleaned", "golden", "mapping"]
Format = Literal["csv", "xlsx"]

_MOST_KEPT = 6  # each table in each format; an older one is stopped, or removed


class Downloads:
    """Each has a ticket that the page has made up, so that asking again does not start it again."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._folder = tempfile.TemporaryDirectory(prefix="matcher-", ignore_cleanup_errors=True)
        self._jobs: dict[str, tuple[Job[Path], Path]] = {}

    def order(self, ticket: str, table: Table, format: Format, labels: pl.DataFrame | None) -> None:
        if ticket in self._jobs:
            return
        if len(self._jobs) == _MOST_KEPT:
            job, path = self._jobs.pop(next(iter(self._jobs)))
            job.cancel()
            path.unlink(missing_ok=True)
        work = self._work
        path = Path(self._folder.name, ticket, f"{Path(work.name).stem}.{table}.{format}")
        path.parent.mkdir(exist_ok=True)
        labels = None if work.is_store else labels  # which holds them itself
        self._jobs[ticket] = (
            Job(_write, work.size, path, table, work.data, work.rules, dict(work.columns), labels),
            path,
        )

    def file(self, ticket: str) -> Path:
        """Raises `Unfinished` until it is written."""
        if ticket not in self._jobs:
            raise InputError("this download is no longer kept; ask for it again")
        return self._jobs[ticket][0].result()

    def close(self) -> None:
        for job, _ in self._jobs.values():
            job.cancel()
        self._folder.cleanup()


def _write(
    path: Path,
    table: Table,
    data: str,
    rules: Path,
    columns: Columns,
    labels: pl.DataFrame | None,
    progress: Progress,
) -> Path:
    survivors: Columns | None = {} if table == "golden" else None
    result = batch.dedupe(
        data, config=rules, labels=labels, columns=columns, survivors=survivors, progress=progress
    )
    progress("Writing the file", 0, 1)
    if result.survivors is not None:
        write_table(result.survivors, path)
    else:
        write_table(result.mapping if table == "mapping" else result.table, path)
    return path
