"""A server with one worker needs nothing that Windows lacks."""

import signal

from tests.live.partners import JOHN
from tests.server.harness import ANY_PORT, LIKE_WINDOWS, PATIENCE, code, ids, matcher


def test_one_worker_reads_writes_reloads_and_stops_on_ctrl_c(start, store):
    server = start(store, "--stdio", env=LIKE_WINDOWS)
    ask = server.socket()
    assert code(ask("upsert", record={**JOHN, "id": "copy"})) == "ok"
    assert code(ask("reload")) == "ok"
    assert "copy" in ids(server.http().post("check", {"record": JOHN})[1])
    assert code(server.stdio("delete", id="copy")) == "ok"
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(PATIENCE) == 0
    assert server.events("stopped")


def test_more_workers_are_refused_with_the_reason(store):
    done = matcher("serve", store, "--http", ANY_PORT, "--workers", 2, env=LIKE_WINDOWS)
    assert done.returncode == 2
    assert b"need Linux or macOS" in done.stderr
