"""`uniq` for a file that does not fit in memory.

The rows wait on disk in their order. Their keys are dealt into buckets by hash, so that equal keys meet in
a bucket small enough to hold. There the keys themselves are compared, and each row's fate is noted.
"""

import math
import pickle
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from matcher_server.jobs.inputs import JobInput
from matcher_server.jobs.unique_rows import classify, counted, key_values
from matcher_server.model.errors import InputError
from matcher_server.tables import check_outputs, read_chunks, write_tables
from matcher_server.tables.reading import input_name
from matcher_server.tables.writing import Destination

BUFFER_ROWS = {"S": 500_000, "M": 1_000_000, "B": 2_000_000}
MOST_BUCKETS = 1024
UNIQUE, DUPLICATE = 1, 2


def uniq_on_disk(
    path: Path | str,
    keys: str | Sequence[str] = (),
    *,
    output: Path | str | None,
    duplicates: Path | str | None = None,
    only_once: bool = False,
    ignore_trailing_zeros: bool = False,
    buffer_size: int | str = "M",
    temp_dir: Path | None = None,
) -> dict[str, int]:
    """Writes what `uniq` gives, holding the keys of about `buffer_size` rows at once. Returns the counts."""
    buffer_rows = _buffer_rows(buffer_size)
    outputs: dict[int, Destination] = {UNIQUE: output} | ({DUPLICATE: duplicates} if duplicates else {})
    check_outputs(outputs.values(), [path])
    if temp_dir and not temp_dir.is_dir():
        raise InputError(f"{temp_dir}: there is no such folder for temporary files")

    with tempfile.TemporaryDirectory(prefix="matcher-uniq-", dir=temp_dir) as folder:
        rows, row_keys = _Spool(Path(folder, "rows")), _Spool(Path(folder, "keys"))
        for chunk in read_chunks(path):
            chunk_keys = key_values(JobInput(input_name(path), chunk), keys, ignore_trailing_zeros)
            # A key's third row in a chunk is settled already. Leaving it out keeps one very common key
            # from filling its bucket.
            first, second = classify(chunk_keys, only_once=True)
            row_keys.add(chunk_keys.with_row_index("row", offset=rows.height).filter(first | second))
            rows.add(chunk)

        fates = np.memmap(Path(folder, "fates"), dtype=np.uint8, mode="w+", shape=rows.height + 1)[:-1]
        fates[:] = 0 if only_once else DUPLICATE
        for bucket in _buckets(row_keys, buffer_rows):
            first, repeated = classify(bucket.drop("row"), only_once)
            fates[bucket["row"].filter(first)] = UNIQUE
            fates[bucket["row"].filter(repeated)] = DUPLICATE
        write_tables({destination: _rows_with(fate, fates, rows) for fate, destination in outputs.items()})
        return counted(rows.height, int((fates == UNIQUE).sum()), int((fates == DUPLICATE).sum()))


class _Spool:
    """Tables put aside in a file, to be read back one at a time in the same order."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.height = 0

    def add(self, table: pl.DataFrame) -> None:
        with self.path.open("ab") as file:
            pickle.dump(table, file)
        self.height += table.height

    def __iter__(self) -> Iterator[pl.DataFrame]:
        with self.path.open("rb") as file:
            while file.peek(1):
                yield pickle.load(file)


def _buckets(keys: _Spool, buffer_rows: int) -> Iterator[pl.DataFrame]:
    count = min(math.ceil(keys.height / buffer_rows), MOST_BUCKETS)
    buckets = [_Spool(keys.path.with_name(f"bucket-{number}")) for number in range(count)]
    for chunk in keys:
        if chunk.height:
            dealt = chunk.with_columns(bucket=chunk.drop("row").hash_rows() % count)
            for (number,), part in dealt.partition_by("bucket", as_dict=True, include_key=False).items():
                buckets[number].add(part)
    return (pl.concat(bucket) for bucket in buckets if bucket.height)


def _rows_with(fate: int, fates: NDArray[np.uint8], rows: _Spool) -> Iterator[pl.DataFrame]:
    start = 0
    for chunk in rows:
        yield chunk.filter(pl.Series(fates[start : start + chunk.height] == fate))
        start += chunk.height


def _buffer_rows(size: int | str) -> int:
    spelt = str(size).upper()
    if spelt in BUFFER_ROWS:
        return BUFFER_ROWS[spelt]
    if not spelt.isdecimal() or not int(spelt):
        raise InputError(f"the buffer size is S, M, B or a number of rows, not {size!r}")
    return int(spelt)
