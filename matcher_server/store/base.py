"""What every store does, in the SQL that SQLite and PostgreSQL share.

Each key has one row, which carries the number of its last change (`seq`); a deleted record leaves
its key behind with no record. The feed of changes is then just the rows above a number. Writers
take turns and draw their numbers during their turn, so numbers become visible in order and a
follower can never step over one that is still to be committed.

A database that goes back to an older copy hands the same numbers out again. So each transaction also
leaves a random stamp at its last number, by which a follower can tell that its past is still the store's.
"""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from threading import Event, Lock
from typing import Any, ClassVar, Protocol, Self

import orjson
import polars as pl

from matcher_server.columns.mapped_table import KEY
from matcher_server.columns.readings import Reading
from matcher_server.columns.sources import Remembered
from matcher_server.model.errors import InputError
from matcher_server.model.records import Record, RecordKey
from matcher_server.store.contents import Change, Contents, Moment, Rekey, keep_keys
from matcher_server.store.errors import NoStore, StoreError
from matcher_server.store.rows import Chunk, Rows, columns_in_use, to_record, to_tables

FORMAT = 2
OLDEST_FORMAT = 1
"""Format 1 had no sources. It is read as it is, and converted in the transaction of its first write."""
WAIT_SECONDS = 30
"""How long a writer waits for its turn."""
MAX_COLUMNS = 500
"""Each column costs memory for every record, so one careless client must not add them without end."""

_POSITION = "SELECT coalesce(max(seq), 0) FROM matcher_records"
_STAMP_AT = "SELECT stamp FROM matcher_history WHERE seq = "
_CHANGES = f"SELECT seq, tenant, id, source, record, ({_STAMP_AT} own.seq) FROM matcher_records AS own"
_HOLDS = f"SELECT ({_STAMP_AT} ?), ({_POSITION})"
_HISTORY = "CREATE TABLE matcher_history (seq {key} PRIMARY KEY, stamp BIGINT NOT NULL)"
_STAMPS_KEPT = 100_000
"""A follower that is more transactions behind than this reads the store afresh."""
_PRUNE_ONE_IN = 1000
_ALL_READINGS = "SELECT source, readings FROM matcher_readings ORDER BY source"
_READINGS = "CREATE TABLE matcher_readings (source TEXT PRIMARY KEY, readings TEXT NOT NULL)"


class Session(Protocol):
    """A database connection. Parameters are marked with `?`."""

    def execute(self, sql: str, parameters: Sequence[Any] = ..., /) -> Any: ...


class Store(ABC):
    """Durable records under their keys. Any thread may call any method."""

    remote: ClassVar[bool]
    """Whether asking for changes crosses a network, and so is too slow to do before each search."""
    _schema: ClassVar[Sequence[str]]
    """Creates the table of records."""
    _number_type: ClassVar[str]
    """For a primary key of 64 bits."""
    _setting_aside: ClassVar[Sequence[str]]
    """Moves format 1's rows to `matcher_old_records`, and leaves an empty table of the present format."""
    name: str
    """For messages; never holds a password."""

    def __init__(self) -> None:
        self._feed_lock = Lock()
        self._abandoned = Event()
        self._is_current = False
        """Whether a writer has seen that the store is of the present format."""

    def read(self, rekey: Rekey = keep_keys) -> Contents:
        with self._snapshot() as session:
            return self._read(session, rekey)

    def readings(self) -> Remembered:
        """How each source's columns are read, in a store of the present format."""
        return _decoded_readings(self._ask(_ALL_READINGS))

    def is_old(self) -> bool:
        return bool(self._ask("SELECT max(version) FROM matcher_format")[0][0] != FORMAT)

    def position(self) -> int:
        """The number of the last change."""
        return int(self._ask(_POSITION)[0][0])

    def holds(self, moment: Moment) -> bool:
        """Whether that moment is part of the store's history. After a restore or a failover it may not be."""
        return _is_held(moment, self._ask(_HOLDS, (moment.position,)))

    def last_stamp(self) -> int | None:
        return self._ask(f"SELECT ({_STAMP_AT} ({_POSITION}))")[0][0]  # type: ignore[no-any-return]

    def abandon(self) -> None:
        """From now on, a call fails rather than wait for the database or for another writer."""
        self._abandoned.set()

    def changes(self, after: int, limit: int) -> list[Change]:
        """What became of the keys that changed after a position, oldest first."""
        rows = self._ask(f"{_CHANGES} WHERE seq > ? ORDER BY seq LIMIT ?", (after, limit))
        return self._decode(rows) if rows else []

    @contextmanager
    def writing(self, rekey: Rekey = keep_keys) -> Iterator["Writer"]:
        """One transaction, during which nobody else writes. It is durable once the block ends."""
        with self._transaction() as session:
            writer = Writer(self, session)
            if not self._is_current and _format(session) == FORMAT:
                self._is_current = True
            elif not self._is_current:
                self._convert(session, writer, self._read(session, rekey))
            yield writer
            writer._leave_stamp()

    def _read(self, session: Session, rekey: Rekey) -> Contents:
        is_old = _format(session) != FORMAT
        try:
            chunks = self._chunks(session, "matcher_records", "''" if is_old else "source")
            table, keys = to_tables(chunks, _columns(session))
        except (pl.exceptions.PolarsError, ValueError):
            # The parser's message would quote the record.
            raise self._damaged("a record is unreadable") from None
        if not is_old:
            position = _position(session)
            ((stamp, _),) = session.execute(_HOLDS, (position,)).fetchall()
            return Contents(table, keys, _readings(session), position, self._samples(session), stamp=stamp)

        def fetch(key: RecordKey) -> Record:
            found = session.execute("SELECT record FROM matcher_records WHERE tenant = ? AND id = ?", key[:2])
            return to_record(found.fetchall()[0][0])

        return rekey(Contents(table, keys, {}, _position(session), [], is_old), fetch)

    def _convert(self, session: Session, writer: "Writer", contents: Contents) -> None:
        """Every record is written again, text for text. The transaction makes that all or nothing."""
        for statement in (*self._setting_aside, _READINGS, _HISTORY.format(key=self._number_type)):
            session.execute(statement)
        done = 0
        for chunk in self._chunks(session, "matcher_old_records", "''"):
            texts = [line.rstrip() for line in chunk.lines.decode().split("\n")]
            tenants, sources, ids = (contents.keys[name].slice(done, len(texts)).to_list() for name in KEY)
            done += writer.put(Rows(tenants, sources, ids, texts, ()))
        if done != contents.keys.height:
            raise StoreError(
                f"the store {self.name} was left as it is: not all its records could be converted"
            )
        writer.remember(contents.readings)
        session.execute("DROP TABLE matcher_old_records")
        session.execute("UPDATE matcher_format SET version = ?", (FORMAT,))

    def _samples(self, session: Session) -> list[Change]:
        present = f"{_CHANGES} WHERE seq > 0 AND record IS NOT NULL ORDER BY seq"
        return self._decode(
            [row for end in ("ASC", "DESC") for row in session.execute(f"{present} {end} LIMIT 1")]
        )

    def _decode(self, rows: list[Any]) -> list[Change]:
        try:
            return [
                Change(seq, RecordKey(tenant, id, source), None if text is None else to_record(text), stamp)
                for seq, tenant, id, source, text, stamp in rows
            ]
        except ValueError:
            raise self._damaged("a record is unreadable") from None

    def _remove(self, session: Session, key: RecordKey, number: int) -> bool:
        cursor = session.execute(
            "UPDATE matcher_records SET seq = ?, record = NULL "
            "WHERE tenant = ? AND id = ? AND source = ? AND record IS NOT NULL",
            (number, *key),
        )
        return bool(cursor.rowcount)

    def _create(self, session: Session) -> None:
        session.execute("CREATE TABLE matcher_format (version INTEGER NOT NULL)")
        session.execute("INSERT INTO matcher_format VALUES (?)", (FORMAT,))
        session.execute("CREATE TABLE matcher_columns (place INTEGER PRIMARY KEY, name TEXT NOT NULL)")
        for statement in (*self._schema, _READINGS, _HISTORY.format(key=self._number_type)):
            session.execute(statement)

    def _check_format(self, session: Session) -> None:
        if (version := _format(session)) not in range(OLDEST_FORMAT, FORMAT + 1):
            raise InputError(
                f"the store {self.name} has format {version}, and this version of matcher-server "
                f"reads only formats up to {FORMAT}; upgrade matcher-server"
            )

    def _missing(self) -> NoStore:
        return NoStore(f"there is no store at {self.name}; `matcher load FILE --store STORE` creates one")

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
    def _chunks(self, session: Session, table: str, source: str) -> Iterator[Chunk]:
        """All the table's records, always in the same order. `source` is the SQL that gives their source."""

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
        self.start = _position(session)
        """The position before this transaction."""
        self.stamp = secrets.randbits(62)
        self._next = max(self.start + 1, self._FIRST_NUMBER)

    def put(self, rows: Rows) -> int:
        """Add or replace records. Returns how many of them were new or different."""
        self._keep_tenants_consistent(rows.tenants)
        self._add_columns(rows.columns)
        return self._store._put(self._session, rows, self._draw(len(rows.ids)))

    def remove(self, key: RecordKey) -> bool:
        # No stored key has a NUL, and PostgreSQL cannot even be asked for one.
        return "\0" not in "".join(key) and self._store._remove(self._session, key, self._draw(1)[0])

    def remember(self, readings: Remembered) -> None:
        """Keep how these sources' columns are read."""
        known = _readings(self._session)
        for source, own in readings.items():
            if list(own) == known.get(source):
                continue
            self._session.execute("DELETE FROM matcher_readings WHERE source = ?", (source,))
            self._session.execute(
                "INSERT INTO matcher_readings VALUES (?, ?)", (source, orjson.dumps(own).decode())
            )
            # Followers look at the readings only when a record has changed, and perhaps none will.
            if source in known:
                self._session.execute(
                    f"UPDATE matcher_records SET seq = ? WHERE seq = ({_POSITION})", list(self._draw(1))
                )

    def samples(self) -> list[Change]:
        return self._store._samples(self._session)

    def holds(self, moment: Moment) -> bool:
        """As `Store.holds`, for this connection, which in a failover may lead to another machine."""
        return _is_held(moment, self._session.execute(_HOLDS, (moment.position,)).fetchall())

    def _leave_stamp(self) -> None:
        self._session.execute(
            f"INSERT INTO matcher_history SELECT ({_POSITION}), ? WHERE ({_POSITION}) > ? "
            "ON CONFLICT (seq) DO UPDATE SET stamp = excluded.stamp",
            (self.stamp, self.start),
        )
        if self.stamp % _PRUNE_ONE_IN == 0:
            oldest = f"SELECT seq FROM matcher_history ORDER BY seq DESC LIMIT 1 OFFSET {_STAMPS_KEPT}"
            self._session.execute(f"DELETE FROM matcher_history WHERE seq <= ({oldest})")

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
        known = _columns(self._session)
        if len({*known, *names}) > MAX_COLUMNS:
            # Names that only deleted records had make room.
            chunks = self._store._chunks(self._session, "matcher_records", "source")
            used = {name for chunk in chunks for name in columns_in_use(chunk, known)}
            known = [name for name in known if name in used]
        if len(every := list(dict.fromkeys([*known, *names]))) > MAX_COLUMNS:
            raise InputError(
                f"a store holds at most {MAX_COLUMNS} column names; {every[-1]!r} is one too many"
            )
        self._session.execute("DELETE FROM matcher_columns")
        rows = ", ".join(f"({place}, ?)" for place in range(len(every)))
        self._session.execute(f"INSERT INTO matcher_columns VALUES {rows}", every)


def _is_held(moment: Moment, answer: list[Any]) -> bool:
    ((stamp, last),) = answer
    return bool(stamp == moment.stamp and last >= moment.position)


def _position(session: Session) -> int:
    return int(session.execute(_POSITION).fetchall()[0][0])


def _format(session: Session) -> int:
    return int(session.execute("SELECT max(version) FROM matcher_format").fetchall()[0][0])


def _readings(session: Session) -> Remembered:
    return _decoded_readings(session.execute(_ALL_READINGS).fetchall())


def _decoded_readings(rows: list[Any]) -> Remembered:
    return {source: [Reading(**each) for each in orjson.loads(text)] for source, text in rows}


def _columns(session: Session) -> list[str]:
    return [name for (name,) in session.execute("SELECT name FROM matcher_columns ORDER BY place")]
