"""The shipped rules judge each kind of pair rightly, among some hundreds of other partners."""

import random

import pytest

from matcher_server import Matcher
from tests.live.cases import CHECKS, SEARCHES
from tests.live.crowd import partner


@pytest.fixture(scope="module")
def matcher():
    chance = random.Random(0)
    return Matcher([partner(id, chance) for id in range(500)])


def outcome(result):
    return next((hit.outcome for hit in result.matches if hit.id == "case"), "absent")


@pytest.mark.parametrize("case", CHECKS, ids=lambda case: case.kind)
def test_a_duplicate_check_judges_the_pair_either_way_round(matcher, case):
    for stored, query in [(case.stored, case.query), (case.query, case.stored)]:
        matcher.upsert({"id": "case", **stored})
        assert outcome(matcher.check(query)) in case.outcomes, matcher.compare(query, stored)


@pytest.mark.parametrize("case", SEARCHES, ids=lambda case: case.kind)
def test_a_search_finds_what_was_meant(matcher, case):
    matcher.upsert({"id": "case", **case.stored})
    assert outcome(matcher.search(case.query)) in case.outcomes, matcher.compare(
        case.query, case.stored, "search"
    )


def test_a_pair_gets_one_probability_whichever_comes_first(matcher):
    for case in CHECKS:
        one, other = matcher.compare(case.stored, case.query), matcher.compare(case.query, case.stored)
        assert (one.probability, one.grades) == (other.probability, other.grades), case.kind
