"""A service on either kind of store."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from matcher_server.live import DuplicateFound, IncompleteCheck, ReadOnly, open_service
from matcher_server.model.errors import ExitError, InputError, InsufficientInput, RulesError
from matcher_server.model.records import RecordKey
from matcher_server.store import StoreUnavailable, open_store
from tests.live.partners import JOHN, QUILL, load, partner, rules, write_exit
from tests.store.databases import run_sql, stored_table
from tests.store.test_stores import put

REFUSES_MALLORY = """
def before_window_key_generation(entry):
    assert entry.record.get("first_name") != "Mallory"
"""


@pytest.fixture
def store(location):
    load(location, JOHN, QUILL)
    return location


@pytest.fixture
def service(store):
    with open_service(store) as opened:
        yield opened


def found(service, **record):
    return [hit.id for hit in service.look_up("search", record).matches]


def get(service, id):
    return service.engine.get(RecordKey("", id))


def test_a_write_is_searchable_at_once_and_after_a_restart(service, store):
    assert service.upsert([{**JOHN, "last_name": "Ashby"}, partner(3)]) == [
        RecordKey("", "1"),
        RecordKey("", "3"),
    ]
    assert service.delete(RecordKey("", "2"))
    assert not service.delete(RecordKey("", "2"))
    with open_service(store) as restarted:
        for each in (service, restarted):
            assert found(each, last_name="Ashby") == ["1"]
            assert found(each, last_name="Smith") == found(each, company="Quillfeather") == []
            assert get(each, "3") == partner(3)


def test_an_empty_store_can_be_served(service, store):
    for id in "12":
        service.delete(RecordKey("", id))
    with open_service(store) as restarted:
        assert found(restarted, last_name="Smith") == []
        restarted.upsert([JOHN])
        assert found(restarted, last_name="Smith") == ["1"]


def test_any_sequence_of_writes_answers_as_a_fresh_load(service, store):
    chance = random.Random(5)

    def person(id):
        values = {
            "first_name": chance.choice(["John", "Jon", "Mary", ""]),
            chance.choice(["last_name", "NAME_LAST"]): chance.choice(["Smith", "Smyth", "Krämer"]),
            "street": chance.choice(["Beacon St 120", "Lindenstraße 8"]),
            "postcode": chance.choice(["02116", "70173"]),
        }
        return {"id": str(id), **values}

    with open_service(store) as follower:
        for _ in range(150):
            if chance.random() < 0.3:
                service.delete(RecordKey("", str(chance.randrange(90))))
            else:
                service.upsert([person(id) for id in chance.sample(range(90), chance.randint(1, 4))])
            if chance.random() < 0.2:
                follower.catch_up()
        follower.catch_up()
        with open_service(store) as fresh:
            for query in map(person, range(30)):
                for op in ("search", "duplicate"):
                    first, *others = (each.look_up(op, query) for each in (fresh, service, follower))
                    assert others == [first, first]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"last_name": "Ashby"}, "record 2 of 2: the record has no id"),
        (partner(3), "record 2 of 2: the id '3' occurs twice"),
        ({"id": "4", "city": "x" * 5000}, "record 2 of 2: city is longer"),
        ({"id": "4", "tenant": "100"}, "tenant"),
    ],
)
def test_one_bad_record_stops_its_package(service, store, bad, message):
    with pytest.raises(InputError, match=message):
        service.upsert([partner(3), bad])
    assert len(service.engine) == stored_table(store).height == 2


def test_unless_duplicate(service):
    with pytest.raises(DuplicateFound) as raised:
        service.upsert([{**JOHN, "id": "3"}], unless_duplicate=True)
    assert [hit.id for hit in raised.value.matches] == ["1"]
    with pytest.raises(InsufficientInput):
        service.upsert([{"id": "3", "country": "US"}], unless_duplicate=True)
    assert len(service.engine) == 2
    service.upsert([{**JOHN, "note": "not its own duplicate"}, partner(3)], unless_duplicate=True)
    assert len(service.engine) == 3


def test_unless_duplicate_sees_inside_the_package_and_leaves_no_trace(service):
    moved = {**partner(7), "id": "1"}
    with pytest.raises(DuplicateFound, match=r"record 3 of 3: .* duplicate of 3"):
        service.upsert([moved, partner(3), {**partner(3), "id": "4"}], unless_duplicate=True)
    assert (len(service.engine), get(service, "1"), get(service, "3")) == (2, JOHN, None)
    assert found(service, last_name="Smith") == ["1"]


def test_unless_duplicate_does_not_trust_a_capped_check(store, tmp_path):
    neighbours = [{**JOHN, "id": name, "first_name": name} for name in ("Agnes", "Beatrix")]
    load(store, *neighbours)
    config = rules(tmp_path / "rules", "def after_window_key_generation(query):\n    query.cap = 1")
    with open_service(store, config) as service, pytest.raises(IncompleteCheck):
        service.upsert([{**JOHN, "id": "9", "first_name": "Walpurga"}], unless_duplicate=True)


def test_of_two_clerks_creating_one_vendor_one_succeeds(service, store):
    together = threading.Barrier(2)

    def create(clerk, vendor):
        together.wait()
        try:
            return len(
                clerk.upsert([{**partner(vendor), "id": f"{vendor}-{id(clerk)}"}], unless_duplicate=True)
            )
        except DuplicateFound:
            return 0

    with open_service(store) as other, ThreadPoolExecutor(2) as pool:
        for vendor in range(10, 30):
            assert sum(pool.map(create, (service, other), (vendor, vendor))) == 1


@pytest.mark.parametrize("many", [50_000, 5], ids=["followed", "read afresh"])
def test_a_load_reaches_a_running_service(service, store, monkeypatch, many):
    monkeypatch.setattr("matcher_server.live.follower._MANY_CHANGES", many)
    before = service.engine
    load(store, *map(partner, range(10, 110)))
    service.catch_up()
    assert len(service.engine) == 102
    assert (service.engine is before) == (many > 100)


def test_a_value_too_long_for_a_request_is_not_loaded_and_does_not_stop_a_service(service, store):
    long = {"id": "3", "company": "x" * 5000}
    with pytest.raises(InputError, match="the id '3': company is longer than 1000"):
        load(store, long)
    load(store, {**partner(4), "remarks": "x" * 5000})
    with open_store(store) as earlier:
        put(earlier, long)
    service.catch_up()
    assert len(service.engine) == 4


def test_a_stored_record_that_fails_in_an_exit_is_reported_until_it_is_deleted(store, tmp_path):
    with open_service(store, rules(tmp_path / "rules", REFUSES_MALLORY)) as service:
        load(store, {**JOHN, "id": "3", "first_name": "Mallory"}, partner(4))
        for _ in range(2):
            with pytest.raises(ExitError, match="own"):
                service.catch_up()
        assert service.delete(RecordKey("", "3"))
        assert service.ready()
        assert get(service, "4") == partner(4)


def test_reload_takes_new_rules_and_keeps_the_old_if_they_are_bad(store, tmp_path):
    config = rules(tmp_path / "rules")
    with open_service(store, config) as service:
        write_exit(config, "def after_matcher_call():\n    return []")
        assert found(service, last_name="Smith") == ["1"]
        service.reload()
        assert found(service, last_name="Smith") == []
        version = service.engine.rulebook.version
        write_exit(config, "import no_such_module")
        with pytest.raises(RulesError, match="no_such_module"):
            service.reload()
        assert service.engine.rulebook.version == version


def test_rules_that_take_the_id_from_elsewhere_are_refused(location, tmp_path):
    load(location, {"ADDRNUMBER": "11", "PARTNER": "22", "NAME1": "Quillfeather"})
    settings = rules(tmp_path / "rules") / "matcher.toml"
    settings.write_text(settings.read_text().replace('"ADDRNUMBER", ', "", 1))
    with pytest.raises(RulesError, match="take the id or the tenant from other columns"):
        open_service(location, settings.parent)


def test_a_worn_engine_is_replaced(service, monkeypatch):
    before = service.engine
    service.tidy()
    assert service.engine is before
    monkeypatch.setattr(type(before), "needs_compaction", True)
    service.tidy()
    assert service.engine is not before
    assert found(service, last_name="Smith") == ["1"]


def test_a_table_file_is_read_only_and_is_read_again_by_a_reload(tmp_path):
    table = tmp_path / "partners.csv"
    table.write_text("id,last_name\n1,Smith\n")
    with open_service(table) as service:
        with pytest.raises(ReadOnly):
            service.upsert([JOHN])
        with pytest.raises(ReadOnly):
            service.delete(RecordKey("", "1"))
        table.write_text("id,last_name\n2,Smith\n")
        service.reload()
        assert found(service, last_name="Smith") == ["2"]


def test_a_replica_that_is_out_of_touch_stops_answering(postgres, monkeypatch):
    url = postgres.new_database()
    load(url, JOHN)
    with open_service(url) as service:
        assert service.ready()
        monkeypatch.setattr("matcher_server.live.follower.MAX_STALE_SECONDS", 0)
        with pytest.raises(StoreUnavailable, match="fallen behind"):
            service.ready()


def test_a_replica_forgets_what_a_restored_database_has_lost(postgres):
    url = postgres.new_database()
    load(url, JOHN)
    with open_service(url) as service:
        service.upsert([QUILL])
        run_sql(url, "DELETE FROM matcher_records WHERE id = '2'")
        service.catch_up()
        assert get(service, "2") is None
