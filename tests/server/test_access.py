"""Tokens, TLS, and keeping web pages and other users out."""

import asyncio
import base64
import json
import ssl
from contextlib import closing, suppress

import pytest
import trustme
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from matcher_server.live import open_service
from matcher_server.server.access import AccessTokens
from matcher_server.server.handler import Handler
from matcher_server.server.http.app import make_app
from matcher_server.server.reloading import Reloader, ReloadSignal
from tests.live.partners import JOHN, partner
from tests.server.harness import code, encode, matcher

TOKENS = {"MATCHER_TOKEN": "full-6d1f", "MATCHER_READ_TOKEN": "read-92ac"}
FULL, READ = TOKENS.values()
DELETE = {"op": "delete", "id": "1"}
WRITES = [DELETE, {"op": "upsert", "record": partner(3)}, {"op": "reload"}]


def basic(token):
    return "Basic " + base64.b64encode(f"anybody:{token}".encode()).decode()


def test_tokens_over_tls(start, store, folder):
    authority = trustme.CA()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    tls = ssl.create_default_context()
    authority.configure_trust(tls)
    server = start(store, "--tls-cert", folder / "server.pem", "--log-requests", env=TOKENS)

    ask = server.socket(tls=tls)
    for wrong in ({}, {"token": ""}, {"token": FULL[:-1]}, {"token": "ü"}, {"token": [FULL]}):
        assert code(ask("get", id="1", **wrong)) == "unauthorized"
    assert ask("get", id="1", token=READ)["record"] == JOHN
    assert [code(ask.ask(write)) for write in WRITES] == ["forbidden"] * 3
    assert code(ask("upsert", record=partner(4), token=FULL)) == code(ask("delete", id="4")) == "ok"
    assert code(server.socket(tls=tls)("status")) == "unauthorized"

    http = server.http(tls)
    for wrong in ("", "Bearer", "Bearer ü", FULL, "Basic !", basic("guess")):
        assert http.post("get", {"id": "1", "token": FULL}, Authorization=wrong)[0] == 401
    assert "Bearer" in http.response.headers["WWW-Authenticate"]
    assert [http.post(write["op"], write, Authorization=f"Bearer {READ}")[0] for write in WRITES] == [403] * 3
    assert (
        http.post("get", {"id": "1"}, Authorization=basic(READ), Host="matcher.example")[1]["record"] == JOHN
    )
    # A browser adds a remembered password to any page's request.
    assert http.post("delete", DELETE, Authorization=basic(FULL), Content_Type="text/plain")[0] == 415
    assert http.post("delete", DELETE, Authorization=f"bearer {FULL}", Content_Type="text/plain")[1][
        "deleted"
    ]
    assert [http.request("GET", path)[0] for path in ("/health", "/openapi.json", "/metrics")] == [
        200,
        200,
        401,
    ]

    unencrypted = server.socket()
    unencrypted.send({"op": "status", "token": FULL})
    assert b"status" not in unencrypted.rest()
    assert server.events("access_denied")
    assert FULL not in server.log and READ not in server.log


@pytest.mark.parametrize("transport", ["--socket", "--http"])
def test_listening_beyond_loopback_needs_a_token(store, transport):
    refused = matcher("serve", store, transport, "0.0.0.0:0", env={"MATCHER_TOKEN": " "})
    assert (refused.returncode, b"set MATCHER_TOKEN" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.rebound.example"}, 403),
        ({"Host": "[broken"}, 403),
        ({"Origin": "https://shop.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content_Type": "text/plain"}, 415),
        ({"Content_Type": "text/plain; application/json", "Authorization": "Bearer x"}, 415),
        ({"Content_Type": "application/x-www-form-urlencoded"}, 415),
        ({"Content_Type": ""}, 415),
    ],
)
def test_a_web_page_cannot_use_a_server_without_a_token(shared, headers, status):
    http = shared.http()
    assert http.post("delete", DELETE, **headers)[0] == status
    own = f"localhost:{shared.port('http')}"
    assert http.post("get", {"id": "1"}, Host=own, Origin=f"http://{own}")[1]["record"] == JOHN


@pytest.mark.parametrize(
    "opening",
    [b"POST / HTTP/1.1\r\nHost: x\r\n\r\n", b"POST /" + b"a" * 17_000_000, b"\x16\x03\x01\x02\x00"],
    ids=len,
)
def test_the_line_socket_drops_a_browser(shared, opening):
    page = shared.socket()
    with suppress(ConnectionError):
        page.socket.sendall(opening + b"\n" + encode(DELETE) + b"\n")
    assert page.rest() == b""
    assert shared.socket()("get", id="1")["record"] == JOHN


def test_a_unix_socket_is_private_and_is_not_taken_from_a_live_server(start, store, folder):
    path = folder / "socket"
    first = start(store, "--unix", path)
    assert path.stat().st_mode & 0o777 == 0o600
    assert b"cannot listen" in matcher("serve", store, "--unix", path).stderr
    assert code(first.socket("unix")("status")) == "ok"
    first.kill()
    assert code(start(store, "--unix", path).socket("unix")("status")) == "ok"


def test_further_routes_are_under_the_same_rules(store):
    async def page(_request):
        return PlainTextResponse("page")

    def status(method, token):
        sent = []

        async def send(message):
            sent.append(message)

        headers = [(b"authorization", f"Bearer {token}".encode())]
        asyncio.run(app({"type": "http", "method": method, "path": "/page", "headers": headers}, None, send))
        return sent[0]["status"]

    with (
        open_service(store) as service,
        closing(Handler(service, Reloader(service, ReloadSignal(1), 0, 0))) as handler,
    ):
        app = make_app(handler, AccessTokens(FULL, READ), [Route("/page", page, methods=["GET", "POST"])])
        outcomes = [status(method, token) for method in ("GET", "POST") for token in ("", READ, FULL)]
    assert outcomes == [401, 200, 200, 401, 403, 200]


def test_http_errors_are_json_too(shared):
    http = shared.http()
    for method, path, expected in [
        ("POST", "/v1/serch", 404),
        ("POST", "/v1/search/", 404),
        ("GET", "/v1/get", 405),
    ]:
        status, body = http.request(method, path)
        assert (status, json.loads(body)["status"]) == (expected, "error")
    assert http.post("get", DELETE)[0] == 400
    assert http.request("POST", "/v1/status")[0] == 200
