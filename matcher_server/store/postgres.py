"""The shared store: a few tables in a PostgreSQL database, for servers on several machines."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from threading import Lock
from typing import Any

import orjson
import psycopg
from psycopg.conninfo import conninfo_to_dict

from matcher_server.model.errors import InputError
from matcher_server.store.base import WAIT_SECONDS, Session, Store
from matcher_server.store.errors import StoreBusy, StoreError, StoreUnavailable
from matcher_server.store.rows import CHUNK_ROWS, Chunk, Rows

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
# Without these, a connection to a machine that has vanished would hang for many minutes.
_DEFAULTS = {
    "application_name": "matcher-server",
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}
_SETTINGS = f"""
    SET lock_timeout = '{WAIT_SECONDS}s';
    SET idle_in_transaction_session_timeout = '120s';
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'"""


class _Connection:
    """A connection that is opened when needed, and again once it has broken."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        self._parameters = parameters
        self._open: psycopg.Connection[Any] | None = None

    def start(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """Run a statement that is safe to repeat. A restart of the database shows only on use."""
        if self._open is not None:
            try:
                return self.execute(sql, parameters)
            except psycopg.Error:
                if not self._open.closed:
                    raise
        self._open = psycopg.connect(**self._parameters, autocommit=True)
        self._open.execute(_SETTINGS)
        return self.execute(sql, parameters)

    def execute(self, sql: str, parameters: Sequence[Any] = (), /) -> Any:
        assert self._open is not None
        return self._open.execute(sql.replace("?", "%s"), parameters or None, binary=True)

    def roll_back(self) -> None:
        if self._open is not None:
            with suppress(psycopg.Error):
                self._open.rollback()

    def close(self) -> None:
        if self._open is not None:
            self._open.close()


class PostgresStore(Store):
    remote = True
    _schema = _SCHEMA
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
        given = _parse(url)
        self._parameters = {**_DEFAULTS, **given, "client_encoding": "utf8"}
        place = ":".join(str(given[part]) for part in ("host", "port") if part in given)
        self.name = f"postgresql://{place}/{given.get('dbname', '')}"
        self._may_create = create
        self._write_lock = Lock()
        self._feed = _Connection(self._parameters)
        self._writer = _Connection(self._parameters)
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
        with self._explained(), closing(_Connection(self._parameters)) as session:
            session.start("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield session

    @contextmanager
    def _transaction(self) -> Iterator[Session]:
        with self._write_lock, self._explained():
            try:
                # At a stricter level we would not see what the writer before us committed.
                self._writer.start("BEGIN ISOLATION LEVEL READ COMMITTED")
                self._writer.execute(_TAKE_TURN)
                created = self._may_create and not self._exists(self._writer)
                if created:
                    self._create(self._writer)
                yield self._writer
                if created:
                    self._writer.execute("ANALYZE matcher_records")
                self._writer.execute("COMMIT")
            finally:
                self._writer.roll_back()

    def _chunks(self, session: Session, table: str, source: str) -> Iterator[Chunk]:
        query, position = _CHUNK.format(table=table, source=source, rows=CHUNK_ROWS), 0
        while position is not None:
            position, *chunk = session.execute(query, (position,)).fetchone()
            if position is not None:
                yield Chunk(*chunk)

    def _put(self, session: Session, rows: Rows, numbers: range) -> int:
        # Long strings travel much faster than arrays.
        keys = (orjson.dumps(names).decode() for names in (rows.tenants, rows.ids, rows.sources))
        return int(session.execute(_PUT, (numbers.start, *keys, "\n".join(rows.texts))).rowcount)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except psycopg.errors.LockNotAvailable:
            raise StoreBusy(f"another writer has kept the store {self.name} for {WAIT_SECONDS} s") from None
        except psycopg.Error as error:
            # The further lines of an error can quote a record.
            cause = error.diag.message_primary or str(error).partition("\n")[0]
            if error.sqlstate is None or error.sqlstate.startswith(("08", "57")):
                raise StoreUnavailable(f"the database {self.name} is unavailable: {cause}") from None
            raise StoreError(f"the database {self.name} refused: {cause}") from None


def _parse(url: str) -> dict[str, Any]:
    """The URL's parts. libpq's own complaints quote the URL, password and all."""
    with suppress(psycopg.Error, UnicodeError):
        parts = conninfo_to_dict(url)
        # A bare @ or / in a password would leave the rest of it in a part that messages do show.
        shown = "".join(str(parts.get(name, "")) for name in ("host", "port", "dbname"))
        if "@" not in shown and url.partition("://")[2].partition("/")[2].count("@") == 0:
            return parts
    raise InputError(
        "the PostgreSQL URL is not valid; it should read postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
        "with any @, / or % inside a part written as %40, %2F or %25"
    )
