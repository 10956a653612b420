"""The shared store: a few tables in a PostgreSQL database, for servers on several machines."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from threading import Lock
from typing import Any, cast

import orjson
import psycopg

from matcher_server.model.errors import InputError
from matcher_server.store.base import WAIT_SECONDS, Store
from matcher_server.store.contents import Contents, Session
from matcher_server.store.errors import StoreError, StoreUnavailable
from matcher_server.store.postgres_connection import Connection, parse_url
from matcher_server.store.rows import CHUNK_ROWS, Chunk, Rows
from matcher_server.store.writer import Writer

_SCHEMA = (
    """CREATE TABLE matcher_records (
        tenant TEXT COLLATE "C", id TEXT COLLATE "C", source TEXT COLLATE "C",
        seq BIGINT NOT NULL, record TEXT,
        CONSTRAINT matcher_keys PRIMARY KEY (tenant, id, source), CONSTRAINT matcher_feed UNIQUE (seq))""",
)
_PUT = """
    INSERT INTO matcher_records (seq, tenant, id, source, record)
    SELECT ?::bigint + place - 1, tenant, id, source, record
    FROM ROWS FROM (
        json_array_elements_text(?::json), json_array_elements_text(?::json),
        json_array_elements_text(?::json), string_to_table(?, chr(10))
    ) WITH ORDINALITY AS given (tenant, id, source, record, place)
    ON CONFLICT (tenant, id, source) DO UPDATE SET seq = excluded.seq, record = excluded.record
    WHERE matcher_records.record IS DISTINCT FROM excluded.record"""
_CHUNK = """
    SELECT max(seq), convert_to(string_agg(record, chr(10)), 'UTF8'),
        json_agg(tenant)::text, json_agg(source)::text, json_agg(id)::text
    FROM (
        SELECT seq, tenant, {source}::text AS source, id, record FROM {table}
        WHERE seq > ? AND record IS NOT NULL ORDER BY seq LIMIT {rows}
    ) AS chunk"""
# An advisory lock also serves before the tables exist. Stores in other schemas have their own.
_TAKE_TURN = "SELECT pg_advisory_xact_lock(hashtext('matcher_records'), hashtext(current_schema()))"
_UNAVAILABLE = ("08", "57")  # the classes of SQLSTATE for a broken connection, and for a shutdown
_ROWS_PER_SECOND = 1000
"""The slowest pace at which a database that is still alive reads or writes many rows."""


class PostgresStore(Store):
    remote = True
    _schema = _SCHEMA
    _number_type = "BIGINT"
    # The table is changed in place, so that what other roles were granted on it stays granted.
    _setting_aside = (
        "CREATE TABLE matcher_old_records AS SELECT * FROM matcher_records",
        "CREATE INDEX ON matcher_old_records (seq)",
        "DELETE FROM matcher_records",
        "ALTER TABLE matcher_records DROP CONSTRAINT matcher_records_pkey",
        'ALTER TABLE matcher_records ADD source TEXT COLLATE "C"',
        "ALTER TABLE matcher_records ADD CONSTRAINT matcher_keys PRIMARY KEY (tenant, id, source)",
    )

    def __init__(self, url: str, *, create: bool = False) -> None:
        super().__init__()
        given = parse_url(url)
        self._connection = partial(Connection, given, self._abandoned)
        place = ":".join(str(given[part]) for part in ("host", "port") if part in given)
        self.name = f"postgresql://{place}/{given.get('dbname', '')}"
        self._may_create = create
        self._write_lock = Lock()
        self._feed = self._connection()
        self._writer = self._connection()
        with self._snapshot() as session:
            if not self._exists(session) and not create:
                raise self._missing()

    def close(self) -> None:
        with self._write_lock, self._feed_lock:
            self._feed.close()
            self._writer.close()

    def erase(self) -> None:
        """Old row versions, the log and its archives are the database's to clear away."""

    def _exists(self, session: Session) -> bool:
        # A query of the catalogue, unlike `to_regclass`, sees what was created while we waited our turn.
        found = session.execute(
            "SELECT 1 FROM pg_tables WHERE tablename = 'matcher_format' AND schemaname = current_schema()"
        ).fetchall()
        if found:
            self._check_format(session)
        return bool(found)

    def _ask(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self._feed_lock, self._explained():
            return list(self._feed.start(sql, parameters))

    @contextmanager
    def _snapshot(self) -> Iterator[Session]:
        with self._explained(), closing(self._connection()) as session:
            session.start("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield session

    @contextmanager
    def _transaction(self) -> Iterator[Session]:
        with self._write_lock, self._explained():
            try:
                # At a stricter level we would not see what the writer before us committed.
                self._writer.start("BEGIN ISOLATION LEVEL READ COMMITTED")
                self._writer.extra_seconds = WAIT_SECONDS
                self._writer.execute(_TAKE_TURN)
                self._writer.extra_seconds = 0
                created = self._may_create and not self._exists(self._writer)
                if created:
                    self._create(self._writer)
                yield self._writer
                if created:
                    self._writer.execute("ANALYZE matcher_records")
                self._writer.execute("COMMIT")
            finally:
                self._writer.roll_back()

    def _convert(self, session: Session, writer: Writer, contents: Contents) -> None:
        _allow_for(session, contents.keys.height)
        super()._convert(session, writer, contents)

    def _chunks(self, session: Session, table: str, source: str) -> Iterator[Chunk]:
        query, position = _CHUNK.format(table=table, source=source, rows=CHUNK_ROWS), 0
        _allow_for(session, CHUNK_ROWS)
        while position is not None:
            position, *chunk = session.execute(query, (position,)).fetchone()
            if position is not None:
                yield Chunk(*chunk)

    def _put(self, session: Session, rows: Rows, numbers: range) -> int:
        _allow_for(session, len(rows.ids))
        # Long strings travel much faster than arrays.
        keys = (orjson.dumps(names).decode() for names in (rows.tenants, rows.ids, rows.sources))
        return int(session.execute(_PUT, (numbers.start, *keys, "\n".join(rows.texts))).rowcount)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except psycopg.errors.LockNotAvailable:
            raise self._busy() from None
        except psycopg.Error as error:
            # The further lines of an error can quote a record.
            cause = error.diag.message_primary or str(error).partition("\n")[0]
            if error.sqlstate is None and isinstance(error, psycopg.DataError):
                raise InputError(f"the database cannot take this value: {cause}") from None
            if error.sqlstate is None or error.sqlstate.startswith(_UNAVAILABLE):
                raise StoreUnavailable(f"the database {self.name} is unavailable: {cause}") from None
            raise StoreError(f"the database {self.name} refused: {cause}") from None


def _allow_for(session: Session, rows: int) -> None:
    """The time stays allowed until the transaction ends, since its commit has those rows to flush."""
    cast(Connection, session).extra_seconds += rows / _ROWS_PER_SECOND
