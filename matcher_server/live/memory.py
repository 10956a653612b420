"""The service of a table in memory, whose writes last as long as it does."""

import sqlite3
from collections.abc import Collection, Sequence

from matcher_server.live.deciding import saved_despite
from matcher_server.live.drafts import drafting
from matcher_server.live.duplicates import placed, refuse_duplicates
from matcher_server.live.engine import Engine
from matcher_server.live.service import Columns, Service
from matcher_server.live.turns import in_turns
from matcher_server.model.decisions import Decision, Despite
from matcher_server.model.errors import InputError
from matcher_server.model.records import Record, RecordKey
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.store.contents import asking
from matcher_server.store.decisions import SCHEMA, DecisionLog, history_of
from matcher_server.tables import TableLike, as_table


class MemoryService(Service):
    """Records that only the engine holds."""

    def __init__(self, rulebook: Rulebook, data: TableLike, columns: Columns = None) -> None:
        super().__init__(rulebook.rules.folder)
        self._engine = Engine.of_table(rulebook, as_table(data), columns)
        # Decisions follow a store's rules, so they are kept in a store's table.
        self._decisions = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        for statement in SCHEMA:
            self._decisions.execute(statement.format(key="INTEGER"))
        self._drawn = 0

    @property
    def engine(self) -> Engine:
        return self._engine

    def upsert(
        self,
        records: Sequence[Record],
        unless_duplicate: bool = False,
        source: str | None = None,
        despite: Despite | None = None,
    ) -> list[RecordKey]:
        engine = self._engine
        with engine.writing:
            package = self._accepted(records, source)
            with self._lock:
                for index, key in enumerate(package):
                    with placed(index, records):
                        engine.get(key)  # Refuses a tenant, or its lack, that the data belies.
                saved = saved_despite(engine, list(package), despite)
            if len({bool(key.tenant) for key in package}) > 1:
                raise InputError("some of the records name a tenant, so all of them must")
            if unless_duplicate:
                refuse_duplicates(engine, self._lock, list(package.values()), [each.right for each in saved])
            if saved:
                self._log().add(saved)
            with drafting(engine, self._lock) as draft:
                in_turns(self._lock, draft.upsert, package.values())
                with self._lock:
                    draft.publish()
            return list(package)

    def decide(self, decisions: Sequence[Decision]) -> int:
        with self._engine.writing:
            written = self._log().add(self._between_stored(decisions))
            in_turns(self._lock, self._engine.decisions.put, written)
            return len(written)

    def delete(self, named: RecordKey) -> bool:
        with drafting(self._engine, self._lock) as draft, self._lock:
            if self._engine.get(key := self._engine.find(named)) is None:
                return False
            for decision in self._log().end_with(key):
                self._engine.decisions.put(decision)
            draft.delete(key)
            draft.publish()
            return True

    def tidy(self) -> None:
        with self._engine.writing, self._lock:
            if self._engine.needs_compaction:
                self._engine.catalogs.compact()

    def _log(self) -> DecisionLog:
        return DecisionLog(self._decisions, self._draw, self._addresses)

    def _draw(self, count: int) -> range:
        self._drawn += count
        return range(self._drawn - count + 1, self._drawn + 1)

    def _history(self, keys: Collection[RecordKey]) -> list[Decision]:
        with self._engine.writing:
            return history_of(asking(self._decisions), keys)

    def _rebuild(self, rulebook: Rulebook) -> None:
        raise InputError("a table in memory cannot be reloaded; make a new Matcher")
