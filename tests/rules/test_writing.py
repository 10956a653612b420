"""Rewriting a rule file says the new rules, and keeps each comment with its subject."""

import random

import pytest

from matcher_server.rules.contents import SHIPPED
from matcher_server.rules.folder import parse_file, read_text
from matcher_server.rules.models import PatternFile, Settings, WindowRules
from matcher_server.rules.writing import rewritten


def entry(id, more=""):
    return f'[[pattern]]\nid = "{id}"\ngrades = {{ city = "A" }}\noutcome = "fail"\nprobability = 0.1\n{more}'


START = "format = 1\npass_at = 0.9\nsuspect_at = 0.4\n"
TEXT = f"{START}\n{entry('a')}\n# Heading\n\n# On b\n{entry('b')}\n# On c\n{entry('c')}\n# The end\n"
FILE = parse_file(TEXT, PatternFile, "text")
A, B, C = FILE.pattern


@pytest.mark.parametrize(
    ("name", "model"),
    [("matcher.toml", Settings), ("window_keys.toml", WindowRules), ("duplicate/patterns.toml", PatternFile)],
)
def test_unchanged_rules_leave_the_text_as_it_is(name, model):
    text = read_text(SHIPPED / "config" / name)
    assert rewritten(text, parse_file(text, model, name)) == text


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ([A.model_copy(update={"veto": True}), B, C], TEXT.replace(entry("a"), entry("a", "veto = true\n"))),
        ([A, C], TEXT.replace(f"# On b\n{entry('b')}\n", "")),
        ([A], f"{START}\n{entry('a')}\n# The end\n"),
        ([A, B, C, C.model_copy(update={"id": "d"})], TEXT.replace("# The end", f"{entry('d')}\n# The end")),
    ],
    ids=["new setting", "deleted entry", "deleted section", "new entry"],
)
def test_comments_stay_with_their_subjects(patterns, expected):
    assert rewritten(TEXT, FILE.model_copy(update={"pattern": patterns})) == expected


@pytest.mark.parametrize("seed", range(8))
def test_any_choice_and_order_of_patterns_is_read_back(seed):
    text, dice = read_text(SHIPPED / "config/duplicate/patterns.toml"), random.Random(seed)
    file = parse_file(text, PatternFile, "shipped")
    wanted = file.model_copy(update={"pattern": dice.sample([*file.pattern, A, B], seed * 2)})
    assert parse_file(rewritten(text, wanted), PatternFile, "rewritten") == wanted
