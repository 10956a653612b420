"""What decisions do to searches, checks and writes, in memory and on both kinds of store."""

import random

import polars as pl
import pytest

from matcher_server import Contradiction, DuplicateFound, InputError, Matcher, ReadOnly, Reference
from matcher_server.live import copy_store
from matcher_server.store import open_store
from tests.live.partners import JOHN, QUILL, load, partner
from tests.store.databases import _shared_server

JOHNS = [JOHN | {"id": id} for id in ("a", "b", "c", "d")]
NEW_JOHN = JOHN | {"id": "new"}


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def holding(request, tmp_path):
    """Makes a matcher of some records."""
    opened = []

    def make(*records):
        data = list(records)
        if request.param != "memory":
            data = tmp_path / "partners.db" if request.param == "sqlite" else _shared_server().new_database()
            load(data, *records)
        opened.append(Matcher(data))
        return opened[-1]

    yield make
    for matcher in opened:
        matcher.close()


def ids(result):
    return sorted(hit.id for hit in result.matches)


def members(matcher, id):
    return [member.id for member in matcher.partner(id).records]


def test_the_same_are_one_hit_and_never_each_others_duplicates(holding):
    matcher = holding(*JOHNS, QUILL)
    assert matcher.decide("a", "b", "same")
    assert matcher.decide("b", "c", "same")
    assert ids(matcher.check(NEW_JOHN)) == ids(matcher.search(JOHN)) == ["a", "d"]
    assert ids(matcher.search("Smith Boston")) == ["a", "d"]
    assert ids(matcher.check({"id": "c"})) == ["d"]
    assert matcher.explain("a", "c").lost_at == "they are one partner already"

    assert matcher.decide("c", "b", "none")
    assert ids(matcher.check({"id": "c"})) == ["a", "d"]


def test_different_holds_for_both_partners_other_records(holding):
    matcher = holding(*JOHNS)
    matcher.decide("a", "b", "same")
    matcher.decide("c", "d", "same")
    with pytest.raises(DuplicateFound):
        matcher.upsert(JOHNS[0] | {"phone": "617 555 0100"}, unless_duplicate=True)

    matcher.decide("b", "c", "different")
    assert ids(matcher.check({"id": "a"})) == ids(matcher.check({"id": "d"})) == []
    assert matcher.explain("a", "d").lost_at == "a decision: they are different partners"
    matcher.upsert(*(each | {"phone": "617 555 0100"} for each in JOHNS), unless_duplicate=True)
    assert ids(matcher.check({"id": "a"})) == []
    assert ids(matcher.check(NEW_JOHN)) == ["a", "c"]


def test_decisions_bind_a_partner_numbers_other_addresses(holding):
    numbers = {"a": "P1", "b": "P1", "c": "P2", "d": "P2"}
    matcher = holding(*(each | {"partner_id": numbers[each["id"]]} for each in JOHNS))
    with pytest.raises(Contradiction, match="'a' and 'b' have one partner number"):
        matcher.decide("a", "b", "different")
    matcher.decide("b", "c", "different")
    assert ids(matcher.check({"id": "a"})) == ids(matcher.check(NEW_JOHN | {"partner_id": "P2"})) == []
    assert ids(matcher.check({"id": "b", "partner_id": "P3"})) == ["a", "c"]
    with pytest.raises(Contradiction, match="'b' and 'c' were decided `different`"):
        matcher.decide("a", "d", "same")
    assert members(matcher, "a") == ["a", "b"]

    matcher.delete("b")
    assert ids(matcher.check({"id": "a"})) == []


def test_a_partner_has_its_records_its_golden_record_and_its_history(holding):
    matcher = holding(JOHNS[0] | {"phone": "617 555 0100"}, JOHNS[1] | {"email": "js@example.com"}, JOHNS[2])
    matcher.decide("a", "b", "same", by="MK", reason="one man")
    matcher.decide("b", "c", "different")
    found = matcher.partner("b")
    assert [member.id for member in found.records] == ["a", "b"]
    assert (found.golden["phone"], found.golden["email"]) == ("617 555 0100", "js@example.com")
    assert [(each.decision, each.by, each.reason) for each in found.history] == [
        ("same", "MK", "one man"),
        ("different", None, None),
    ]
    assert matcher.partner("c").survivor == Reference("c")


def test_a_record_that_takes_a_deleted_ones_id_has_none_of_its_decisions(holding):
    matcher = holding(*JOHNS)
    matcher.decide("a", "b", "same", reason="his brother told us")
    matcher.decide("a", "c", "same")
    matcher.decide("a", "d", "different")
    matcher.delete("a")
    matcher.upsert(JOHNS[0])
    assert ids(matcher.check({"id": "a"})) == ["b", "d"]
    assert ids(matcher.check({"id": "d"})) == ["a"]
    assert members(matcher, "b") == ["b", "c"]
    assert "brother" not in repr(matcher.partner("b"))


def test_a_clerk_saves_despite_a_warning_and_the_history_says_so(holding):
    matcher = holding(*JOHNS[:2])
    with pytest.raises(DuplicateFound) as warning:
        matcher.upsert(NEW_JOHN, unless_duplicate=True)
    with pytest.raises(DuplicateFound, match=r"of b$"):
        matcher.upsert(NEW_JOHN, unless_duplicate=True, despite=["a"])
    assert matcher.partner("a").history == []

    matcher.upsert(NEW_JOHN, unless_duplicate=True, despite=warning.value.matches, by="MK", reason="his son")
    (entry,) = matcher.partner("a").history
    assert (entry.left.id, entry.decision, entry.by, entry.reason) == ("new", "saved", "MK", "his son")
    assert ids(matcher.check({"id": "new"})) == ["a", "b"]


def test_bad_decisions_write_nothing(holding):
    matcher = holding(*(each | {"tenant": "100"} for each in JOHNS), JOHN | {"tenant": "200"})
    for right, decision, message in [
        ("nobody", "same", "no record has the id 'nobody'"),
        ("a", "same", "both are 'a'"),
        ({"id": "1", "tenant": "200"}, "same", "within one tenant"),
        ("1", "same", "no record has the id '1'"),
        ("b", "saved", "unknown decision 'saved'"),
        ({"number": "b"}, "same", "named by its id"),
    ]:
        with pytest.raises(InputError, match=message):
            matcher.decide("a", right, decision, tenant="100")
    assert matcher.partner("a", tenant="100").history == []


def test_a_partner_spans_sources(holding):
    matcher = holding(JOHN | {"source": "erp"}, JOHN | {"source": "crm"})
    with pytest.raises(InputError, match="in the sources 'crm' and 'erp'"):
        matcher.decide("1", "crm:1", "same")
    matcher.decide({"source": "erp", "id": "1"}, "crm:1", "same")
    assert [member.source for member in matcher.partner("erp:1").records] == ["crm", "erp"]


def test_a_file_takes_no_decisions_but_has_partners(tmp_path):
    pl.DataFrame(JOHNS).write_csv(path := tmp_path / "partners.csv")
    with pytest.raises(ReadOnly):
        Matcher(path).decide("a", "b", "same")
    assert members(Matcher(path), "a") == ["a"]


@pytest.mark.parametrize("seed", [1, 2])
def test_a_follower_and_a_fresh_start_agree_with_the_writer(location, seed):
    chance, names = random.Random(seed), list("abcdefghij")
    records = {name: JOHN | {"id": name, "partner_id": chance.choice(["", "", "P1", "P2"])} for name in names}
    load(location, *records.values())

    def answers(matcher):
        stored = [name for name in names if matcher.get(name)]
        return [(name, members(matcher, name), ids(matcher.check({"id": name}))) for name in stored]

    with Matcher(location) as writer, Matcher(location) as follower:
        for step in range(120):
            left, right = chance.sample(names, 2)
            if (luck := chance.random()) < 0.1:
                writer.delete(left)
            elif luck < 0.3:
                writer.upsert(records[left])
            elif writer.get(left) and writer.get(right):
                try:
                    writer.decide(left, right, chance.choice(["same", "different", "none", "none"]))
                except Contradiction:
                    continue
            if step % 30 == 29:
                with Matcher(location) as fresh:
                    assert answers(writer) == answers(follower) == answers(fresh)


def test_a_copy_of_a_store_has_its_decisions_once(location, tmp_path, shipped):
    load(origin := tmp_path / "origin.db", *JOHNS, partner(5))
    with Matcher(origin) as matcher:
        matcher.decide("a", "b", "same", by="MK", reason="one man")
        matcher.decide("a", "c", "same")
        matcher.decide("a", "c", "none")
        copy_store(origin, location, shipped)
        matcher.decide("c", "d", "different")
        copy_store(origin, location, shipped)
        with Matcher(location) as copy:
            assert [copy.partner(id) for id in "abcd"] == [matcher.partner(id) for id in "abcd"]
    with open_store(location) as store:
        assert store.history().height == 4


def test_a_partner_of_many_records_leaves_room_for_the_others_in_a_rough_search():
    matcher = Matcher([JOHN | {"id": f"{number:02}"} for number in range(30)])
    for number in range(1, 15):
        matcher.decide("00", f"{number:02}", "same")
    assert ids(matcher.search("Smith")) == ["00", *map(str, range(15, 24))]


def test_a_copy_never_overrules_the_other_stores_own_decisions_nor_ends_those_of_a_record_that_stays(
    tmp_path, shipped
):
    origin, target = tmp_path / "origin.db", tmp_path / "target.db"
    load(origin, *JOHNS)
    with Matcher(origin) as first:
        first.decide("a", "b", "same")
        copy_store(origin, target, shipped)
        first.delete("a")
        copy_store(origin, target, shipped)
        with Matcher(target) as second:
            assert members(second, "b") == ["a", "b"]
            first.decide("c", "d", "different")
            first.decide("c", "d", "none")
            second.decide("d", "c", "different")
            with pytest.raises(InputError, match="each store has decisions of its own about 'c' and 'd'"):
                copy_store(origin, target, shipped)
            assert "d" not in ids(second.check({"id": "c"}))


def test_a_new_partner_number_merges_no_partners_that_are_different(holding):
    matcher = holding(*(each | {"partner_id": f"P{each['id']}"} for each in JOHNS))
    matcher.decide("a", "d", "same")
    matcher.decide("b", "d", "different")
    matcher.upsert(JOHNS[0] | {"partner_id": "Pb"})
    assert (members(matcher, "d"), members(matcher, "a")) == (["d"], ["a", "b"])
    matcher.decide("b", "d", "none")
    assert members(matcher, "d") == ["a", "b", "d"]


def test_a_decision_is_not_carried_over_to_a_record_that_another_writer_has_just_deleted(
    location, monkeypatch
):
    load(location, *(each | {"partner_id": "P"} for each in JOHNS[:3]), JOHNS[3] | {"partner_id": "Q"})
    with Matcher(location) as matcher, Matcher(location) as rival:
        matcher.decide("b", "d", "same")
        monkeypatch.setattr(matcher._service, "_try_to_catch_up", lambda: rival.delete("a"))
        matcher.delete("b")
        assert members(matcher, "d") == ["c", "d"]
