"""Whatever a client sends, it gets one reply, in step, and the server does not fail."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from matcher_server.server import limits
from matcher_server.server.errors import HTTP_STATUS
from matcher_server.server.lines import LineSplitter
from matcher_server.server.requests import REQUESTS
from tests.live.partners import JOHN
from tests.server.harness import code, encode

SEEDED = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))

scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.sampled_from([*JOHN.values(), "X"])
)
anything = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)
columns = st.sampled_from(
    [*JOHN, "company", "name", "phone", "email", "birth_date", "tax_id", "NAME1", "PARTNER"]
)
records = st.builds(
    dict.__or__,
    st.sampled_from([{}, JOHN]),
    st.dictionaries(columns, st.text() | st.integers() | st.floats(0, 1e30), max_size=4),
)
SOUND = {
    "record": records,
    "records": st.lists(records, max_size=3),
    "left": records,
    "right": records,
    "filter": st.dictionaries(columns, scalars | st.lists(scalars, max_size=2), max_size=1),
    "id": st.integers(0, 3) | st.text(),
    "limit": st.integers(0, 3),
    "threshold": st.floats(0, 100),
    "explain": st.booleans(),
    "unless_duplicate": st.booleans(),
    "profile": st.sampled_from(["search", "duplicate"]),
}


def sound(op):
    """Requests that get past the parser, and into the engine and the store."""
    fields = {name: field for name, field in REQUESTS[op].model_fields.items() if name in SOUND}
    required = {name: SOUND[name] for name, field in fields.items() if field.is_required()}
    optional = {name: SOUND[name] for name in fields if name not in required}
    return st.fixed_dictionaries({"op": st.just(op), **required}, optional=optional)


requests = st.one_of(sound(op) for op in REQUESTS if op != "reload")
odd_names = st.sampled_from([*SOUND, "op", "ref", "token", "tenant", "MANDT", "RECORD"]) | st.text(max_size=3)
odd_requests = st.builds(dict.__or__, requests, st.dictionaries(odd_names, anything, min_size=1, max_size=2))
spliced = st.builds(
    lambda line, at, noise: line[:at] + noise + line[at + 1 :],
    requests.map(encode),
    st.integers(0, 80),
    st.binary(max_size=3),
)
lines = st.one_of(requests.map(encode), odd_requests.map(encode), spliced, anything.map(encode), st.binary())


def test_any_lines_get_one_reply_each(shared):
    outcomes = set()

    @settings(SEEDED, max_examples=250)
    @given(st.lists(lines.map(lambda line: b" " + line.replace(b"\n", b"")), min_size=1, max_size=8))
    def converse(batch):
        client.send(*batch, {"op": "status", "ref": "in step"})
        replies = [client.receive() for _ in batch]
        assert client.receive().get("ref") == "in step"
        assert [reply for reply in replies if HTTP_STATUS[code(reply)] >= 500] == []
        outcomes.update(map(code, replies))

    client = shared.socket()
    converse()
    assert {"ok", "bad_request", "bad_input", "insufficient_input"} <= outcomes


@SEEDED
@given(st.lists(st.text("a\n", max_size=12).map(str.encode)))
def test_lines_do_not_depend_on_how_the_bytes_arrive(chunks):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "REQUEST_BYTES", 4)
        splitter = LineSplitter()
        split = [line for chunk in chunks for line in splitter.feed(chunk)] + splitter.finish()
    assert [line[:5] for line in split] == [line[:5] for line in b"".join(chunks).splitlines()]


@pytest.fixture(scope="module")
def description(shared):
    schema = schemathesis.openapi.from_url(f"http://{shared.addresses['http']}/openapi.json")
    schema.validate()
    return schema


def test_the_description_has_plain_names_for_generated_clients(description):
    assert all(name.isalpha() for name in description.raw_schema["components"]["schemas"])


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode), ids=lambda mode: mode.value)
@pytest.mark.parametrize("op", list(REQUESTS))
def test_schemathesis_finds_every_reply_as_described(description, op, mode):
    conformance = [
        not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]

    @settings(SEEDED, max_examples=3 if op == "reload" else 25)
    @given(description[f"/v1/{op}"]["POST"].as_strategy(generation_mode=mode))
    def call(case):
        case.call_and_validate(checks=conformance)

    call()
