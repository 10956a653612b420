"""What holds for SQLite and PostgreSQL alike."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import polars as pl
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from matcher_server.model.errors import InputError
from matcher_server.model.records import RecordKey
from matcher_server.store import StoreError, is_store, open_store
from matcher_server.store.rows import Rows
from tests.store.databases import run_sql


@pytest.fixture
def store(location):
    with open_store(location, create=True) as opened:
        with opened.writing():
            pass
        yield opened


def rows(*records):
    return Rows.of_records({RecordKey(record.get("tenant", ""), record["id"]): record for record in records})


def put(store, *records):
    with store.writing() as writer:
        return writer.put(rows(*records))


def remove(store, id, tenant=""):
    with store.writing() as writer:
        return writer.remove(RecordKey(tenant, id))


def stored(store):
    records = ({k: v for k, v in row.items() if v is not None} for row in store.read().table.to_dicts())
    return sorted(records, key=lambda record: (record.get("tenant"), record["id"]))


def test_records_outlast_the_connection(store, location):
    records = [{"id": "007", "NAME1": " Müller  "}, {"id": "8", "zip": "01067", "note": ""}]
    put(store, *records)
    assert is_store(location)
    with open_store(location) as again:
        assert stored(again) == records


def test_any_text_comes_back_as_given(store):
    names = st.sampled_from([" ", "*", "^a.*$", "a", "A", 'q"\\', "?", "%s", "名\n"])
    ids = count()

    @settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.dictionaries(names, st.text()))
    @example({"a": "\0\n\r\u2028'); DROP TABLE matcher_records; --", "A": "null", "*": "1.0"})
    def round_trip(values):
        record = {**values, "id": f"'?%s\\\"\n{next(ids):03}"}
        position = store.position()
        put(store, record)
        assert [change.record for change in store.changes(position, 9)] == [record]
        assert stored(store)[-1] == record

    round_trip()


def test_a_table_comes_back_as_given(store, monkeypatch):
    monkeypatch.setattr("matcher_server.store.rows.CHUNK_ROWS", 2)
    table = pl.DataFrame({"id": list("12345"), "^a.*$": ["x", None, "", "ü\n", '"'], "*": list("abcde")})
    with store.writing() as writer:
        for chunk in Rows.of_table(
            table, pl.DataFrame({"tenant": [""] * 5, "source": [""] * 5, "id": table["id"]})
        ):
            writer.put(chunk)
    assert store.read().table.to_dicts() == table.to_dicts()
    assert store.changes(0, 9)[1].record == {"id": "2", "*": "b"}


def test_the_feed_gives_each_keys_last_change_in_order(store):
    put(store, {"id": "1", "name": "a"}, {"id": "2", "name": "b"}, {"id": "3", "name": "long name"})
    position = store.position()
    put(store, {"id": "2", "name": "b, now longer"}, {"id": "3", "name": "short"})
    assert remove(store, "1")
    assert not remove(store, "1")
    put(store, {"id": "2", "name": "c"})

    changes = store.changes(position, 9)
    assert [(change.key.id, change.record) for change in changes] == [
        ("3", {"id": "3", "name": "short"}),
        ("1", None),
        ("2", {"id": "2", "name": "c"}),
    ]
    assert changes[-1].position == store.position() == store.read().position
    put(store, {"id": "1", "name": "back"})
    assert [record["name"] for record in stored(store)] == ["back", "c", "short"]


def test_writing_the_same_record_again_is_no_change(store):
    put(store, {"id": "1", "name": "a long name"})
    assert put(store, {"id": "1", "name": "a"}) == 1
    position = store.position()
    assert put(store, {"id": "1", "name": "a"}) == 0
    assert store.position() == position


def test_a_transaction_that_fails_leaves_nothing(store):
    with pytest.raises(ZeroDivisionError), store.writing() as writer:
        writer.put(rows({"id": "1"}))
        raise ZeroDivisionError
    put(store, {"id": "2"})
    assert stored(store) == [{"id": "2"}]


def test_a_later_writer_cannot_commit_ahead_of_an_earlier_one(store, location):
    with open_store(location) as other, ThreadPoolExecutor() as pool:
        with store.writing() as writer:
            writer.put(rows({"id": "first"}))
            overtaking = pool.submit(put, other, {"id": "second"})
            with pytest.raises(TimeoutError):
                overtaking.result(0.3)
            assert other.changes(0, 9) == []
        overtaking.result()
    assert [change.key.id for change in store.changes(0, 9)] == ["first", "second"]


def test_a_follower_misses_nothing_among_concurrent_writers(store, location):
    def write(writer):
        with open_store(location) as own:
            for number in range(25):
                put(own, {"id": f"{writer}-{number}"})

    threads = [threading.Thread(target=write, args=(writer,)) for writer in range(4)]
    for thread in threads:
        thread.start()
    seen, position, writing = [], 0, True
    while writing:
        writing = any(thread.is_alive() for thread in threads)
        for change in store.changes(position, 1000):
            seen.append(change.key.id)
            position = change.position
    assert len(seen) == len(set(seen)) == 100


def test_tenants_have_their_own_ids(store):
    put(store, {"tenant": "100", "id": "1"}, {"tenant": "200", "id": "1"})
    assert remove(store, "1", "100")
    assert stored(store) == [{"tenant": "200", "id": "1"}]


def test_records_with_and_without_a_tenant_do_not_mix(store):
    put(store, {"id": "1"})
    with pytest.raises(InputError, match="stored records have no tenant"):
        put(store, {"tenant": "100", "id": "2"})
    remove(store, "1")
    with pytest.raises(InputError, match="must name its tenant"):
        put(store, {"tenant": "100", "id": "2"}, {"id": "3"})
    put(store, {"tenant": "100", "id": "2"})
    with pytest.raises(InputError, match="must name its tenant"):
        put(store, {"id": "3"})


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"id": "x" * 256}, "longer than 255"),
        ({"id": "1", "": "x"}, "no name"),
        ({"id": "a\0b"}, "NUL"),
        ({"id": "1", **{f"c{number}": "" for number in range(500)}}, "at most 500 column names"),
    ],
)
def test_limits(store, record, message):
    with pytest.raises(InputError, match=message):
        put(store, record)


def test_a_newer_format_is_refused(store, location):
    run_sql(location, "UPDATE matcher_format SET version = 3")
    with pytest.raises(InputError, match=r"has format 3.*upgrade"):
        open_store(location)


def test_a_first_load_that_fails_leaves_no_store(location):
    with pytest.raises(ZeroDivisionError), open_store(location, create=True) as store, store.writing():
        raise ZeroDivisionError
    with pytest.raises(InputError, match="there is no store"):
        open_store(location)


def test_a_damaged_record_is_reported_without_being_quoted(store, location):
    put(store, {"id": "1", "name": "Smith"})
    run_sql(location, """UPDATE matcher_records SET record = '{"id": "1", "name": "Smith'""")
    for read in (store.read, lambda: store.changes(0, 9)):
        with pytest.raises(StoreError, match="damaged") as raised:
            read()
        assert "Smith" not in str(raised.value)


def test_deleting_an_id_with_a_nul_finds_nothing(store):
    assert not remove(store, "a\0b")


def test_the_columns_of_a_deleted_record_cost_nothing_and_block_nothing(store):
    put(store, {"id": "1"}, {"id": "2", "Straße/Nr": "x", 'a"\t': "y", "blank": ""})
    put(store, {"id": "wide", **{f"extra{number}": "x" for number in range(490)}})
    remove(store, "wide")
    assert store.read().table.columns == ["id", "Straße/Nr", 'a"\t', "blank"]
    put(store, {"id": "3", **{f"new{number}": "x" for number in range(490)}})
    assert store.read().table.shape == (3, 494)
    with pytest.raises(InputError, match="at most 500 column names"):
        put(store, {"id": "4", **{f"extra{number}": "x" for number in range(10)}})
