"""The commands that match whole files: dedupe, link, tune and evaluate."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from matcher_server.cli.options import (
    PATH,
    Named,
    assignments,
    columns_option,
    config_option,
    named_files,
    output_option,
)
from matcher_server.model.errors import InputError

labels_option = click.option(
    "--labels", type=PATH, metavar="FILE", help="Decided pairs: left_id, right_id, label."
)


def matching_options(command: Callable[..., None]) -> Callable[..., None]:
    review = click.option(
        "--review", type=PATH, metavar="FILE", help="Suspect pairs. Default: OUT.review.csv"
    )
    rules = click.option("--save-rules", type=PATH, metavar="DIR", help="The tuned rules. Default: OUT.rules")
    across = click.option("--across-tenants", is_flag=True, help="Pair records of different tenants too.")
    engine = click.option(
        "--engine", type=click.Choice(["local", "spark"]), default="local", show_default=True
    )
    spark = click.option(
        "--spark",
        multiple=True,
        callback=assignments,
        metavar="NAME=VALUE",
        help="A setting for --engine spark, such as spark.master=yarn. Repeatable.",
    )
    level = click.option(
        "--level",
        type=click.Choice(["partner", "organisation"]),
        default="partner",
        show_default=True,
        help="partner: safe to merge. organisation: one company, whatever its addresses and departments.",
    )
    command = level(engine(spark(command)))
    return output_option(config_option(labels_option(columns_option(review(rules(across(command)))))))


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """A run makes few cycles, yet would have its huge lists searched for them again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # or the next collection would make up for all that were left out
        gc.enable()


def _start_on(first_file: Path, engine: str) -> None:
    """Call it before importing the rest, which takes about as long as reading a million rows."""
    if engine == "local":
        context = click.get_current_context()
        context.with_resource(_without_garbage_collection())
        from matcher_server.tables.ahead import reading_ahead
        from matcher_server.tables.reading import read_table

        context.with_resource(reading_ahead(first_file, read_table))


def _spark_settings(options: dict[str, Any]) -> dict[str, str] | None:
    """Takes the choice of engine out of the options. None is the local one."""
    engine, settings = options.pop("engine"), options.pop("spark")
    if settings and engine != "spark":
        raise InputError("--spark needs --engine spark")
    return settings if engine == "spark" else None


@click.command()
@click.argument("file", nargs=-1, required=True, callback=named_files)
@matching_options
@click.option(
    "--previous",
    type=PATH,
    metavar="FILE",
    help="An earlier result or mapping, whose cluster names and survivors are kept.",
)
@click.option("--survivors", type=PATH, metavar="FILE", help="Write one golden record per cluster.")
@click.option("--mapping", type=PATH, metavar="FILE", help="Write each id with the id that survives it.")
@click.option(
    "--keep",
    multiple=True,
    callback=assignments,
    metavar="COLUMN=RULE",
    help="survivor (default), most-common, longest, latest:COLUMN, earliest:COLUMN, highest:COLUMN or "
    "source:COLUMN=BEST,NEXT. * is every other column, and the last four then choose the survivor too.",
)
def dedupe(
    file: list[Named], survivors: Path | None, mapping: Path | None, keep: dict[str, str], **options: Any
) -> None:
    """Give every row a cluster. Without --config, rules are tuned on the rows first.

    FILE may be a store, whose decisions then hold. Several files are several sources, and SOURCE=FILE
    names one.
    """
    _start_on(Path(file[0].location), options["engine"])
    from matcher_server import batch
    from matcher_server.batch.named_tables import NamedTable
    from matcher_server.cli.outputs import Outputs
    from matcher_server.cli.progress import progress_bars
    from matcher_server.store import is_store

    if keep and not (survivors or mapping):
        raise InputError("--keep needs --survivors FILE or --mapping FILE")
    paths = [Path(each.location) for each in file]
    outputs = Outputs([*paths, *filter(None, [options["previous"]])], options, [survivors, mapping])
    options["survivors"] = keep if survivors or keep else None
    if (settings := _spark_settings(options)) is not None:
        if options.pop("previous") or len(file) > 1 or file[0].source or is_store(file[0].location):
            raise InputError("--engine spark takes one table file, with no name and no --previous")
        from matcher_server.cli.spark import on_spark

        with on_spark(paths, settings, options) as streamed:
            outputs.write(streamed, {survivors: streamed.survivors, mapping: mapping and streamed.mapping()})
        return
    with progress_bars() as progress:
        result = batch.dedupe([NamedTable(*each) for each in file], progress=progress, **options)
    outputs.write(result, {survivors: result.survivors, mapping: mapping and result.mapping})


@click.command()
@click.argument("left", type=PATH)
@click.argument("right", type=PATH)
@matching_options
@click.option("--mode", type=click.Choice(["best", "all", "one-to-one"]), default="best", show_default=True)
@click.option("--unmatched-left", type=PATH, metavar="FILE", help="Write the rows of LEFT without a link.")
@click.option("--unmatched-right", type=PATH, metavar="FILE", help="Write the rows of RIGHT without a link.")
def link(
    left: Path, right: Path, unmatched_left: Path | None, unmatched_right: Path | None, **options: Any
) -> None:
    """Find the rows of LEFT in RIGHT. Their columns may be named differently."""
    _start_on(left, options["engine"])
    from matcher_server import batch
    from matcher_server.cli.outputs import Outputs
    from matcher_server.cli.progress import progress_bars

    outputs = Outputs([left, right], options, [unmatched_left, unmatched_right])
    if (settings := _spark_settings(options)) is not None:
        from matcher_server.cli.spark import on_spark

        with on_spark([left, right], settings, options) as streamed:
            outputs.write(
                streamed, dict(zip((unmatched_left, unmatched_right), streamed.unmatched, strict=True))
            )
        return
    with progress_bars() as progress:
        result = batch.link(left, right, progress=progress, **options)
    outputs.write(result, {unmatched_left: result.unmatched_left, unmatched_right: result.unmatched_right})


@click.command()
@click.argument("file")
@click.option("-o", "--output", type=PATH, required=True, metavar="DIR", help="The rule folder to write.")
@click.option("--config", type=PATH, metavar="DIR", help="Rules to start from. Their patterns are kept.")
@labels_option
@columns_option
def tune(file: str, output: Path, **options: Any) -> None:
    """Write rules fitted to FILE, which may be a store, with no labels needed."""
    from matcher_server import batch
    from matcher_server.cli.progress import progress_bars
    from matcher_server.cli.reports import print_summary
    from matcher_server.tuning.saving import check_replaceable

    check_replaceable(output)
    if options["config"] and options["config"].resolve() == output.resolve():
        raise InputError("the tuned rules need a folder other than the one that they start from")
    with progress_bars() as progress:
        tuning = batch.tune(file, progress=progress, **options)
    tuning.save(output)
    print_summary(tuning.summary, {"Rules": output})


@click.command()
@click.argument("file", type=PATH)
@click.option("--truth", type=PATH, metavar="FILE", help="id and entity, or a labels file.")
@config_option
@click.option("--against", type=PATH, metavar="DIR", help="Other rules, to see what changes.")
@columns_option
@click.option("--missed", type=PATH, metavar="FILE", help="Write the true pairs that no window key caught.")
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Write the records that join and split.")
def evaluate(
    file: Path, truth: Path | None, missed: Path | None, output: Path | None, **options: Any
) -> None:
    """Score `dedupe` on FILE against the truth, or list what changes against other rules."""
    from matcher_server import batch
    from matcher_server.cli.progress import progress_bars
    from matcher_server.cli.reports import print_evaluation
    from matcher_server.tables import check_outputs, write_tables
    from matcher_server.tables.formulas import inert

    if not truth and not options["against"]:
        raise InputError("evaluate needs --truth FILE, --against DIR, or both")
    if missed and not truth:
        raise InputError("--missed needs --truth FILE")
    if output and not options["against"]:
        raise InputError("-o needs --against DIR")
    check_outputs([path for path in (missed, output) if path], [path for path in (file, truth) if path])
    with progress_bars() as progress:
        found = batch.evaluate(file, truth, progress=progress, **options)
    evaluation, change = (found, found.rule_change) if isinstance(found, batch.Evaluation) else (None, found)
    tables = {}
    if missed and evaluation:
        tables[missed] = inert(evaluation.missed, missed)
    if output and change:
        tables[output] = change.records
    write_tables(tables)
    if str(output) != "-":  # or the report would run into the table
        print_evaluation(evaluation, change)


COMMANDS: list[click.Command] = [dedupe, link, tune, evaluate]
