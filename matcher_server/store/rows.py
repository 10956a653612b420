"""Records as a store keeps them: one JSON object each, converted a whole table at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import orjson
import polars as pl

from matcher_server.columns.mapped_table import KEY
from matcher_server.model.errors import InputError
from matcher_server.model.records import Record, RecordKey

CHUNK_ROWS = 50_000  # read or written at once, which bounds the memory for their JSON
MAX_KEY_LENGTH = 255


@dataclass(slots=True, frozen=True)
class Rows:
    """Records on their way into a store, column by column. No key occurs twice."""

    tenants: Sequence[str]
    sources: Sequence[str]
    ids: Sequence[str]
    texts: Sequence[str]
    columns: Sequence[str]
    """The column names that the records use."""

    def __post_init__(self) -> None:
        if "" in self.columns:
            raise InputError("a column has no name")
        for kind, names in zip(
            ("tenant", "source", "id", "column name"),
            (self.tenants, self.sources, self.ids, self.columns),
            strict=True,
        ):
            check_names(kind, names)

    @classmethod
    def of_records(cls, records: Mapping[RecordKey, Record]) -> Self:
        return cls(
            tenants=[key.tenant for key in records],
            sources=[key.source for key in records],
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
                tenants=chunk_keys["tenant"].to_list(),
                sources=chunk_keys["source"].to_list(),
                ids=chunk_keys["id"].to_list(),
                texts=table.slice(start, CHUNK_ROWS).to_struct().struct.json_encode().to_list(),
                columns=table.columns,
            )


def check_names(kind: str, names: Sequence[str]) -> None:
    """Both limits are PostgreSQL's. They hold everywhere, so that data can move between stores."""
    if len(longest := max(names, key=len, default="")) > MAX_KEY_LENGTH:
        raise InputError(f"the {kind} {longest[:30]!r}... is longer than {MAX_KEY_LENGTH} characters")
    if "\0" in "".join(names):
        culprit = next(name for name in names if "\0" in name)
        raise InputError(f"the {kind} {culprit!r} holds a NUL character")


def to_record(text: str) -> Record:
    # A table's row has null for the columns that its record lacks.
    return {name: value for name, value in orjson.loads(text).items() if value is not None}


class Chunk(NamedTuple):
    """Some stored records as the database hands them over: JSON lines, and three JSON lists."""

    lines: bytes
    tenants: str
    sources: str
    ids: str


def columns_in_use(chunk: Chunk, columns: Sequence[str]) -> list[str]:
    """Those of the store's columns that these records may have. Each costs memory in every row."""
    first = chunk.lines[: chunk.lines.find(b"\n") + 1 or None]
    # A name that JSON escapes has several spellings, so it is taken to be there.
    keys = {f'"{name}":': name for name in columns if name.isprintable() and not {*name} & {'"', "\\"}}
    doubtful = [key for key in keys if key.encode() not in first]
    if not doubtful:
        return list(columns)
    lines = pl.Series([chunk.lines]).cast(pl.String)
    found = lines.str.extract_many(doubtful, overlapping=True)[0].unique()
    absent = {keys[key] for key in {*doubtful} - {*found}}
    return [name for name in columns if name not in absent]


def to_tables(chunks: Iterable[Chunk], columns: Sequence[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The records, and their keys."""
    tables, keys = [], [pl.DataFrame(schema=dict.fromkeys(KEY, pl.String))]
    for chunk in chunks:
        schema = dict.fromkeys(columns_in_use(chunk, columns), pl.String)
        # The parser leaves many small pieces with room to spare, which cost memory and slow each look-up.
        tables.append(pl.read_ndjson(chunk.lines, schema=schema).rechunk())
        keys.append(pl.DataFrame(list(map(orjson.loads, chunk[1:])), keys[0].schema, orient="col"))
        if tables[-1].height != keys[-1].height:
            raise ValueError("a record is not one line")
    if not tables:
        return pl.DataFrame(schema=dict.fromkeys(columns, pl.String)), keys[0]
    table = pl.concat(tables, how="diagonal", rechunk=False)
    return pl.DataFrame([table[name] for name in columns if name in table]), pl.concat(keys)
