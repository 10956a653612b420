import os
import signal
import threading
import time
import traceback
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

from matcher_server.model.errors import MatcherError
from matcher_server.store import StoreUnavailable, open_store
from tests.live.partners import JOHN, load
from tests.server.harness import Server
from tests.store.databases import PASSWORD, run_sql
from tests.store.test_stores import put, stored


@pytest.mark.parametrize(
    "spoil",
    [
        lambda url: url + "_missing",
        lambda url: url + "?nonsense=1",
        lambda url: url.replace(PASSWORD, f"wrong{PASSWORD}"),
        lambda url: url.replace(PASSWORD, f"a@{PASSWORD}"),
        lambda url: url.replace(PASSWORD, f"a/{PASSWORD}"),
        lambda url: url.replace(PASSWORD, f"%zz{PASSWORD}"),
        lambda url: url.replace("127.0.0.1", "[127.0.0.1"),
        lambda url: url.replace("postgresql", "postgresql+psycopg"),
        lambda url: url.replace(f":{PASSWORD}", "") + f"?password={PASSWORD}",
        Path,
    ],
)
def test_no_error_shows_the_password(postgres, spoil):
    url = spoil(postgres.url("postgres"))
    with pytest.raises(MatcherError) as raised:
        open_store(url)
    assert PASSWORD not in "".join(traceback.format_exception(raised.value))


def test_a_store_outlasts_a_restart_of_the_database(postgres):
    with open_store(postgres.new_database(), create=True) as store:
        put(store, {"id": "1"})
        assert len(store.changes(0, 9)) == 1
        postgres.stop()
        try:
            with pytest.raises(StoreUnavailable, match="is unavailable"):
                put(store, {"id": "2"})
        finally:
            postgres.start()
        put(store, {"id": "3"})
        assert [change.key.id for change in store.changes(0, 9)] == ["1", "3"]


def test_each_schema_has_its_own_store(postgres):
    url = postgres.new_database()
    run_sql(url, "CREATE SCHEMA vendors")
    with (
        open_store(url, create=True) as customers,
        open_store(f"{url}?options=-csearch_path%3Dvendors", create=True) as vendors,
    ):
        put(customers, {"id": "1"})
        put(vendors, {"id": "2"})
        assert (stored(customers), stored(vendors)) == ([{"id": "1"}], [{"id": "2"}])


@contextmanager
def frozen_backends(url):
    """Those of the database at that URL, which keep their connections open and answer nothing."""
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        others = "datname = current_database() AND application_name = 'matcher-server'"
        pids = [pid for (pid,) in connection.execute(f"SELECT pid FROM pg_stat_activity WHERE {others}")]
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)


def test_a_frozen_backend_is_given_up_and_replaced(postgres, monkeypatch):
    with open_store(url := postgres.new_database(), create=True) as store:
        put(store, {"id": "1"})
        store.position()
        with frozen_backends(url):
            with monkeypatch.context() as patch:
                patch.setattr("matcher_server.store.postgres_connection.ANSWER_SECONDS", 0.2)
                for call in (store.position, lambda: put(store, {"id": "2"})):
                    with pytest.raises(StoreUnavailable, match="no answer in"):
                        call()
            put(store, {"id": "3"})
            assert [change.key.id for change in store.changes(0, 9)] == ["1", "3"]


def test_a_server_stops_in_spite_of_frozen_backends(postgres, tmp_path):
    load(url := postgres.new_database(), JOHN)
    with closing(Server(tmp_path, url)) as server, frozen_backends(url):
        time.sleep(0.2)  # so that a poll is under way
        server.process.terminate()
        assert server.process.wait(timeout=8) == 0


def test_the_environment_beats_our_defaults_and_no_option_needs_a_pooler_to_pass_it(postgres, monkeypatch):
    from matcher_server.store.postgres_connection import Connection, parse_url

    monkeypatch.setenv("PGCONNECT_TIMEOUT", "42")
    url = postgres.new_database() + "?options=-csearch_path%3Dvendors"
    with closing(Connection(parse_url(url), threading.Event())) as connection:
        setting = connection.start("SELECT setting, source FROM pg_settings WHERE name = 'search_path'")
        assert setting.fetchall() == [("vendors", "session")]
        assert setting.connection.info.options == ""
        assert setting.connection.info.get_parameters().get("connect_timeout", "42") == "42"
