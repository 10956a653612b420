"""The protocol, on every transport."""

import json
import re
import socket
import sys
from pathlib import Path

import pytest

from matcher_server.server import limits
from matcher_server.server.errors import HTTP_STATUS
from tests.live.partners import JOHN, QUILL, partner, rules
from tests.server.harness import code, encode, ids, matcher

SMITH = {"last_name": "Smith"}
# It leaves the store as it found it. Each line: the op, the rest of the request, the outcome.
CONVERSATION = [
    ("status", {"ref": "first"}, "ok"),
    ("search", {"record": {"last_name": "Smyth", "city": "Boston"}, "ref": 7}, "ok"),
    (
        "search",
        {"record": SMITH, "limit": 1, "threshold": 50, "filter": {"city": ["Boston"]}, "explain": True},
        "ok",
    ),
    ("search", {"record": {"last_name": "Петрова"}}, "ok"),
    ("search", {"record": {"last_name": "  "}}, "insufficient_input"),
    ("search", {"record": {"last_nane": "Smith"}}, "bad_input"),
    ("search", {"record": {"last_name": "x" * 5000}}, "bad_input"),
    ("search", {"record": SMITH, "limit": -1}, "bad_request"),
    ("search", {}, "bad_request"),
    ("search", {"text": "Smyth, Bos", "context": {"user": "IHALE", "EKORG": [1000, 2000]}}, "ok"),
    ("search", {"text": 2116, "record": SMITH}, "ok"),
    ("search", {"text": " "}, "insufficient_input"),
    ("search", {"text": ["Smyth"]}, "bad_request"),
    ("search", {"text": "Smyth", "context": {"user": {}}}, "bad_request"),
    ("check", {"record": JOHN, "text": "Smyth"}, "bad_request"),
    ("check", {"record": {**JOHN, "id": "9"}}, "ok"),
    ("compare", {"left": JOHN, "right": QUILL}, "ok"),
    ("compare", {"left": SMITH, "right": JOHN, "profile": "search"}, "ok"),
    ("upsert", {"records": [partner(3), partner(4)]}, "ok"),
    ("upsert", {"record": {**JOHN, "id": "9"}, "unless_duplicate": True}, "duplicate"),
    ("upsert", {"record": SMITH}, "bad_input"),
    ("get", {"id": "3"}, "ok"),
    ("reload", {}, "ok"),
    ("delete", {"id": "3"}, "ok"),
    ("delete", {"id": "4"}, "ok"),
    ("delete", {"id": "4"}, "ok"),
    ("get", {"id": "4"}, "ok"),
    ("search", b'{"op": "search", "record": {"last_name": "M\xfcller"}}', "bad_request"),
    ("search", b'{"op": "search"', "bad_request"),
    ("status", b" " * (limits.REQUEST_BYTES + 1), "too_large"),
    ("status", {}, "ok"),
]


@pytest.fixture(scope="module")
def ask(shared):
    return shared.socket()


def test_every_transport_gives_the_same_replies(shared):
    requests = [rest if isinstance(rest, bytes) else {"op": op, **rest} for op, rest, _ in CONVERSATION]
    on_stdio = list(map(shared.stdio.ask, requests))
    assert list(map(code, on_stdio)) == [outcome for _, _, outcome in CONVERSATION]
    for transport in ("socket", "unix"):
        assert list(map(shared.socket(transport).ask, requests)) == on_stdio
    http = shared.http()
    over_http = [http.post(op, request) for (op, _, _), request in zip(CONVERSATION, requests, strict=True)]
    assert over_http == [(HTTP_STATUS[code(reply)], reply) for reply in on_stdio]


def test_the_shape_of_replies(ask):
    reply = ask("search", ref={"row": 7}, record={"last_name": "Smyth", "city": "Boston"})
    assert (reply["ref"], reply["status"], reply["candidates"], reply["truncated"]) == (
        {"row": 7},
        "ok",
        1,
        False,
    )
    assert reply["matches"][0]["record"] == JOHN
    assert {"id", "probability", "outcome", "pattern", "grades"} <= reply["matches"][0].keys()
    assert ask("check", record=JOHN)["matches"] == []
    assert ask("compare", left=JOHN, right=JOHN)["fields"]["last_name"]["score"] == 100
    assert ask("get", id="nobody") == {"status": "ok", "record": None}
    assert ask("status")["exits"] == ["cap_candidates"]
    assert ask("search", record=SMITH, filter={"city": "Chicago"})["matches"] == []
    assert "matches" not in ask("search", record={})


# From 3.12 on, Python's JSON reader goes deep enough to find that the tenant is no text.
TOO_DEEP = "nested too deeply" if sys.version_info < (3, 12) else "tenant: Input should be text"


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (b"", "empty"),
        (b"[]", "a JSON object"),
        (b'{"op": "status"} {"op": "status"}', "at character 18"),
        (b'{"op": "\xff"}', r"not UTF-8 \(at byte 9\)"),
        (b'{"op": "get", "id": "\\ud800"}', "not valid JSON"),
        (b'{"op": "search", "threshold": NaN}', "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b'{"op": "get", "id": 1.5, "tenant": ' + b"[" * 1020 + b"]" * 1020 + b"}", TOO_DEEP),
        (b'{"op": "status", "ref": ' + b"[" * 300 + b"]" * 300 + b"}", "`ref` may have"),
        ({}, "`op` must be one of: search, check"),
        ({"op": "serch"}, "did you mean 'search'"),
        ({"op": "search", "recrod": SMITH}, "unknown parameter 'recrod' .did you mean 'record'"),
        ({"op": "search", "record": SMITH, "RECORD": SMITH}, "`record` is given twice"),
        ({"op": "search", "record": {"city": [["Boston"]]}}, "record.city: Input should be text or a number"),
        ({"op": "search", "record": {"city": True}}, "record.city: Input should be text or a number"),
        ({"op": "search", "record": SMITH, "limit": True}, "limit: Input should be a number"),
        ({"op": "search", "record": SMITH, "limit": 1001}, "limit: .* 1000"),
        ({"op": "search", "record": SMITH, "threshold": 101}, "threshold: .* 100"),
        ({"op": "search", "record": SMITH, "filter": {"city": []}}, "filter.city"),
        ({"op": "search", "record": {str(number): "" for number in range(501)}}, "500 columns"),
        ({"op": "compare", "left": JOHN, "right": JOHN, "profile": "x"}, "'search' or 'duplicate'"),
        ({"op": "upsert"}, "either a `record` or"),
        ({"op": "upsert", "record": JOHN, "records": [QUILL]}, "either a `record` or"),
        ({"op": "upsert", "records": [JOHN, 5]}, "records.1: "),
        ({"op": "upsert", "records": [{}] * 10_001}, "10000 records"),
        ({"op": "upsert", "records": [{}] * 1001, "unless_duplicate": True}, "1000 records"),
        ({"op": "upsert", "record": JOHN, "tenant": "100"}, "no tenant"),
        ({"op": "delete", "id": " "}, "id: Field required"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_gets_one_error_that_says_why(ask, request_, message):
    ask.send(request_, {"op": "status", "ref": "next"})
    reply, following = ask.receive(), ask.receive()
    assert reply["status"] == "error"
    assert re.search(message, reply["error"]["message"])
    assert following["ref"] == "next"


def test_the_tail_of_an_oversized_line_is_no_request(ask):
    ask.socket.sendall(b" " * (limits.REQUEST_BYTES + 1))
    assert code(ask.receive()) == "too_large"
    ask.send({"op": "delete", "id": "1"})
    assert ask("get", id="1")["record"] == JOHN


def test_numbers_keep_their_digits(ask):
    digits = {"id": "123456789012345678901234567890", "rate": "1.50", "count": "7"}
    written = ask.ask(
        b'{"op": "upsert", "record": {"id": 123456789012345678901234567890, "rate": 1.50, "count": 7}}'
    )
    assert written["ids"] == [digits["id"]]
    assert ask("get", id=digits["id"])["record"] == digits
    assert ask("delete", id=int(digits["id"]))["deleted"]


def test_requests_sent_ahead_are_answered_in_order_even_after_the_client_has_finished(shared):
    client = shared.socket()
    cycle = [{"op": "upsert", "record": partner(5)}, {"op": "get", "id": "5"}, {"op": "delete", "id": "5"}]
    requests = [
        {**request, "ref": ref} for ref, request in enumerate((cycle + [{"op": "get", "id": "5"}] * 20) * 10)
    ]
    client.socket.sendall(b"\xef\xbb\xbf" + b"\r\n".join(map(encode, requests)))
    client.socket.shutdown(socket.SHUT_WR)
    replies = list(map(json.loads, client.rest().splitlines()))
    assert [reply["ref"] for reply in replies] == list(range(len(requests)))
    assert [reply["ref"] for reply in replies if reply.get("record")] == list(range(1, len(requests), 23))


def test_a_tenant_sent_as_a_number_is_the_one_with_leading_zeros(folder):
    table, store = folder / "clients.csv", folder / "clients.db"
    table.write_text("MANDT,id,NAME1\n001,A,Larkspur Foods\n")
    assert matcher("load", table, "--store", store).returncode == 0
    requests = [
        {"op": "upsert", "tenant": 1, "record": {"id": "B", "NAME1": "Velora Optics"}},
        {"op": "get", "tenant": "001", "id": "B"},
        {"op": "delete", "tenant": 1, "id": "A"},
    ]
    served = matcher("serve", store, "--stdio", input=b"\n".join(map(encode, requests)))
    _, got, deleted = map(json.loads, served.stdout.splitlines())
    assert (got["record"]["NAME1"], deleted["deleted"]) == ("Velora Optics", True)


def test_abap_shaped_requests_and_tenants(folder):
    table, store = folder / "adrc.csv", folder / "sap.db"
    table.write_text("MANDT,ADDRNUMBER,PARTNER,NAME1\n100,1,1,Larkspur Foods\n")
    assert matcher("load", table, "--store", store).returncode == 0
    address = {
        "NAME1": "Quillfeather Software   ",
        "STREET": "Linnell Circle ",
        "POST_CODE1": 1821,
        "BIRTHDT": "00000000",
    }
    query = {"name1": "Quillfeather Software", "postCode1": "01821", "city1": "   "}
    requests = [
        {"OP": "UPSERT", "MANDT": 1, "RECORD": {"NAME1": " "}, "UNLESS_DUPLICATE": " ", "RECORDS": [
            {"ADDRNUMBER": 4711, "PARTNER": 17, **address}, {"ADDRNUMBER": 4712, "PARTNER": 17, **address}]},
        {"op": "upsert", "record": {"mandt": "200", "addrnumber": "0000004711", **address}, "records": []},
        {"OP": "SEARCH", "MANDT": "001", "RECORD": query, "THRESHOLD": 70, "LIMIT": 0,
         "EXPLAIN": "X", "FILTER": {}},
        {"op": "search", "tenant": 300, "record": query},
        {"op": "search", "record": query},
        {"op": "upsert", "tenant": "200", "record": {"ADDRNUMBER": 9, **address}, "unlessDuplicate": "X"},
        {"op": "upsert", "tenant": "200", "record": {"MANDT": "100", "ADDRNUMBER": 9}},
        {"op": "delete", "id": "0000004711"},
        {"op": "delete", "MANDT": 200, "ADDRNUMBER": 4711},
        {"op": "get", "tenant": "001", "ID": 4711},
    ]  # fmt: skip
    served = matcher("serve", store, "--stdio", input=b"\n".join(map(encode, requests)))
    replies = list(map(json.loads, served.stdout.splitlines()))
    assert list(map(code, replies)) == ["ok"] * 4 + [
        "bad_input",
        "duplicate",
        "bad_input",
        "bad_input",
        "ok",
        "ok",
    ]
    assert replies[0]["ids"] == ["0000004711", "0000004712"]
    assert (ids(replies[2]), ids(replies[3])) == (["0000004711"], [])
    assert replies[2]["matches"][0]["fields"]
    assert replies[8]["deleted"]
    assert replies[9]["record"]["NAME1"] == address["NAME1"]


def test_an_exit_can_neither_print_into_a_reply_nor_end_the_server_nor_leak_into_the_log(folder, store):
    noisy = """
import ctypes, os, subprocess, sys
print("at import", flush=True)
def after_window_key_generation(query):
    print("print")
    print("original", file=sys.__stdout__)
    os.write(1, b"descriptor\\n")
    ctypes.CDLL(None).puts(b"C library")
    subprocess.run(["sh", "-c", "echo child; cat"])
    if query.record.get("city") == "Salem":
        raise ValueError(query.record)
    if query.record.get("city") == "Dover":
        sys.exit(3)
"""
    requests = [{"op": "search", "record": {**SMITH, "city": city}} for city in ("Salem", "Dover", "Boston")]
    config = rules(folder / "rules", noisy)
    served = matcher(
        "serve",
        store,
        "--stdio",
        "--config",
        config,
        "--log-requests",
        input=b"\n".join(map(encode, requests)),
    )
    replies = list(map(json.loads, served.stdout.splitlines()))
    assert (served.returncode, list(map(code, replies))) == (0, ["exit_failed", "exit_failed", "ok"])
    assert '"own"' in replies[0]["error"]["message"]
    for said in (b"at import", b"print", b"original", b"descriptor", b"C library", b"child", b"own.py:"):
        assert said in served.stderr
    assert not re.search(rb"Smith|Salem", served.stderr)


def test_every_error_code_is_documented_with_its_status():
    page = (Path(__file__).parents[2] / "docs/protocol.md").read_text()
    assert [
        name
        for name, status in HTTP_STATUS.items()
        if name != "ok" and f"| `{name}` | {status} |" not in page
    ] == []
