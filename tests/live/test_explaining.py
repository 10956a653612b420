"""`explain` names the step at which a pair is lost."""

import pytest

from matcher_server import InputError, Matcher
from tests.small_rules import PRODUCTS

RECORDS = [
    *PRODUCTS,
    {"id": "4", "title": "Ketchup", "maker": "Brill"},
    {"id": "5", "maker": "Arno"},
    {"id": "6", "title": "Kettle", "partner_id": "P"},
    {"id": "7", "title": "Kettle", "partner_id": "P"},
]


def test_a_pair_that_is_found_shows_its_keys_values_and_pattern(small_rules):
    explanation = Matcher(RECORDS, small_rules.path).explain("1", "2")
    title = explanation.comparison.fields["title"]
    assert explanation.lost_at is None
    assert (explanation.left, explanation.right) == (RECORDS[0], RECORDS[1])
    assert (explanation.left_keys, explanation.shared_keys) == ({"start": ["KET"]}, ["start"])
    assert (title.left, title.right, title.grade) == ("kettle", "kettel", "B")
    assert explanation.comparison.pattern == "2"


@pytest.mark.parametrize(
    ("left", "right", "step"),
    [
        ("5", "1", "window keys: every window key is blank"),
        ("1", "5", "window keys: the second record has none"),
        ("1", "3", "window keys: the records have none in common"),
        ("1", "4", "the matcher: too little evidence"),
        ("6", "7", "one partner already"),
        ("1", "7", "another address of the partner is the better hit"),
    ],
)
def test_a_pair_is_lost_to_its_own_values(small_rules, left, right, step):
    assert step in Matcher(RECORDS, small_rules.path).explain(left, right).lost_at


def test_a_pair_is_lost_to_a_pattern(small_rules):
    small_rules.replace(
        "duplicate/patterns.toml", '"suspect"\nprobability = 0.5', '"fail"\nprobability = 0.1'
    )
    matcher = Matcher(RECORDS, small_rules.path)
    assert matcher.explain("1", "2").lost_at == 'the matcher: pattern "2" fails it'
    assert matcher.explain("1", "2", "search").lost_at is None


@pytest.mark.parametrize(
    ("exit", "step"),
    [
        (
            "before_window_key_generation(entry): entry.searchable = False",
            "an exit keeps it out of the index",
        ),
        (
            "after_window_key_generation(query): query.keys = [WindowKey('start', ('toa',))]",
            "an exit dropped them",
        ),
        ("after_window_key_generation(query): query.cap = 1", "the cap"),
        ("before_matcher_call(candidates): candidates.clear()", "an exit dropped the candidate"),
        ("after_matcher_call(hits): hits.clear()", "an exit dropped this one"),
    ],
)
def test_a_pair_is_lost_to_an_exit(small_rules, exit, step):
    small_rules.add_exit("mine", f"@hookimpl\ndef {exit}")
    assert step in Matcher(RECORDS, small_rules.path).explain("1", "6").lost_at


def test_an_unknown_id_is_named(small_rules):
    with pytest.raises(InputError, match="no record has the id '99'"):
        Matcher(RECORDS, small_rules.path).explain("1", "99")
