"""A PostgreSQL server of the tests' own, and a fixture that runs a test on both kinds of store."""

import atexit
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

from matcher_server.store import open_store

PASSWORD = "hush-9f3b7c"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, programs):
        self._programs = programs
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="matcher-postgres-"))
        self.port = free_port()
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb", "-N", "-E", "UTF8", "--locale=C", "-U", "matcher", "-A", "password", "--pwfile=password"
        )
        self.start()
        atexit.register(self._remove)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "fast")

    def url(self, database):
        return f"postgresql://matcher:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"test_{secrets.token_hex(4)}"
        run_sql(self.url("postgres"), f"CREATE DATABASE {name}")
        return self.url(name)

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)

    def _remove(self):
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")
        shutil.rmtree(self._folder)


def stored_table(location):
    with open_store(location) as store:
        return store.read().table


def go_back(location):
    """Gives a function that puts a store back as it is now, as a failover to a late standby does."""
    tables = ("matcher_records", "matcher_decisions", "matcher_history")
    for table in tables:
        run_sql(location, f"CREATE TABLE earlier_{table} AS SELECT * FROM {table}")
    restore = "".join(
        f"DELETE FROM {table}; INSERT INTO {table} SELECT * FROM earlier_{table};" for table in tables
    )
    return lambda: run_sql(location, f"BEGIN; {restore} COMMIT")


def run_sql(location, statement):
    """Tamper with a store of either kind."""
    if str(location).startswith("postgresql://"):
        import psycopg

        with psycopg.connect(location, autocommit=True) as connection:
            connection.execute(statement)
    else:
        import sqlite3
        from contextlib import closing

        with closing(sqlite3.connect(location, isolation_level=None)) as connection:
            connection.executescript(statement)


@cache
def _shared_server():
    programs = [
        *filter(None, [shutil.which("initdb")]),
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")),
    ]
    if not programs or not find_spec("psycopg"):
        reason = "psycopg is not installed" if programs else "PostgreSQL's server programs are not installed"
        (pytest.fail if os.environ.get("MATCHER_REQUIRE_EXTRAS") == "1" else pytest.skip)(reason)
    return Postgres(Path(programs[0]).resolve().parent)


@pytest.fixture
def postgres():
    return _shared_server()


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    """Where a new store can be made."""
    return str(tmp_path / "partners.db") if request.param == "sqlite" else _shared_server().new_database()
