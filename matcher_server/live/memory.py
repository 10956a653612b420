"""The service of a table in memory, whose writes last as long as it does."""

from collections.abc import Sequence

from matcher_server.live.duplicates import placed, refuse_duplicates
from matcher_server.live.engine import Engine
from matcher_server.live.service import Columns, Service
from matcher_server.model.errors import InputError
from matcher_server.model.records import Record, RecordKey
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.tables import TableLike, as_table


class MemoryService(Service):
    """Records that only the engine holds."""

    def __init__(self, rulebook: Rulebook, data: TableLike, columns: Columns = None) -> None:
        super().__init__(rulebook.rules.folder)
        self._engine = Engine.of_table(rulebook, as_table(data), columns)

    @property
    def engine(self) -> Engine:
        return self._engine

    def upsert(
        self, records: Sequence[Record], unless_duplicate: bool = False, source: str | None = None
    ) -> list[RecordKey]:
        with self._lock:
            package = self._accepted(records, source)
            for index, key in enumerate(package):
                with placed(index, records):
                    self._engine.get(key)  # Refuses a tenant, or its lack, that the data belies.
            if len({bool(key.tenant) for key in package}) > 1:
                raise InputError("some of the records name a tenant, so all of them must")
            if unless_duplicate:
                refuse_duplicates(self._engine, list(package.values()))
            for prepared in package.values():
                self._engine.upsert(prepared)
            return list(package)

    def delete(self, named: RecordKey) -> bool:
        with self._lock:
            return self._engine.delete(self._engine.find(named))

    def tidy(self) -> None:
        with self._lock:
            if self._engine.needs_compaction:
                self._engine.compact()

    def _rebuild(self, rulebook: Rulebook) -> None:
        raise InputError("a table in memory cannot be reloaded; make a new Matcher")
