"""Decisions in a store of either kind."""

import random

import pytest

from matcher_server.clustering.partners import Partners
from matcher_server.model.decisions import Contradiction, Decision
from matcher_server.model.errors import InputError
from matcher_server.model.records import RecordKey
from matcher_server.store import open_store
from tests.store.test_stores import put, remove, store  # noqa: F401


def decision(left, right, kind, by=None, reason=None):
    return Decision(RecordKey("", left), RecordKey("", right), kind, by, reason)


def decide(store, *entries):  # noqa: F811
    with store.writing() as writer:
        return writer.decide([decision(*entry) for entry in entries])


def standing(store):  # noqa: F811
    return {(*sorted(pair), same) for *pair, same in store.decisions()["left_id", "right_id", "same"].rows()}


@pytest.fixture
def held(store):  # noqa: F811
    put(store, *({"id": id} for id in "abcde"))
    return store


def test_decisions_outlast_the_connection_and_travel_on_the_feed(held, location):
    position = held.position()
    decide(held, ("a", "b", "same", "MK", "one plant"), ("a", "c", "different"))
    with open_store(location) as again:
        assert standing(again) == {("a", "b", True), ("a", "c", False)}
        assert [each.decision.decision for each in again.changes(position, 10)] == ["same", "different"]
        (first,) = again.history_of({RecordKey("", "b")})
    assert (first.by, first.reason) == ("MK", "one plant")
    assert first.at.endswith("Z")


def test_a_contradiction_names_the_decisions_and_writes_nothing(held):
    decide(held, ("a", "b", "same", "MK"), ("b", "c", "different"))
    with pytest.raises(Contradiction, match=r"'a' and 'b' were decided `same` by MK.*'b' and 'c'") as refusal:
        decide(held, ("d", "e", "same"), ("a", "c", "same"))
    assert [each.decision for each in refusal.value.decisions] == ["same", "different"]
    assert held.history().height == 2


def test_taking_back_adds_to_the_history(held):
    decide(held, ("a", "b", "same"))
    decide(held, ("b", "a", "none"))
    decide(held, ("a", "b", "different"))
    assert standing(held) == {("a", "b", False)}
    assert held.history()["decision"].to_list() == ["same", "none", "different"]


def test_a_repeat_writes_nothing(held):
    assert decide(held, ("a", "b", "same", "MK"))
    position = held.position()
    assert decide(held, ("b", "a", "same", "MK"), ("c", "d", "none")) == []
    assert held.position() == position


def test_a_deleted_record_loses_its_reasons_and_the_others_stay_as_decided(held):
    decide(
        held, ("a", "b", "same", "MK", "secret"), ("a", "c", "same"), ("a", "d", "different", "MK", "secret")
    )
    decide(held, ("d", "e", "same", "MK", "kept"))
    remove(held, "a")
    assert standing(held) == {("b", "c", True), ("b", "d", False), ("d", "e", True)}
    assert "secret" not in held.history()["reason"]
    assert "kept" in held.history()["reason"]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (decision("a", "a", "same"), "both are 'a'"),
        (Decision(RecordKey("1", "a"), RecordKey("2", "b"), "same"), "within one tenant"),
        (decision("a", "b", "same", "M\0K"), "NUL"),
        (decision("a", "b", "same", None, "x" * 2001), "2000"),
    ],
)
def test_a_bad_decision_is_refused(held, bad, message):
    with pytest.raises(InputError, match=message), held.writing() as writer:
        writer.decide([bad])
    assert held.history().is_empty()


def test_many_at_once_are_held_against_the_stored_ones(held):
    decide(held, ("0", "1500", "different"))
    chain = [(str(number), str(number + 1), "same") for number in range(1500)]
    with pytest.raises(Contradiction, match="1490 more"):
        decide(held, *chain)
    assert len(decide(held, *chain[:-1])) == 1499


@pytest.mark.parametrize("seed", range(5))
def test_partners_agree_with_a_fresh_walk(seed):
    chance, partners, same = random.Random(seed), Partners(lambda _: {}), set()
    for _ in range(400):
        if same and chance.random() < 0.3:
            same.remove(pair := chance.choice(sorted(same)))
            partners.put(*pair, None)
        else:
            same.add(pair := tuple(sorted(chance.sample(range(150), 2))))
            partners.put(*pair, True)
        reached = {start := chance.randrange(150)}
        while more := {node for pair in same if reached & {*pair} for node in pair} - reached:
            reached |= more
        assert set(partners.members(start)) == reached
