"""Records as a store keeps them: one JSON object each, converted a whole table at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import orjson
import polars as pl

from matcher_server.model.errors import InputError
from matcher_server.model.records import Record, RecordKey

CHUNK_ROWS = 50_000
MAX_KEY_LENGTH = 255


@dataclass(slots=True, frozen=True)
class Rows:
    """Records on their way into a store, column by column. No key occurs twice."""

    tenants: Sequence[str]
    ids: Sequence[str]
    texts: Sequence[str]
    columns: Sequence[str]
    """The column names that the records use."""

    def __post_init__(self) -> None:
        if "" in self.columns:
            raise InputError("a column has no name")
        # Both limits are PostgreSQL's. They hold everywhere, so that data can move between stores.
        for kind, names in (("tenant", self.tenants), ("id", self.ids), ("column name", self.columns)):
            if len(longest := max(names, key=len, default="")) > MAX_KEY_LENGTH:
                raise InputError(f"the {kind} {longest[:30]!r}... is longer than {MAX_KEY_LENGTH} characters")
            if "\0" in "".join(names):
                culprit = next(name for name in names if "\0" in name)
                raise InputError(f"the {kind} {culprit!r} holds a NUL character")

    @classmethod
    def of_records(cls, records: Mapping[RecordKey, Record]) -> Self:
        return cls(
            tenants=[key.tenant for key in records],
            ids=[key.id for key in records],
            texts=[orjson.dumps(record).decode() for record in records.values()],
            columns=list(dict.fromkeys(name for record in records.values() for name in record)),
        )

    @classmethod
    def of_table(cls, table: pl.DataFrame, keys: pl.DataFrame) -> Iterator[Self]:
        # An empty table still has columns to tell of.
        for start in range(0, max(table.height, 1), CHUNK_ROWS):
            chunk_keys = keys.slice(start, CHUNK_ROWS)
            yield cls(
                tenants=chunk_keys["tenant"].fill_null("").to_list(),
                ids=chunk_keys["id"].to_list(),
                texts=table.slice(start, CHUNK_ROWS).to_struct().struct.json_encode().to_list(),
                columns=table.columns,
            )


def to_record(text: str) -> Record:
    # A table's row has null for the columns that its record lacks.
    return {name: value for name, value in orjson.loads(text).items() if value is not None}


def to_table(chunks: Iterable[bytes], columns: Sequence[str]) -> pl.DataFrame:
    """A table from chunks of JSON lines."""
    schema = dict.fromkeys(columns, pl.String)
    # The parser leaves many small pieces with room to spare, which cost memory and slow each look-up.
    parts = [pl.read_ndjson(chunk, schema=schema).rechunk() for chunk in chunks]
    return pl.concat(parts, rechunk=False) if parts else pl.DataFrame(schema=schema)
