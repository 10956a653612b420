import traceback
from pathlib import Path

import pytest

from matcher_server.model.errors import MatcherError
from matcher_server.store import StoreUnavailable, open_store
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
