"""What every store does, in the SQL that SQLite and PostgreSQL share.

Each key has one row, which carries the number of its last change (`seq`); a deleted record leaves
its key behind with no record. The feed of changes is then just the rows above a number. Writers
take turns and draw their numbers during their turn, so numbers become visible in order and a
follower can never step over one that is still to be committed.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from threading import Lock
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import polars as pl

from matcher_server.model.errors import InputError
from matcher_server.model.records import Record, RecordKey
from matcher_server.store.errors import StoreError
from matcher_server.store.rows import Rows, to_record, to_table

FORMAT = 1
WAIT_SECONDS = 30
"""How long a writer waits for its turn."""
MAX_COLUMNS = 500
"""Each column costs memory for every record, so one careless client must not add them without end."""

_POSITION = "SELECT coalesce(max(seq), 0) FROM matcher_records"
_CHANGES = "SELECT seq, tenant, id, record FROM matcher_records"


class Session(Protocol):
    """A database connection. Parameters are marked with `?`."""

    def execute(self, sql: str, parameters: Sequence[Any] = ..., /) -> Any: ...


class Change(NamedTuple):
    position: int
    key: RecordKey
    record: Record | None
    """None if the record was deleted."""


class Contents(NamedTuple):
    """A store's records at one moment."""

    table: pl.DataFrame
    position: int
    samples: list[Change]
    """The oldest and the newest record with their keys, if there are any."""


class Store(ABC):
    """Durable records under their keys. Any thread may call any method."""

    remote: ClassVar[bool]
    """Whether asking for changes crosses a network, and so is too slow to do before each search."""
    name: str
    """For messages; never holds a password."""

    def __init__(self) -> None:
        self._feed_lock = Lock()

    def read(self) -> Contents:
        with self._snapshot() as session:
            try:
                table = to_table(self._chunks(session), _columns(session))
            except pl.exceptions.PolarsError:
                # The parser's message would quote the record.
                raise self._damaged("a record is unreadable") from None
            return Contents(table, _position(session), self._samples(session))

    def position(self) -> int:
        """The number of the last change."""
        return int(self._ask(_POSITION)[0][0])

    def changes(self, after: int, limit: int) -> list[Change]:
        """What became of the keys that changed after a position, oldest first."""
        rows = self._ask(f"{_CHANGES} WHERE seq > ? ORDER BY seq LIMIT ?", (after, limit))
        return self._decode(rows) if rows else []

    @contextmanager
    def writing(self) -> Iterator["Writer"]:
        """One transaction, during which nobody else writes. It is durable once the block ends."""
        with self._transaction() as session:
            yield Writer(self, session)

    def _samples(self, session: Session) -> list[Change]:
        present = f"{_CHANGES} WHERE seq > 0 AND record IS NOT NULL ORDER BY seq"
        return self._decode(
            [row for end in ("ASC", "DESC") for row in session.execute(f"{present} {end} LIMIT 1")]
        )

    def _decode(self, rows: list[Any]) -> list[Change]:
        try:
            return [
                Change(seq, RecordKey(tenant, id), None if text is None else to_record(text))
                for seq, tenant, id, text in rows
            ]
        except ValueError:
            raise self._damaged("a record is unreadable") from None

    def _remove(self, session: Session, key: RecordKey, number: int) -> bool:
        cursor = session.execute(
            "UPDATE matcher_records SET seq = ?, record = NULL "
            "WHERE tenant = ? AND id = ? AND record IS NOT NULL",
            (number, *key),
        )
        return bool(cursor.rowcount)

    def _create(self, session: Session, schema: Sequence[str]) -> None:
        session.execute("CREATE TABLE matcher_format (version INTEGER NOT NULL)")
        session.execute("INSERT INTO matcher_format VALUES (?)", (FORMAT,))
        session.execute("CREATE TABLE matcher_columns (place INTEGER PRIMARY KEY, name TEXT NOT NULL)")
        for statement in schema:
            session.execute(statement)

    def _check_format(self, session: Session) -> None:
        (version,) = session.execute("SELECT max(version) FROM matcher_format").fetchone()
        if version != FORMAT:
            raise InputError(
                f"the store {self.name} has format {version}, and this version of matcher-server "
                f"reads only format {FORMAT}; upgrade matcher-server"
            )

    def _missing(self) -> InputError:
        return InputError(f"there is no store at {self.name}; `matcher load FILE --store STORE` creates one")

    def _damaged(self, symptom: str) -> StoreError:
        return StoreError(f"the store {self.name} is damaged ({symptom}); restore it from a backup")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_failure: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def erase(self) -> None:
        """Wipe what the store's own files still hold of deleted records, where that is possible now."""

    @abstractmethod
    def _ask(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """The rows of one quick query on what is committed."""

    @abstractmethod
    def _snapshot(self) -> AbstractContextManager[Session]:
        """A connection of its own, on which the store stands still."""

    @abstractmethod
    def _transaction(self) -> AbstractContextManager[Session]:
        """The writer's turn. It creates the store if the store was opened for that."""

    @abstractmethod
    def _chunks(self, session: Session) -> Iterator[bytes]:
        """All records, as chunks of JSON lines."""

    @abstractmethod
    def _put(self, session: Session, rows: Rows, numbers: range) -> int:
        """Write the rows that differ from what is stored, and count them."""


class Writer:
    """The changes of one transaction."""

    # A number from here on always takes eight bytes, so that it never makes a row of SQLite's grow.
    _FIRST_NUMBER = 2**47

    def __init__(self, store: Store, session: Session) -> None:
        self._store = store
        self._session = session
        self._next = max(_position(session) + 1, self._FIRST_NUMBER)

    def put(self, rows: Rows) -> int:
        """Add or replace records. Returns how many of them were new or different."""
        self._keep_tenants_consistent(rows.tenants)
        self._add_columns(rows.columns)
        return self._store._put(self._session, rows, self._draw(len(rows.ids)))

    def remove(self, key: RecordKey) -> bool:
        return self._store._remove(self._session, key, self._draw(1)[0])

    def samples(self) -> list[Change]:
        return self._store._samples(self._session)

    def _draw(self, count: int) -> range:
        self._next += count
        return range(self._next - count, self._next)

    def _keep_tenants_consistent(self, tenants: Sequence[str]) -> None:
        """Records without a tenant could never be found again beside records with one."""
        if "" in tenants and (any(tenants) or self._holds("tenant > ''")):
            raise InputError("this data has tenants, so every record must name its tenant")
        if any(tenants) and self._holds("tenant = ''"):
            raise InputError(
                "the stored records have no tenant, so this one cannot have one; "
                "load the data with its tenant column into a new store"
            )

    def _holds(self, condition: str) -> bool:
        query = f"SELECT 1 FROM matcher_records WHERE {condition} AND record IS NOT NULL ORDER BY tenant, id"
        return bool(self._session.execute(f"{query} LIMIT 1").fetchall())

    def _add_columns(self, names: Sequence[str]) -> None:
        # Nearly always all are known. Each row fetched would hand the GIL to a busy event loop and back.
        count = f"SELECT count(*) FROM matcher_columns WHERE name IN ({', '.join('?' * len(names))})"
        if not names or self._session.execute(count, names).fetchall()[0][0] == len(names):
            return
        known = set(_columns(self._session))
        new = [name for name in names if name not in known]
        if len(known) + len(new) > MAX_COLUMNS:
            raise InputError(f"a store holds at most {MAX_COLUMNS} column names; {new[-1]!r} is one too many")
        for place, name in enumerate(new, len(known)):
            self._session.execute("INSERT INTO matcher_columns VALUES (?, ?)", (place, name))


def _position(session: Session) -> int:
    return int(session.execute(_POSITION).fetchall()[0][0])


def _columns(session: Session) -> list[str]:
    return [name for (name,) in session.execute("SELECT name FROM matcher_columns ORDER BY place")]
