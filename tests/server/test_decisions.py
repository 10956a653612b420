"""`decide` and `partner` on a server."""

import sqlite3
from contextlib import closing

from tests.live.partners import JOHN, load
from tests.server.harness import code, eventually, ids, matcher

TWINS = [JOHN | {"id": id} for id in ("3", "4")]


def test_both_ops_are_on_every_transport_and_forgive_abap(start, store):
    load(store, *TWINS)
    server = start(store, "--stdio")
    request = {"OP": "DECIDE", "LEFT": {"ID": 1, "SOURCE": ""}, "RIGHT": 3, "DECISION": "SAME", "BY": "MK "}
    assert server.socket().ask(request | {"REASON": ""}) == {
        "status": "ok",
        "changed": True,
        "one_partner": True,
    }
    assert server.stdio.ask(request) == {"status": "ok", "changed": False, "one_partner": True}

    status, found = server.http().post("partner", {"id": "3"})
    assert (status, found) == (200, server.stdio("partner", id=1))
    assert [each["id"] for each in found["records"]] == ["1", "3"]
    assert found["history"][0]["by"] == "MK"

    status, refusal = server.http().post("decide", {"left": "3", "right": "1", "decision": "different"})
    assert (status, code(refusal), refusal["decisions"]) == (409, "contradiction", found["history"])


def test_bad_decisions_are_named(start, store):
    ask = start(store).socket()
    for request, message in [
        ({"right": "1"}, "both are '1'"),
        ({"right": "99"}, "no record has the id '99'"),
        ({"right": {"id": "2", "tenant": "200"}}, "within one tenant"),
        ({"right": {"number": "2"}}, "number"),
        ({"right": ["2"]}, "right"),
        ({"right": "2", "decision": "deleted"}, "decision"),
    ]:
        reply = ask("decide", **{"left": "1", "decision": "same"} | request)
        assert message in reply["error"]["message"]
    assert ask("partner", id="1")["history"] == []


def test_deciding_needs_the_write_token(start, store):
    ask = start(store, env={"MATCHER_TOKEN": "w" * 20, "MATCHER_READ_TOKEN": "r" * 20}).socket()
    assert code(ask("decide", left="1", right="2", decision="same", token="r" * 20)) == "forbidden"
    assert code(ask("partner", id="1")) == "ok"


def test_saving_despite_a_warning(start, store):
    ask = start(store).socket()
    request = {"record": TWINS[0], "unless_duplicate": True, "by": "MK"}
    warning = ask("upsert", **request, despite=[])
    assert code(warning) == "duplicate"
    for despite in (warning["matches"], ["1"]):
        assert code(ask("upsert", **request, despite=despite)) == "ok"
    assert [each["decision"] for each in ask("partner", id="1")["history"]] == ["saved"]


def test_a_decision_reaches_a_second_server_on_postgresql(start, postgres):
    load(url := postgres.new_database(), JOHN, *TWINS)
    first, second = start(url).socket(), start(url).socket()
    assert code(first("decide", left="1", right="3", decision="same")) == "ok"
    assert code(second("decide", left="3", right="1", decision="different")) == "contradiction"
    assert code(first("decide", left="3", right="4", decision="different")) == "ok"
    eventually(lambda: ids(second("check", record={"id": "1"})) == [])


def test_a_backup_has_the_decisions_and_a_delete_leaves_no_reason_in_the_files(start, store, folder):
    ask = start(store).socket()
    ask("decide", left="1", right="2", decision="different", reason="a telltale remark")
    ask("decide", left="1", right="2", decision="none", reason="another telltale remark")
    assert matcher("backup", store, folder / "copy.db").returncode == 0
    with closing(sqlite3.connect(folder / "copy.db")) as copy:
        assert copy.execute("SELECT count(reason) FROM matcher_decisions").fetchall() == [(2,)]
    ask("delete", id="1")
    assert [path.name for path in folder.glob("partners.db*") if b"telltale" in path.read_bytes()] == []
