"""The live-search baseline: a scratch PostgreSQL with hand-made key indexes, and with trigrams."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmarks.datasets import Query, Record
from benchmarks.invented.partners import FIELDS
from benchmarks.serving import HOST
from benchmarks.timing import Latency, time_each

if TYPE_CHECKING:
    from psycopg import Connection

# Everything fits in its buffers, and a prepared query is planned only once.
SETTINGS = {
    "listen_addresses": HOST,
    "unix_socket_directories": "''",
    "shared_buffers": "1GB",
    "maintenance_work_mem": "512MB",
    "max_wal_size": "4GB",
    "jit": "off",
    "plan_cache_mode": "force_generic_plan",
}
KEYS = [
    ["{phone}"],
    ["{email}"],
    ["{name}", "{first_name}"],
    ["{postcode}", "left({name}, 3)"],
    ["{house_number}", "left({name}, 4)"],
    ["{house_number}", "left({street}, 4)", "left({postcode}, 2)"],
    ["left({street}, 5)", "left({name}, 5)"],
]
"""Each is one B-tree index. A record is a candidate if it agrees with the query on all parts of any."""
TEXT_FIELDS = ["company", "first_name", "last_name", "street", "house_number", "postcode", "city"]
CLEANED = f"""
    CREATE TABLE partner AS SELECT
        id, house_number, postcode, lower(street) AS street, lower(first_name) AS first_name,
        lower(coalesce(company, last_name)) AS name,
        nullif(regexp_replace(phone, '\\D', '', 'g'), '0000000000') AS phone,
        nullif(lower(email), 'none@example.com') AS email,
        lower(concat_ws(' ', {", ".join(TEXT_FIELDS)})) AS text
    FROM imported
"""


def _on_column(part: str) -> str:
    return re.sub(r"{(\w+)}", r"\1", part)


def _on_parameter(part: str) -> str:
    return re.sub(r"{(\w+)}", r"%(\1)s", part)


ANY_KEY = " OR ".join(" AND ".join(f"{_on_column(p)} = {_on_parameter(p)}" for p in key) for key in KEYS)
BY_KEYS = f"""
    SELECT id FROM partner WHERE {ANY_KEY}
    ORDER BY similarity(text, %(text)s)
        + CASE WHEN email = %(email)s THEN 1 ELSE 0 END
        + CASE WHEN phone = %(phone)s THEN 0.3 ELSE 0 END DESC
    LIMIT 10
"""
BY_TRIGRAMS = "SELECT id FROM partner WHERE text %% %(text)s ORDER BY text <-> %(text)s LIMIT 10"


class Postgres:
    def __init__(self, connection: "Connection[Any]", url: str) -> None:
        self.url = url
        self._connection = connection
        self.version = connection.execute("SHOW server_version").fetchall()[0][0].split()[0]

    def load(self, records: Path) -> None:
        """Import, clean, and build the key indexes."""
        run = self._connection.execute
        run("CREATE EXTENSION pg_trgm")
        run(f"CREATE UNLOGGED TABLE imported (id text, {' text, '.join(FIELDS)} text)")
        with self._connection.cursor().copy("COPY imported FROM STDIN (FORMAT csv, HEADER)") as copy:
            copy.write(records.read_bytes())
        run(CLEANED)
        for key in KEYS:
            run(f"CREATE INDEX ON partner ({', '.join(map(_on_column, key))})")
        run("ANALYZE partner")

    def index_trigrams(self) -> None:
        self._connection.execute("CREATE INDEX ON partner USING gin (text gin_trgm_ops)")

    def settle(self) -> None:
        """Do now what it would otherwise do in the background, while queries are timed."""
        self._connection.execute("VACUUM ANALYZE")
        self._connection.execute("CHECKPOINT")

    def search(self, sql: str, queries: list[Query]) -> tuple[Latency, list[str | None]]:
        """The waits, and each query's first hit."""
        cursor = self._connection.cursor()
        latency, replies = time_each(
            lambda values: cursor.execute(sql, values, prepare=True).fetchall(),
            [_parameters(query.record) for query in queries],
        )
        return latency, [hits[0][0] if hits else None for hits in replies]


def programs() -> Path | None:
    """The folder of the server's programs, if they and the driver are installed."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found and find_spec("psycopg") else None


@contextmanager
def scratch_server(programs: Path) -> Iterator[Postgres]:
    import psycopg

    # PostgreSQL refuses to run as root.
    owner = "postgres" if os.geteuid() == 0 else None
    password, port = secrets.token_hex(), _free_port()
    with tempfile.TemporaryDirectory(prefix="matcher-postgres-") as folder:

        def run(program: str, *arguments: str) -> None:
            command = [str(programs / program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=owner, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password)
        if owner:
            shutil.chown(folder, owner)
        run(
            "initdb",
            "-N",
            "-E",
            "UTF8",
            "--locale=C.UTF-8",
            "-U",
            "peer",
            "-A",
            "password",
            "--pwfile=password",
        )
        options = " ".join(f"-c {name}={value}" for name, value in SETTINGS.items())
        run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-p {port} {options}")
        try:
            url = f"postgresql://peer:{password}@{HOST}:{port}/postgres"
            with psycopg.connect(url, autocommit=True) as connection:
                yield Postgres(connection, url)
        finally:
            run("pg_ctl", "stop", "-w", "-m", "immediate")


def _parameters(record: Record) -> dict[str, str | None]:
    """A query, cleaned as the table is."""
    values = {field: record.get(field, "").lower() for field in FIELDS}
    values |= {
        "name": values["company"] or values["last_name"],
        "phone": re.sub(r"\D", "", values["phone"]),
        "text": " ".join(values[field] for field in TEXT_FIELDS if values[field]),
    }
    return {name: value or None for name, value in values.items()}


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])
