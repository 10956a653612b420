"""Reload, workers, shutdown, backup, metrics, and a disk or database that fails."""

import os
import re
import resource
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from matcher_server.store import open_store
from tests.live.partners import JOHN, load, partner, rules, write_exit
from tests.server.harness import PATIENCE, code, eventually, ids, matcher
from tests.store.databases import PASSWORD, stored_table

SMITH = {"last_name": "Smith"}


def labelling(version, at_import=""):
    """An exit that signs a hit twice, at two steps of the pipeline."""
    return f"""
import os
{at_import}
def after_window_key_generation(query):
    query.record["signed"] = "{version}"
def after_matcher_call(query, hits):
    for hit in hits:
        hit.label = f"{{query.record['signed']}} {version} {{os.getpid()}}"
"""


def signature(ask):
    first, second, pid = ask("search", record=SMITH)["matches"][0]["label"].split()
    assert first == second
    return first, int(pid)


def one_client_per_worker(server, count):
    clients = {}

    def connect():
        ask = server.socket()
        if clients.setdefault(signature(ask)[1], ask) is not ask:
            ask.close()
        return len(clients) == count

    eventually(connect)
    return clients


def refuses_connections(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


def test_searches_and_writes_go_on_during_a_reload(start, store, folder):
    config = rules(folder / "rules", labelling("old"))
    server = start(store, "--config", config)
    ask, reloading = server.socket(), server.socket()
    # The new engine has read the store, and is then held at its first record.
    held, go = folder / "held", folder / "go"
    hold = f"""
import pathlib, time
def before_window_key_generation():
    pathlib.Path("{held}").touch()
    while not os.path.exists("{go}"):
        time.sleep(0.01)
"""
    write_exit(config, labelling("new", hold))
    reloading.send({"op": "reload"})
    eventually(held.exists)
    assert signature(ask)[0] == "old"
    assert code(ask("upsert", record=partner(3))) == code(ask("delete", id="2")) == "ok"
    go.touch()
    reloaded = reloading.receive()
    assert signature(ask)[0] == "new"
    assert (ask("get", id="3")["record"], ask("get", id="2")["record"]) == (partner(3), None)

    (config / "matcher.toml").write_text("not toml")
    assert code(ask("reload")) == "bad_rules"
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: len(server.events("reload_failed")) == 2)
    assert (signature(ask)[0], ask("status")) == ("new", reloaded)


def test_workers(start, store, folder):
    config = rules(folder / "rules", labelling("first"))
    server = start(store, "--config", config, workers=2)
    clients = one_client_per_worker(server, 2)
    one, other = clients.values()

    for id in range(10, 30):
        one("upsert", record=partner(id))
        assert other("get", id=str(id))["record"] == partner(id)
        other("delete", id=str(id))
        assert one("get", id=str(id))["record"] is None
    for vendor in range(30, 50):
        for number, clerk in enumerate((one, other)):
            clerk.send(
                {
                    "op": "upsert",
                    "record": {**partner(vendor), "id": f"{vendor}-{number}"},
                    "unless_duplicate": True,
                }
            )
        assert sorted(code(clerk.receive()) for clerk in (one, other)) == ["duplicate", "ok"]
    load(store, *map(partner, range(100, 400)))
    assert one("status")["records"] == other("status")["records"] == 322
    metrics = server.http().request("GET", "/metrics")[1].decode()
    assert 'matcher_requests_total{code="ok",op="get"} 40.0' in metrics
    assert "matcher_records 322.0" in metrics

    write_exit(config, labelling("second"))
    assert code(one("reload")) == "ok"
    assert signature(other)[0] == signature(one)[0] == "second"
    write_exit(config, labelling("third"))
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: signature(other)[0] == signature(one)[0] == "third")

    os.kill(next(iter(clients)), signal.SIGKILL)
    assert code(other("reload")) == "ok"
    eventually(lambda: len(server.events("ready")) == 3)
    server.process.kill()
    eventually(lambda: refuses_connections(server.port("socket")))


def test_workers_that_cannot_start_end_the_server(folder):
    ended = matcher("serve", folder / "missing.db", "--socket", "127.0.0.1:0", "--workers", 2)
    assert (ended.returncode, b"Error: there is no store" in ended.stderr) == (2, True)


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_finishes_what_is_under_way(start, store, folder, workers):
    begun = folder / "begun"
    notes = f"""
import pathlib
def before_window_key_generation(entry):
    if entry.record.get("id") == "3":
        pathlib.Path("{begun}").touch()
"""
    server = start(
        store, "--config", rules(folder / "rules", notes), "--unix", folder / "socket", workers=workers
    )
    writer, idle = server.socket(), server.socket()
    assert code(idle("status")) == "ok"
    with open_store(store) as same, same.writing():
        writer.send({"op": "upsert", "record": partner(3)}, {"op": "get", "id": "3"})
        eventually(begun.exists)
        assert code(idle("status")) == "ok", "a write that waits must not hold up a read"
        server.process.terminate()
        assert idle.rest() == b""
        eventually(lambda: refuses_connections(server.port("socket")))
    assert (code(writer.receive()), writer.receive()["record"]) == ("ok", partner(3))
    assert server.process.wait(PATIENCE) == 0
    assert not (folder / "socket").exists()


def test_sigterm_ends_a_server_that_waits_on_standard_input(start, store):
    server = start(store, "--stdio")
    assert code(server.stdio("status")) == "ok"
    server.process.terminate()
    assert server.process.wait(PATIENCE) == 0


def test_backup_while_serving_and_erasure(start, store, folder):
    ask = start(store).socket()
    ask("upsert", record={**JOHN, "last_name": "Thistlewood"})
    ask("upsert", record={**JOHN, "last_name": "Thistlewood-Marsh"})
    ask("delete", id="1")
    assert not [file for file in folder.iterdir() if b"Thistlewood" in file.read_bytes()]
    ask("upsert", record=partner(3))
    assert matcher("backup", store, folder / "copy.db").returncode == 0
    assert sorted(stored_table(folder / "copy.db")["id"]) == ["2", "3"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can set another process's limits")
def test_a_full_disk_fails_writes_clearly_and_loses_nothing(start, store):
    server = start(store)
    ask = server.socket()
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (300_000, resource.RLIM_INFINITY))
    replies = {id: ask("upsert", records=[partner(f"{id}-{part}") for part in range(20)]) for id in range(60)}
    assert {code(reply) for reply in replies.values()} == {"ok", "store_failed"}
    assert "is full or failing" in replies[59]["error"]["message"]
    assert ids(ask("search", record=SMITH)) == ["1"]
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    acknowledged = {
        id for reply in [*replies.values(), ask("upsert", record=partner(3))] for id in reply.get("ids", ())
    }
    server.kill()
    assert "3" in acknowledged
    assert set(stored_table(store)["id"]) == {"1", "2", *acknowledged}


def test_a_server_that_cannot_follow_its_store_says_so(start, store, folder):
    refusing = "def before_window_key_generation(entry):\n    assert entry.record['id'] != '3', entry.record"
    server = start(store, "--config", rules(folder / "rules", refusing))
    load(store, {**JOHN, "id": "3"})
    assert code(server.socket()("check", record=JOHN)) == "exit_failed"
    status, body = server.http().request("GET", "/health")
    assert status == 503
    assert not re.search("Smith", body.decode() + server.log)


def test_two_servers_on_postgresql_converge(start, postgres):
    url = postgres.new_database()
    load(url, JOHN)
    servers = [start(url), start(url)]
    expected = {"1": JOHN}

    def write(server, own_ids, note):
        ask = server.socket()
        for id in map(str, own_ids):
            assert code(ask("upsert", records=[{**partner(id), "note": note}, {**JOHN, "note": id}])) == "ok"
            expected[id] = {**partner(id), "note": note}
            if int(id) % 3 == len(note) % 3:
                assert ask("delete", id=id)["deleted"]
                expected[id] = None

    def write_on_all(note):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(write, servers * 2, [range(first, 70, 4) for first in range(10, 14)], [note] * 4))
        expected["1"] = {**JOHN, "note": stored_table(url).filter(id="1")["note"].item()}
        for ask in [server.socket() for server in servers]:
            eventually(lambda ask=ask: {id: ask("get", id=id)["record"] for id in expected} == expected)

    write_on_all("before")
    servers[1].kill()
    write(servers[0], range(10, 20), "alone")
    servers[1] = start(url)
    postgres.stop()
    try:
        assert code(servers[0].socket()("upsert", record=partner(99))) == "store_unavailable"
        assert ids(servers[0].socket()("search", record=SMITH)) == ["1"]
        eventually(lambda: servers[0].events("following_failed"))
    finally:
        postgres.start()
    write_on_all("later on")
    eventually(lambda: servers[0].events("following_resumed"))
    assert not [server for server in servers if PASSWORD in server.log]
