"""Data with its engine, for commands, programs and servers alike."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from matcher_server.live.duplicates import placed, refuse_duplicates
from matcher_server.live.engine import Engine, Prepared
from matcher_server.live.follower import Follower
from matcher_server.model.errors import InputError, MatcherError
from matcher_server.model.records import Record, RecordKey
from matcher_server.pipeline.rulebook import Rulebook, load_rulebook
from matcher_server.store import Store, is_store, open_store
from matcher_server.store.rows import Rows
from matcher_server.tables import read_table

_READ_ONLY = "a table file is read-only, since writes to it would be lost; `matcher load` makes a store of it"


class ReadOnly(InputError):
    code = "read_only"


class Service(ABC):
    """Data and its engine. What is written here holds for data that never changes.

    Any thread may call any method. The engine itself serves one thread at a time, so a program
    with several holds `lock` while it uses `engine`, and calls no other method meanwhile.
    """

    def __init__(self, config: Path | None) -> None:
        self.lock = threading.RLock()
        self._config = config
        self._reloading = threading.Lock()

    @property
    @abstractmethod
    def engine(self) -> Engine:
        """The current engine. A reload replaces it, so ask again for each request."""

    def ready(self) -> bool:
        """Catch up if that is quick. False means that `catch_up` must run before the next answer."""
        return True

    def catch_up(self) -> None:
        """Take in what others have written."""
        return

    def upsert(self, records: Sequence[Record], unless_duplicate: bool = False) -> list[RecordKey]:
        """Add or replace all of the records or none. They are durable and searchable on return."""
        raise ReadOnly(_READ_ONLY)

    def delete(self, key: RecordKey) -> bool:
        """Remove a record, and say whether there was one."""
        raise ReadOnly(_READ_ONLY)

    def reload(self, config: Path | None = None) -> None:
        """Read the rules and exits again. The old ones serve meanwhile, and stay if this fails.

        With a `config`, they come from that folder from now on.
        """
        with self._reloading:
            config = config or self._config
            self._rebuild(load_rulebook(config))
            self._config = config

    def tidy(self) -> None:
        """Do the upkeep that writes leave behind. A long-lived writer calls this now and then."""
        return

    def close(self) -> None:
        return

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_failure: object) -> None:
        self.close()

    def _accepted(self, records: Sequence[Record]) -> dict[RecordKey, Prepared]:
        """The records by key, once the engine has found nothing wrong with any of them."""
        package: dict[RecordKey, Prepared] = {}
        for index, record in enumerate(records):
            with placed(index, records), self.lock:
                prepared = self.engine.prepare(record)
                if prepared.key in package:
                    raise InputError(f"the id {prepared.key.id!r} occurs twice in the package")
            package[prepared.key] = prepared
        return package

    @abstractmethod
    def _rebuild(self, rulebook: Rulebook) -> None: ...


class FileService(Service):
    def __init__(self, path: Path, config: Path | None) -> None:
        super().__init__(config)
        self._path = path
        self._engine = Engine(load_rulebook(config), read_table(path))

    @property
    def engine(self) -> Engine:
        return self._engine

    def _rebuild(self, rulebook: Rulebook) -> None:
        if not self._path.is_file():
            raise InputError(f"a reload reads the data again, and {self._path} is not a file (any more)")
        engine = Engine(rulebook, read_table(self._path))
        with self.lock:
            self._engine = engine


class StoreService(Service):
    """Writes go to the store only. The engine gets them from its feed, like anybody else's."""

    def __init__(self, store: Store, config: Path | None) -> None:
        super().__init__(config)
        self._store = store
        self._follower = Follower(store, load_rulebook(config), self.lock)

    @property
    def engine(self) -> Engine:
        return self._follower.engine

    def ready(self) -> bool:
        return self._follower.ready()

    def catch_up(self) -> None:
        self._follower.catch_up()

    def upsert(self, records: Sequence[Record], unless_duplicate: bool = False) -> list[RecordKey]:
        package = self._accepted(records)
        rows = Rows.of_records({key: prepared.record for key, prepared in package.items()})
        if unless_duplicate:
            # Whatever takes long is done before other writers have to wait.
            self.catch_up()
        with self._store.writing() as writer:
            if unless_duplicate:
                self.catch_up()
                with self.lock:
                    refuse_duplicates(self.engine, records)
            writer.put(rows)
        self._follower.after_own_write()
        return list(package)

    def delete(self, key: RecordKey) -> bool:
        with self.lock:
            self.engine.get(key)  # Refuses a key that lacks its tenant.
        with self._store.writing() as writer:
            removed = writer.remove(key)
        self._follower.after_own_write()
        # The delete stands even so. `tidy` tries again, and reports.
        with suppress(MatcherError):
            self._store.erase()
        return removed

    def tidy(self) -> None:
        self._store.erase()
        self._follower.compact_if_needed()

    def close(self) -> None:
        self._store.close()

    def _rebuild(self, rulebook: Rulebook) -> None:
        self._follower.rebuild(rulebook)


def open_service(data: str | Path, config: Path | None = None) -> Service:
    """Serve a table file (read-only), a SQLite store or a postgresql:// URL."""
    if not is_store(data):
        return FileService(Path(data), config)
    with ExitStack() as on_failure:
        service = StoreService(on_failure.enter_context(open_store(data)), config)
        on_failure.pop_all()
    return service
