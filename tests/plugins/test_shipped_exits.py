"""The exits in exits/, tested as their authors are told to test theirs."""

import pytest

from exits import prefer_values
from matcher_server import RulesError
from matcher_server.rules.contents import SHIPPED
from matcher_server.testing import MatcherWithExit
from tests.small_rules import PRODUCTS, ids

EXITS = SHIPPED / "exits"
IDA = {"first_name": "Ida", "last_name": "Hale", "street": "4 Cedar St", "postcode": "97301"}
RECORDS = [
    {"id": "1", **IDA, "status": "blocked", "LOEVM": "x"},
    {"id": "2", **IDA, "status": "dormant"},
    {"id": "3", **IDA, "status": "active"},
]


def test_the_cap_binds_only_the_profile_that_it_is_set_for():
    matcher = MatcherWithExit(EXITS / "cap_candidates.py", RECORDS, settings={"search": 2})
    search, check = matcher.search(IDA), matcher.check(IDA)
    assert (search.candidates, search.truncated) == (2, True)
    assert (check.candidates, check.truncated) == (3, False)


def test_flagged_records_are_kept_but_never_found():
    matcher = MatcherWithExit(EXITS / "skip_flagged.py", RECORDS)
    matcher.upsert({"id": "2", **IDA, "LOEVM": "X"})
    assert ids(matcher.search(IDA)) == ids(matcher.check(IDA)) == ["3"]
    assert matcher.get("1") == RECORDS[0]


def test_preferred_values_come_first_among_equals():
    settings = {"column": "status", "values": ["active", "dormant"]}
    worse = {"id": "0", **IDA, "last_name": "Haley", "status": "active"}
    matcher = MatcherWithExit(prefer_values, [worse, *RECORDS], settings=settings)
    assert ids(matcher.search(IDA)) == ["3", "2", "1", "0"]


def test_an_exit_under_test_has_its_settings_checked():
    with pytest.raises(RulesError, match=r'exit "prefer_values"\.settings: values: is missing'):
        MatcherWithExit(prefer_values, settings={"column": "status"})


def test_an_exit_under_test_replaces_its_namesake_in_the_rules(small_rules):
    source = "@hookimpl\ndef after_matcher_call(hits, settings):\n    del hits[: settings['drop']]"
    small_rules.add_exit("mine", source, "{ drop = 2 }")
    matcher = MatcherWithExit(
        small_rules.path / "mine.py", PRODUCTS, settings={"drop": 1}, config=small_rules.path
    )
    assert ids(matcher.search({"title": "Kettle"})) == ["2"]
