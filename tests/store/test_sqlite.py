import random
import re
import resource
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext, suppress

import pytest

from matcher_server.model.errors import InputError
from matcher_server.model.records import RecordKey
from matcher_server.store import StoreBusy, StoreError, is_store, open_store
from tests.store.databases import run_sql, stored_table
from tests.store.test_stores import put, remove, rows, stored


@pytest.fixture
def path(tmp_path):
    return tmp_path / "partners ?#%.store"


@pytest.fixture
def store(path):
    with open_store(path, create=True) as opened:
        put(opened, {"id": "1", "name": "Quillfeather"})
        yield opened


def bytes_on_disk(path):
    return b"".join(file.read_bytes() for file in path.parent.iterdir())


def test_every_file_is_private(store, path):
    assert [file.stat().st_mode & 0o777 for file in path.parent.iterdir()] == [0o600] * 3


def test_no_copy_of_a_deleted_record_is_left(store, path):
    """With plain updates and `secure_delete`, a few in ten thousand survive in pages that were rebalanced."""
    chance = random.Random(1)

    def record(id):
        return {
            "id": str(id),
            "name": "x" * chance.randint(0, 150) + f"<{id}>" + "y" * chance.randint(0, 150),
        }

    ids = range(30_000)
    put(store, *map(record, ids))
    put(store, *map(record, chance.sample(ids, 10_000)), {"id": "long", "name": "<0>" * 9000})
    deleted = {0, *chance.sample(ids, 24_000)}
    with store.writing() as writer:
        for id in ["long", *chance.sample(sorted(deleted), len(deleted))]:
            writer.remove(RecordKey("", str(id)))
    store.erase()
    assert set(map(int, re.findall(rb"<(\d+)>", bytes_on_disk(path)))) == set(ids) - deleted


def test_a_long_read_only_puts_off_the_erasure(store, path):
    with closing(sqlite3.connect(path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM matcher_records").fetchall()
        remove(store, "1")
        store.erase()
    store.erase()
    assert b"Quillfeather" not in bytes_on_disk(path)


def test_rewriting_a_record_does_not_grow_the_store(store, path):
    with store.writing() as writer:
        for number in range(3000):
            writer.put(rows({"id": "1", "name": "x" * (200 + number % 7)}))
    store.erase()
    assert path.stat().st_size < 50_000


def test_a_backup_holds_what_was_committed(store, tmp_path):
    copy = tmp_path / "copy.db"
    with store.writing() as writer:
        writer.put(rows({"id": "2"}))
        store.backup(copy)
    assert copy.stat().st_mode & 0o777 == 0o600
    with open_store(copy) as restored:
        assert stored(restored) == [{"id": "1", "name": "Quillfeather"}]
    with pytest.raises(InputError, match="exists already"):
        store.backup(copy)


def test_several_may_open_a_restored_backup_at_once(store, tmp_path):
    def count(copy):
        together.wait()
        with open_store(copy) as restored:
            return restored.read().table.height

    together = threading.Barrier(4)
    with ThreadPoolExecutor(4) as pool:
        for number in range(20):
            store.backup(copy := tmp_path / f"{number}.db")
            assert list(pool.map(count, [copy] * 4)) == [1] * 4


def test_a_writer_gives_up_waiting(store, path, monkeypatch):
    monkeypatch.setattr("matcher_server.store.sqlite.WAIT_SECONDS", 0)
    with open_store(path) as other, store.writing(), pytest.raises(StoreBusy, match="another writer"):
        put(other, {"id": "2"})


def test_writes_to_a_removed_file_are_not_acknowledged(store, path):
    path.unlink()
    with pytest.raises(StoreError, match="removed or replaced"):
        put(store, {"id": "2"})


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"\xff" * 100 + data[100:],
        lambda data: data[:40_960] + bytes(20_480) + data[61_440:],
    ],
    ids=["cut short", "header", "pages"],
)
def test_a_damaged_file_is_not_served(tmp_path, damage):
    path = tmp_path / "partners.db"
    with open_store(path, create=True) as store:
        put(store, *({"id": str(id), "name": "x" * 100} for id in range(2000)))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(StoreError, match="is damaged"), open_store(path) as store:
        store.read()


def test_other_files_are_left_alone(tmp_path):
    table, database = tmp_path / "partners.csv", tmp_path / "other.db"
    table.write_text("id,name\n1,Smith\n")
    run_sql(database, "CREATE TABLE invoices (id)")
    before = bytes_on_disk(table)
    assert not is_store(table)
    with pytest.raises(InputError, match="is not a store"):
        open_store(table, create=True)
    with pytest.raises(InputError, match="another program's"):
        open_store(database, create=True)
    with pytest.raises(InputError, match="there is no store"):
        open_store(tmp_path / "misspelt.db")
    assert bytes_on_disk(table) == before


def test_no_checkpoint_runs_beside_another_connections_write(store, path, monkeypatch):
    """SQLite checkpoints at the end of a COMMIT, after it has let the next writer in."""
    monkeypatch.setattr("matcher_server.store.sqlite.WAIT_SECONDS", 0.05)
    statements = []

    def meanwhile(sql):
        if sql == "COMMIT" or "wal_checkpoint" in sql:
            other.erase()
            with suppress(StoreBusy):
                put(other, {"id": "9"})
            statements.append("kept out")

    with open_store(path) as other:
        other._writer.set_trace_callback(statements.append)
        store._writer.set_trace_callback(meanwhile)
        remove(store, "1")
        store.erase()
        assert statements == ["kept out"] * 2
        other.erase()
        assert any("wal_checkpoint" in sql for sql in statements)


@contextmanager
def no_room():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("is_backup", [False, True])
@pytest.mark.parametrize("writer", ["itself", "another"])
def test_a_stopped_store_on_a_full_disk_is_read_and_recovers(store, path, tmp_path, is_backup, writer):
    if is_backup:
        store.backup(path := tmp_path / "restored.db")
    store.close()
    with no_room(), open_store(path) as reopened:
        assert [record["id"] for record in stored(reopened)] == ["1"]
        with pytest.raises(StoreError, match="is full"):
            put(reopened, {"id": "2"})
        assert len(reopened.changes(0, 9)) == 1
    with no_room():
        reopened = open_store(path)
    with reopened:
        reopened.backup(tmp_path / "elsewhere.db")
        with open_store(path) if writer == "another" else nullcontext(reopened) as writing:
            put(writing, {"id": "2"})
            assert len(reopened.changes(0, 9)) == 2
    assert stored_table(tmp_path / "elsewhere.db").height == 1
