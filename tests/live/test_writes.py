"""The answers depend on the present records only: not on the writes that led to them, nor on their order."""

import random

import polars as pl
import pytest

from matcher_server import Matcher
from matcher_server.live import MemoryService
from matcher_server.live.engine import Engine
from matcher_server.model.records import RecordKey
from matcher_server.tables import as_table
from matcher_server.windows import index
from tests.live.crowd import LAST, partner
from tests.small_rules import ids


def answers(engine):
    chance = random.Random("queries")
    results = [len(engine)]
    for _ in range(15):
        record = partner(chance.randrange(300), chance)
        del record["role"]
        results += (
            engine.look_up("duplicate", record, limit=100, explain=True),
            engine.look_up("search", record, limit=100),
        )
    for name in LAST:
        results += [
            engine.look_up("search", {"name": name}, limit=100, filter=filter)
            for filter in ({}, {"role": "vendor"})
        ]
    assert any(result.truncated for result in results[1:])
    return results


def some_partner(id, chance):
    return partner(id, chance) | ({"partner_id": f"P{chance.randrange(20)}"} if chance.random() < 0.1 else {})


@pytest.mark.parametrize(("seed", "loaded"), [(1, 300), (2, 300), (3, 0)])
def test_any_sequence_of_writes_answers_like_a_fresh_load(shipped, seed, loaded):
    chance = random.Random(seed)
    present = {str(id): partner(id, chance) for id in range(loaded)}
    service = MemoryService(shipped, list(present.values()))
    for _ in range(2):
        for _ in range(500):
            id = str(chance.randrange(400))
            if chance.random() < 0.25:
                assert service.delete(RecordKey("", id)) == (present.pop(id, None) is not None)
            else:
                present[id] = some_partner(id, chance)
                service.upsert([present[id]])
        assert answers(service.engine) == answers(Engine.of_table(shipped, as_table(list(present.values()))))


def test_so_it_does_when_the_index_folds_its_changes_in_all_the_time(shipped, monkeypatch):
    monkeypatch.setattr(index, "_FOLD_AT", 25)
    test_any_sequence_of_writes_answers_like_a_fresh_load(shipped, seed=4, loaded=300)


def test_the_order_of_loading_does_not_matter(shipped):
    chance = random.Random(5)
    table = as_table([some_partner(id, chance) for id in range(400)])
    shuffled = table.sample(fraction=1, shuffle=True, seed=5).select(pl.col(*reversed(table.columns)))
    assert answers(Engine.of_table(shipped, table)) == answers(Engine.of_table(shipped, shuffled))


def test_an_update_replaces_the_old_keys(small_rules):
    matcher = Matcher([{"id": "1", "title": "Kettle"}], small_rules.path)
    matcher.upsert({"id": "1", "title": "Toaster"})
    assert matcher.search({"title": "Kettle"}).candidates == 0
    assert ids(matcher.search({"title": "Toaster"})) == ["1"]
