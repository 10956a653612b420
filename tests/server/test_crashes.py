"""SIGKILL under concurrent writes. MATCHER_CRASH_ROUNDS=50 makes it the long test."""

import os
import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.live.partners import partner
from tests.server.harness import code, eventually

ROUNDS = int(os.environ.get("MATCHER_CRASH_ROUNDS", "3"))
PACKAGE = 20


class Clerk:
    """Owns a package of records, a single one and a decision, and knows which states they may be in."""

    def __init__(self, name):
        self._ids = [f"{name}-{number}" for number in range(PACKAGE)]
        self._single = f"{name}-single"
        self._chance = random.Random(name)
        self.acknowledged = 0
        self._sure = self._perhaps = (None, None, "none")

    def write_until_killed(self, ask):
        try:
            while True:
                package, single, decided = self._sure
                # Notes of varying length make rows both move and stay.
                note = f"{self.acknowledged}" + "." * self._chance.randrange(300)
                if package and self._chance.random() < 0.3:
                    self._perhaps = (package, single, "same" if decided == "none" else "none")
                    reply = ask("decide", left=self._ids[0], right=self._ids[1], decision=self._perhaps[2])
                elif self._chance.random() < 0.7:
                    self._perhaps = (note, single, decided)
                    reply = ask("upsert", records=[{**partner(id), "note": note} for id in self._ids])
                elif single is None:
                    self._perhaps = (package, note, decided)
                    reply = ask("upsert", record={**partner(self._single), "note": note})
                else:
                    self._perhaps = (package, None, decided)
                    reply = ask("delete", id=self._single)
                assert code(reply) == "ok"
                self._sure = self._perhaps
                self.acknowledged += 1
        except ConnectionError:
            pass

    def verify(self, ask):
        *package, single = (
            (ask("get", id=id)["record"] or {}).get("note") for id in [*self._ids, self._single]
        )
        assert len(set(package)) == 1, "half a package"
        members = ask("partner", id=self._ids[0])["records"] if package[0] else []
        state = package[0], single, "same" if len(members) > 1 else "none"
        assert state in (self._sure, self._perhaps), "an acknowledged write is lost"
        self._sure = self._perhaps = state


@pytest.mark.timeout(60 * ROUNDS)
def test_a_killed_server_has_lost_nothing_acknowledged(start, store):
    chance = random.Random(1)
    clerks = [Clerk(name) for name in "abcd"]

    def acknowledged():
        return sum(clerk.acknowledged for clerk in clerks)

    for round in range(ROUNDS + 1):
        server = start(store, workers=2 if round % 4 == 1 else 1)
        for clerk in clerks:
            clerk.verify(server.socket())
        if round == ROUNDS:
            break
        with ThreadPoolExecutor(len(clerks)) as pool:
            before = acknowledged()
            writing = [pool.submit(clerk.write_until_killed, server.socket()) for clerk in clerks]
            try:
                eventually(lambda before=before: acknowledged() > before)
                time.sleep(chance.uniform(0, 0.5))
            finally:
                server.kill()
        for each in writing:
            each.result()
        server.close()
    with closing(sqlite3.connect(store)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    print(f"{ROUNDS} kills, {acknowledged()} acknowledged writes")
