"""A connection to PostgreSQL that comes back after a failure, and never waits for ever."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from threading import Event
from time import monotonic
from typing import Any

import psycopg
from psycopg.abc import RV, PQGen
from psycopg.conninfo import conninfo_to_dict

from matcher_server.model.errors import InputError
from matcher_server.store.base import WAIT_SECONDS

ANSWER_SECONDS = 10
"""For a statement that takes milliseconds. A frozen backend's machine still answers TCP's keepalives."""

# Without these, a connection to a machine that has vanished would hang for many minutes.
_DEFAULTS = {
    "application_name": "matcher-server",
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}
_VARIABLES = {"application_name": "PGAPPNAME", "connect_timeout": "PGCONNECT_TIMEOUT"}
_SETTINGS = f"""
    SET lock_timeout = '{WAIT_SECONDS}s';
    SET idle_in_transaction_session_timeout = '120s';
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'"""
_SEARCH_PATH = re.compile(r"(?:^|\s)(?:-c\s*|--)search[_-]path=((?:\\.|\S)+)")


class NoAnswer(psycopg.OperationalError):
    """We stopped waiting, and closed the connection."""


class _Impatient(psycopg.Connection[Any]):
    seconds: float = ANSWER_SECONDS
    abandoned: Event

    def wait(self, gen: PQGen[RV], *args: Any, **options: Any) -> RV:
        return super().wait(self._in_time(gen), *args, **options)

    def _in_time(self, steps: PQGen[RV]) -> PQGen[RV]:
        """psycopg wakes a statement's steps ten times a second, even if nothing has arrived."""
        deadline = monotonic() + self.seconds
        try:
            wanted = next(steps)
            while (ready := (yield wanted)) or not (self.abandoned.is_set() or monotonic() > deadline):
                wanted = steps.send(ready)
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]
        self.pgconn.finish()
        raise NoAnswer("we are stopping" if self.abandoned.is_set() else f"no answer in {self.seconds:.0f} s")


class Connection:
    """It is opened when needed, and again once it has broken."""

    def __init__(self, given: dict[str, Any], abandoned: Event) -> None:
        defaults = {
            name: value for name, value in _DEFAULTS.items() if _VARIABLES.get(name, "") not in os.environ
        }
        self._parameters = {**defaults, **given, "client_encoding": "utf8"}
        # PgBouncer refuses or drops `options`, but passes a statement on.
        options = self._parameters.get("options", os.environ.get("PGOPTIONS", ""))
        self._search_paths = [re.sub(r"\\(.)", r"\1", path) for path in _SEARCH_PATH.findall(options)]
        if self._search_paths:
            self._parameters["options"] = _SEARCH_PATH.sub("", options).strip()
        self._abandoned = abandoned
        self._open: _Impatient | None = None
        self.extra_seconds = 0.0
        """How much longer than usual the statements from now on may take."""

    def start(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """Run a quick statement that is safe to repeat. A restart of the database shows only on use."""
        self.extra_seconds = 0
        if self._open is not None:
            try:
                return self.execute(sql, parameters)
            except psycopg.Error as error:
                if isinstance(error, NoAnswer) or not self._open.closed:
                    raise
        if self._abandoned.is_set():
            raise NoAnswer("we are stopping")
        self._open = _Impatient.connect(**self._parameters, autocommit=True)
        self._open.abandoned, self._open.seconds = self._abandoned, ANSWER_SECONDS
        try:
            self._open.execute(_SETTINGS)
            for path in self._search_paths:
                self.execute("SELECT set_config('search_path', ?, false)", (path,))
        except psycopg.Error:
            self.close()  # or it would be used with another schema
            raise
        return self.execute(sql, parameters)

    def execute(self, sql: str, parameters: Sequence[Any] = (), /) -> Any:
        assert self._open is not None
        self._open.seconds = ANSWER_SECONDS + self.extra_seconds
        return self._open.execute(sql.replace("?", "%s"), parameters or None, binary=True)

    def roll_back(self) -> None:
        if self._open is not None:
            self._open.seconds = ANSWER_SECONDS
            with suppress(psycopg.Error):
                self._open.rollback()

    def close(self) -> None:
        if self._open is not None:
            self._open.close()


def parse_url(url: str) -> dict[str, Any]:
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
