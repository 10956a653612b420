"""The commands that work on plain tables: join, synonyms, interval and uniq."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from matcher_server.cli.options import PATH, config_option, output_option
from matcher_server.cli.streams import prints_to_stderr
from matcher_server.model.errors import InputError

if TYPE_CHECKING:
    from matcher_server.jobs import JobResult

all_option = click.option("--all", "all_matches", is_flag=True, help="A row for every match, best first.")


def report_options(command: Callable[..., None]) -> Callable[..., None]:
    stats = click.option("--stats", type=PATH, metavar="FILE", help="Write the counts and timings as JSON.")
    label = click.option("--label", metavar="TEXT", help="A name for this run, in the summary and the stats.")
    return output_option(stats(label(command)))


@click.command()
@click.argument("main", type=PATH)
@click.argument("lookup", type=PATH)
@click.option(
    "--key",
    "keys",
    multiple=True,
    required=True,
    metavar="COLUMN[=LOOKUP_COLUMN][:METHOD[:SETTING]][:case]",
    help="METHOD is exact, levenshtein:MIN-MAX, metaphone, double-metaphone or ROUTINE:SCORE. Repeatable.",
)
@click.option("--column", "columns", multiple=True, metavar="COLUMN", help="Add only these lookup columns.")
@all_option
@click.option("--rejects", type=PATH, metavar="FILE", help="Move the unmatched rows here: an inner join.")
@config_option
@report_options
def join(main: Path, lookup: Path, rejects: Path | None, **options: Any) -> None:
    """Add to each row of MAIN the closest row of LOOKUP on which all keys hold."""
    from matcher_server import jobs

    with _run([main, lookup], rejects, options) as run:
        with prints_to_stderr():
            result = jobs.join(main, lookup, inner=rejects is not None, **options)
        run.write(result)


@click.command()
@click.argument("file", type=PATH)
@click.option(
    "--search",
    multiple=True,
    required=True,
    metavar="COLUMN=INDEX",
    help="INDEX is a table of `word` and `synonyms` (separated by |), or `nicknames`. Repeatable.",
)
@click.option(
    "--mode",
    default="all",
    metavar="MODE",
    help="exact, any, all (default), partial, any-fuzzy or all-fuzzy.",
)
@click.option("--max-edits", default=1, show_default=True, help="Per word, in the fuzzy modes: 0 to 2.")
@click.option("--word-distance", default=1, show_default=True, help="Words allowed in between, in partial.")
@click.option("--threshold", default=0.0, show_default=True, help="The least score of a hit, from 0 to 1.")
@click.option("--limit", default=5, show_default=True, help="Hits per column.")
@click.option("--group-limit", type=int, help="Output rows per input row.  [default: as --limit]")
@report_options
def synonyms(file: Path, search: tuple[str, ...], **options: Any) -> None:
    """Find the reference words that the values in FILE stand for."""
    from matcher_server import jobs

    indexes: dict[str, str] = {}
    for text in search:
        column, _, index = text.partition("=")
        if not index or column in indexes:
            raise InputError(f"--search {text}: give each column once, as COLUMN=INDEX or COLUMN=nicknames")
        indexes[column] = index
    with _run([file, *map(Path, indexes.values())], None, options) as run:
        run.write(jobs.synonyms(file, indexes, **options))


@click.command()
@click.argument("main", type=PATH)
@click.argument("lookup", type=PATH)
@click.option("--search", required=True, metavar="COLUMN", help="The column of MAIN to look up.")
@click.option("--min", "minimum", required=True, metavar="COLUMN", help="Where ranges start. Empty is open.")
@click.option("--max", "maximum", required=True, metavar="COLUMN", help="Where ranges end. Empty is open.")
@click.option("--value", "values", multiple=True, metavar="COLUMN", help="Add only these lookup columns.")
@click.option(
    "--type",
    "value_type",
    metavar="TYPE",
    help="number, date, ip or text; decimal-point, decimal-comma, day-first or month-first to settle "
    "the spelling too. By default the bounds decide.",
)
@click.option("--exclude-min", is_flag=True, help="A range does not hold its minimum.")
@click.option("--exclude-max", is_flag=True, help="A range does not hold its maximum.")
@all_option
@click.option(
    "--rejects", type=PATH, metavar="FILE", help="Move rows with an unreadable value here, and go on."
)
@report_options
def interval(main: Path, lookup: Path, rejects: Path | None, **options: Any) -> None:
    """Add to each row of MAIN the row of LOOKUP whose range holds its value."""
    from matcher_server import jobs

    with _run([main, lookup], rejects, options) as run:
        run.write(jobs.interval(main, lookup, reject_unreadable=rejects is not None, **options))


@click.command()
@click.argument("file", type=PATH)
@click.argument("more_keys", nargs=-1, metavar="")
@click.option(
    "--key", "keys", multiple=True, metavar="COLUMN[:case]...", help="The columns to compare; by default all."
)
@click.option("--duplicates", type=PATH, metavar="FILE", help="Write the later rows of each key here.")
@click.option("--only-once", is_flag=True, help="Write only each key's second row to the duplicates.")
@click.option("--ignore-trailing-zeros", is_flag=True, help="Take 1.0 and 1.00 for the same.")
@click.option("--buffer-size", metavar="S|M|B|ROWS", help="Work on disk, holding 0.5, 1 or 2 million keys.")
@click.option("--temp-dir", type=PATH, metavar="DIR", help="Work on disk, in this folder.")
@report_options
def uniq(
    file: Path,
    keys: tuple[str, ...],
    more_keys: tuple[str, ...],
    duplicates: Path | None,
    buffer_size: str | None,
    temp_dir: Path | None,
    **options: Any,
) -> None:
    """Keep the first row of each key in FILE."""
    from matcher_server import jobs

    if more_keys and not keys:
        raise click.UsageError(f"Got unexpected extra argument ({more_keys[0]}); columns follow --key.")
    with _run([file], duplicates, options) as run:
        if buffer_size is None and temp_dir is None:
            run.write(jobs.uniq(file, keys + more_keys, **options))
        else:
            options |= {"buffer_size": buffer_size or "M", "temp_dir": temp_dir, "duplicates": duplicates}
            run.counts = jobs.uniq_on_disk(file, keys + more_keys, output=run.output, **options)


class _Run:
    """Where one run's results go, and what it counted."""

    def __init__(self, output: Path | None, rejects: Path | None) -> None:
        self.output, self.rejects = output, rejects
        self.counts: dict[str, int] = {}

    def write(self, result: "JobResult") -> None:
        from matcher_server.tables import write_tables

        write_tables({self.output: result.table} | ({self.rejects: result.rejects} if self.rejects else {}))
        self.counts = result.counts


@contextmanager
def _run(inputs: Sequence[Path], rejects: Path | None, options: dict[str, Any]) -> Iterator[_Run]:
    """Checks the outputs before a job and reports after it. Takes the `report_options` out of `options`."""
    from matcher_server.tables import check_formats, check_outputs, whole_file

    output, stats, label = options.pop("output"), options.pop("stats"), options.pop("label")
    check_formats([output, rejects])
    check_outputs([output, *filter(None, [rejects, stats])], inputs)
    job = click.get_current_context().info_name
    started, clock = datetime.now(UTC), time.perf_counter()
    with ExitStack() as stack:
        # Opened first, so that a stats file that cannot be written stops the job before it writes anything.
        stats_file = stats and stack.enter_context(whole_file(stats))
        run = _Run(output, rejects)
        yield run
        seconds = round(time.perf_counter() - clock, 3)
        if stats_file:
            report = {"job": job, "label": label, "started": started.isoformat(timespec="seconds")}
            stats_file.write_text(json.dumps(report | {"seconds": seconds, "counts": run.counts}) + "\n")
    summary = ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in run.counts.items())
    click.echo(f"{label or job}: {summary}", err=True)


COMMANDS: list[click.Command] = [join, synonyms, interval, uniq]
