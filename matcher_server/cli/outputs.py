"""Settles where the results of `dedupe` and `link` go, so that nobody's work is overwritten."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from matcher_server.batch import Deduplication, Linking
from matcher_server.batch.labels import read_labels
from matcher_server.cli.reports import print_summary
from matcher_server.model.errors import InputError
from matcher_server.tables import check_formats, check_outputs, write_tables
from matcher_server.tables.formulas import inert
from matcher_server.tuning.saving import check_replaceable, is_replaceable

if TYPE_CHECKING:
    from matcher_server.cli.spark import Streamed


class Outputs:
    """Where a run's results go. That is settled before the work, and then all appear or none."""

    def __init__(self, inputs: list[Path], options: dict[str, Any], others: list[Path | None]) -> None:
        self._main, self._review, self._rules = map(options.pop, ("output", "review", "save_rules"))
        if self._rules and options["config"]:
            raise InputError("--save-rules saves tuned rules, and with --config nothing is tuned")
        inputs = [*inputs, *filter(None, [options["labels"]])]
        main = self._main
        check_formats([main, self._review, *others])
        if main and str(main) != "-" and (main.is_file() or not main.exists()):
            self._review = self._review or _free_path(main, f".review{main.suffix}", _has_no_labels, inputs)
            if not options["config"]:
                self._rules = self._rules or _free_path(main, ".rules", is_replaceable, inputs)
        check_outputs([main, *filter(None, [self._review, *others])], inputs)
        if self._review and not _has_no_labels(self._review):
            raise InputError(f"{self._review} holds labels or is no review file; choose another name")
        if self._rules:
            check_replaceable(self._rules)

    def write(self, result: "Deduplication | Linking | Streamed", others: Mapping[Path | None, Any]) -> None:
        tables = {path: table for path, table in others.items() if path}
        if review := self._review:
            chunks = [result.review] if isinstance(result.review, pl.DataFrame) else result.review
            tables[review] = (inert(chunk, review) for chunk in chunks)
        with ExitStack() as stack:
            if result.tuning and self._rules:
                stack.enter_context(result.tuning.saving(self._rules))
            write_tables({self._main: result.table, **tables})
        print_summary(result.summary, {"Review": self._review, "Rules": result.tuning and self._rules})


def _free_path(main: Path, ending: str, is_free: Callable[[Path], bool], inputs: list[Path]) -> Path:
    """A name beside the main output that holds nobody's work."""
    stems = (main.stem if number == 1 else f"{main.stem}-{number}" for number in count(1))
    paths = (main.with_name(stem + ending) for stem in stems)
    return next(path for path in paths if path.resolve() not in map(Path.resolve, inputs) and is_free(path))


def _has_no_labels(review: Path) -> bool:
    if not review.is_file() or not review.stat().st_size:
        return True
    try:
        return read_labels(review).is_empty()
    except InputError:  # not a review file of ours
        return False
