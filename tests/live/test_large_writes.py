"""A large write leaves room for other clients."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from matcher_server.live import IncompleteCheck, open_service
from matcher_server.live.engine import Engine
from matcher_server.model.records import RecordKey
from tests.live.partners import JOHN, load, partner


@pytest.fixture
def slow_entry(monkeypatch):
    """Set once the first record has entered an engine. Each then takes a while."""
    upsert, began = Engine.upsert, threading.Event()

    def slowly(engine, prepared):
        upsert(engine, prepared)
        began.set()
        time.sleep(0.003)

    monkeypatch.setattr(Engine, "upsert", slowly)
    return began


@pytest.mark.parametrize(("size", "is_seen_in_part"), [(100, False), (300, True)])
def test_searches_go_on_while_a_large_package_enters(location, slow_entry, size, is_seen_in_part):
    load(location, JOHN)
    with open_service(location) as service, ThreadPoolExecutor(1) as pool:
        written = pool.submit(service.upsert, list(map(partner, range(10, 10 + size))))
        slow_entry.wait()
        assert service.ready()
        assert (service.count() < 1 + size) == is_seen_in_part
        written.result()
        assert service.count() == 1 + size


def test_meanwhile_a_search_still_waits_for_what_others_have_been_promised(tmp_path, slow_entry):
    load(store := tmp_path / "partners.db", JOHN)
    with open_service(store) as service, ThreadPoolExecutor(1) as pool:
        pool.submit(service.upsert, list(map(partner, range(10, 310))))
        slow_entry.wait()
        load(store, partner(3))
        if not service.ready():
            service.catch_up()
        assert service.get(RecordKey("", "3"))


def test_the_check_of_a_package_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr("matcher_server.live.duplicates.MAX_CHECK_SECONDS", 0)
    load(store := tmp_path / "partners.db", JOHN)
    with open_service(store) as service:
        with pytest.raises(IncompleteCheck, match="send smaller packages"):
            service.upsert([partner(3), partner(4)], unless_duplicate=True)
        assert service.count() == 1
        service.upsert([partner(3)], unless_duplicate=True)
