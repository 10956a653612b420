"""The one way out for tables: files that appear whole or not at all."""

import secrets
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import polars as pl

from matcher_server.model.errors import InputError
from matcher_server.tables.workbook import write_workbook

Destination = Path | str | None
"""A file, whose suffix says the format. None and "-" are CSV on standard output."""

Writer = Callable[[pl.LazyFrame, Path], None]

_WRITERS: dict[str, Writer] = {
    ".tsv": lambda table, path: _blanks_as_null(table).sink_csv(path, separator="\t"),
    ".parquet": lambda table, path: table.sink_parquet(path),
    ".jsonl": lambda table, path: table.sink_ndjson(path),
    ".ndjson": lambda table, path: table.sink_ndjson(path),
    ".xlsx": write_workbook,
}
# CSV under one of these names would mislead whatever opens it next.
_NOT_WRITTEN = {".xls", ".xlsm", ".xlsb", ".ods", ".json", ".xml", ".gz", ".zip", ".zst"}


def write_table(table: pl.DataFrame | pl.LazyFrame, path: Destination) -> None:
    write_tables({path: table})


def write_tables(tables: Mapping[Destination, pl.DataFrame | pl.LazyFrame]) -> None:
    """Writes all of them or, if one fails, none. A lazy table is streamed."""
    check_outputs(tables)
    with ExitStack() as stack:
        for path, table in tables.items():
            write = _writer(path)
            temporary = stack.enter_context(whole_file(Path(path or "-")))
            try:
                write(table.lazy(), temporary)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None


def check_outputs(outputs: Iterable[Destination], inputs: Iterable[Path | str] = ()) -> None:
    """Refuses outputs that would overwrite an input or each other, so call it before the work."""
    sources = [Path(path) for path in inputs if str(path) != "-" and Path(path).is_file()]
    seen: set[Path] = set()
    for path in (Path(output or "-") for output in outputs):
        if path.resolve() in seen and not path.is_char_device():
            raise InputError(
                f"two outputs would both go to {'standard output' if str(path) == '-' else path}"
            )
        seen.add(path.resolve())
        if path.is_dir():
            raise InputError(f"{path}: cannot be written: it is a folder")
        if not path.parent.is_dir():
            raise InputError(f"{path}: cannot be written: there is no folder {path.parent}")
        if path.exists() and any(map(path.samefile, sources)):
            raise InputError(f"{path} is also an input, which writing would destroy; choose another name")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A temporary path that replaces `path` on success and vanishes on failure. "-" is standard output."""
    if str(path) == "-" or (path.exists() and not path.is_file()):
        with _whole_stream(path) as temporary:
            yield temporary
        return
    # Through a link we replace the file that it points to, as a plain write would.
    target = path.resolve()
    temporary = target.with_name(f".{secrets.token_hex(6)}.partial{target.suffix}")
    try:
        temporary.touch()
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    try:
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def _whole_stream(path: Path) -> Iterator[Path]:
    """For standard output, pipes and devices, which must be written to and never replaced."""
    with tempfile.TemporaryDirectory(prefix="matcher-") as folder, ExitStack() as stack:
        temporary = Path(folder, "output")
        yield temporary
        sys.stdout.flush()
        stream = sys.stdout.buffer if str(path) == "-" else stack.enter_context(path.open("wb"))
        shutil.copyfileobj(stack.enter_context(temporary.open("rb")), stream)
        stream.flush()


def _writer(path: Destination) -> Writer:
    suffix = Path(path or "-").suffix.lower()
    if suffix in _NOT_WRITTEN:
        raise InputError(f"{path}: cannot write {suffix} files; use .csv, {', '.join(_WRITERS)}")
    return _WRITERS.get(suffix, lambda table, path: _blanks_as_null(table).sink_csv(path))


def _blanks_as_null(table: pl.LazyFrame) -> pl.LazyFrame:
    """Polars would write an empty text as two quotes."""
    return table.with_columns(pl.col(pl.String).replace("", None))
