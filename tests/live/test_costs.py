"""What an engine holds follows the data, not the number of its tenants or its rarest columns."""

import pytest

from matcher_server import InputError, Matcher
from matcher_server.live import open_service
from matcher_server.live.catalog import Catalog
from matcher_server.model.records import RecordKey
from tests.live.partners import JOHN, load, partner


def test_a_small_tenant_is_indexed_when_it_is_first_asked_for(monkeypatch):
    indexed, build = [], Catalog.__init__
    monkeypatch.setattr(Catalog, "__init__", lambda *given: indexed.append(given[4]) or build(*given))
    records = [partner(id) | {"tenant": f"{id % 200:03}"} for id in range(600)]
    matcher = Matcher(records)
    assert (len(matcher), set(indexed)) == (600, {""})

    copy = partner(207) | {"id": "new"}
    assert [hit.id for hit in matcher.check(copy, tenant="7").matches] == ["207"]
    assert matcher.check(copy, tenant="008").matches == []
    matcher.upsert(copy | {"tenant": "009"})
    assert (len(matcher), set(indexed)) == (601, {"", "007", "008", "009"})
    assert matcher.get("209", tenant="009") == records[209]


def test_a_small_tenants_bad_record_is_still_refused_at_the_start():
    phones = ";".join(f"617555{number:04}" for number in range(500))
    with pytest.raises(InputError, match="phone"):
        Matcher([JOHN | {"tenant": "1"}, JOHN | {"tenant": "2", "phone": phones}])


def test_one_records_many_columns_are_not_held_for_the_others(location):
    load(location, *map(partner, range(10, 300)))
    wide = JOHN | {f"extra_{number}": str(number) for number in range(400)}
    with Matcher(location) as matcher:
        matcher.upsert(wide)
    with open_service(location) as service:
        assert service.engine.catalogs[""].records.loaded().table.width == len(partner(10))
        assert (service.count(), service.get(RecordKey("", "1"))) == (291, wide)
        found = service.look_up("search", {}, text="Smith Boston", filter={"extra_7": "7"})
        assert [hit.id for hit in found.matches] == ["1"]
