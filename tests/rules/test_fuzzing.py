"""Whatever is done to a rule file, it is refused with a RulesError, or it works."""

import random
from contextlib import suppress

import pytest
import tomli
import tomlkit

from matcher_server import InputError, Matcher, RulesError
from matcher_server.rules.folder import copy_shipped_rules, read_rules
from tests.small_rules import FILES

ROUNDS = 25
ODD_VALUES = [
    0,
    1,
    -1,
    2**62,
    0.5,
    1e-320,
    float("inf"),
    True,
    "",
    "A",
    "name",
    "street",
    "id",
    "\0",
    [],
    [[]],
    {},
]
ODD_BYTES = [b"", b"[" * 3000, b"\n[[", b'"', b"\xff", b"\0", b"=", b"9" * 5000, b"{a=" * 2000, b"\\u"]
PARTNERS = [
    {"id": "1", "first_name": "Ida", "last_name": "Hale", "street": "4 Cedar St", "city": "Salem"},
    {"id": "2", "company": "Hale Tools Inc", "street": "4 Cedar St", "phone": "415 555 0134"},
]


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def with_changed_value(text, chance):
    document = tomli.loads(text)
    everywhere = list(places(document))
    node, key = chance.choice(everywhere)
    alike = [other[at] for other, at in everywhere if type(other[at]) is type(node[key]) is not dict]
    scalars = [value for value in alike if not isinstance(value, list)]
    if chance.random() < 0.25:
        del node[key]
    else:
        node[key] = chance.choice(scalars if scalars and chance.random() < 0.5 else ODD_VALUES)
    return tomlkit.dumps(document).encode()


def with_changed_bytes(text, chance):
    data, at = text.encode(), chance.randrange(len(text))
    return data[:at] + chance.choice(ODD_BYTES) + data[at + chance.randrange(20) :]


@pytest.mark.parametrize("file", FILES)
def test_a_changed_value_is_refused_or_works(tmp_path, file):
    copy_shipped_rules(tmp_path)
    text, chance, refused = (tmp_path / file).read_text(encoding="utf-8"), random.Random(file), 0
    for _ in range(ROUNDS):
        (tmp_path / file).write_bytes(with_changed_value(text, chance))
        try:
            matcher = Matcher((), tmp_path)
        except RulesError as error:
            assert str(tmp_path) in str(error)
            refused += 1
            continue
        with suppress(InputError):  # the change may have taken a field or a key away
            matcher.upsert(*PARTNERS)
            matcher.search({"name": "Hale", "street": "Cedar St"}, explain=True)
            matcher.explain("1", "2")
    assert 0 < refused < ROUNDS


@pytest.mark.parametrize("file", FILES)
def test_damaged_text_is_refused_or_read(small_rules, file):
    chance, refused = random.Random(file), 0
    for _ in range(4 * ROUNDS):
        (small_rules.path / file).write_bytes(with_changed_bytes(FILES[file], chance))
        try:
            read_rules(small_rules.path)
        except RulesError as error:
            assert file in str(error)
            refused += 1
    assert refused


def test_a_hundred_overlapping_patterns_are_checked_without_hanging(tmp_path):
    copy_shipped_rules(tmp_path)
    chance, fields = random.Random(0), list(read_rules(tmp_path).fields["duplicate"].fields)
    patterns = [
        {
            "id": str(number),
            "grades": {field: "".join(chance.sample("AF?-", 2)) for field in chance.sample(fields, 4)},
            "outcome": "fail",
            "probability": 0.1,
        }
        for number in range(100)
    ]
    document = {
        "format": 1,
        "pass_at": 0.9,
        "suspect_at": 0.4,
        "pattern": [*patterns, patterns[0] | {"id": "x"}],
    }
    (tmp_path / "duplicate/patterns.toml").write_text(tomlkit.dumps(document))
    with pytest.raises(RulesError, match='pattern "x" can never be reached'):
        Matcher((), tmp_path)
