"""What all views share: the records, rules and decisions in use, and the work that rests on them."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from matcher_server.columns.mapped_table import KEY
from matcher_server.live import Service
from matcher_server.model.errors import InputError, MatcherError
from matcher_server.model.records import RecordKey
from matcher_server.pipeline.rulebook import Rulebook, load_rulebook
from matcher_server.rules.contents import short_digest
from matcher_server.rules.models import PatternFile
from matcher_server.workbench.background import Latest, Unfinished
from matcher_server.workbench.clusters import Clusterer, Clusters, cluster_records
from matcher_server.workbench.decided_values import DecidedValues
from matcher_server.workbench.downloads import Downloads
from matcher_server.workbench.labels_file import LabelsFile
from matcher_server.workbench.ledger import Ledger
from matcher_server.workbench.records import RecordTable
from matcher_server.workbench.review import Queue, Turns
from matcher_server.workbench.scanned_pairs import ScannedPairs, scan_pairs, without_probabilities
from matcher_server.workbench.work import Columns, Work


@dataclass(frozen=True, slots=True)
class _LoadedData:
    """One reading of the data, and all that names its rows."""

    basis: object
    edition: str
    records: RecordTable
    ledger: Ledger
    turns: Turns
    decided_values: DecidedValues | None


class ReviewSession:
    """Follows the data, the rules and the labels file, which a steward or another workbench may change.

    Threads take turns by `in_use`.
    """

    service: Service
    """For searches and explanations. It is there from `start` on."""

    def __init__(self, work: Work) -> None:
        self.work = work
        self.troubles: dict[str, str] = {}
        """Why the `rules` or the `labels` cannot be followed just now."""
        self.downloads = Downloads(work)
        self._lock = threading.Lock()
        self._store = work.open_store()
        self._clustering, self._scan = Latest(cluster_records), Latest(scan_pairs)
        self._stamp = work.data_stamp(), work.rules_stamp()
        work.follow_columns()
        self.rulebook = load_rulebook(work.rules)
        self._use(self.rulebook, self._read(self.rulebook, None))
        self._follow_labels()

    def start(self, service: Service) -> None:
        self.service = service
        with suppress(Unfinished, MatcherError):  # The views say so.
            self.clusters()

    def close(self) -> None:
        self.downloads.close()
        self._store.close()

    @property
    def records(self) -> RecordTable:
        return self._loaded.records

    @property
    def ledger(self) -> Ledger:
        return self._loaded.ledger

    @property
    def turns(self) -> Turns:
        return self._loaded.turns

    @property
    def edition(self) -> str:
        """Changes when an id may have come to mean another record."""
        return self._loaded.edition

    @property
    def patterns(self) -> PatternFile:
        return self.rulebook.rules.patterns["duplicate"]

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Takes in what has changed outside, before the body and after it."""
        with self._lock:
            self._follow()
            yield
            self._follow()

    def check_rules(self) -> None:
        """For whatever must rest on the rules as they are in their folder."""
        if trouble := self.troubles.get("rules"):
            raise InputError(trouble)

    def find(self, tenant: str, *ids: str) -> list[int]:
        """The rows of these records, which must all differ."""
        self.keep_up(RecordKey(tenant, id) for id in ids)
        rows: list[int] = []
        for id in ids:
            if (row := self.records.find(tenant, id)) is None:
                raise InputError(f"no record {f'of the tenant {tenant} ' if tenant else ''}has the id {id!r}")
            if row in rows:
                raise InputError(f"{' and '.join(map(repr, ids))} are the same record")
            rows.append(row)
        return rows

    def keep_up(self, named: Iterable[RecordKey]) -> bool:
        """Reads a store again if one of these records has come or gone since, and says whether it did."""

        def has_come_or_gone(key: RecordKey) -> bool:
            row = self.records.find(key.tenant, key.qualified_id if key.source else key.id)
            return (self.service.get(key if row is None else self.records.key(row)) is None) != (row is None)

        if is_outdated := self.work.is_store and any(map(has_come_or_gone, named)):
            self._use(self.rulebook, self._read(self.rulebook, None))
        return is_outdated

    def clusters(self, rerun: bool = False) -> Clusters:
        return self._clusterer.clusters(self.ledger.current(), rerun)

    def final_clusters(self) -> Clusters:
        if not (clusters := self.clusters(rerun=True)).is_final:
            raise Unfinished("Applying the decisions", 0)
        return clusters

    def doubts(self, clusters: Clusters) -> Queue:
        return Queue.of_doubts(clusters, self.ledger.labels.undecided)

    def scanned(self) -> ScannedPairs:
        return self._scan.result((self.records, self._scan_basis), self.records, self.rulebook.rules)

    def correct(self, columns: Columns) -> Path | None:
        keys, labels = self.records.keys.select(KEY), self.ledger.current().as_labels()
        if columns and not self.work.keys_with(columns).equals(keys) and labels is not None:
            raise InputError(
                "nothing was changed: the records would get other ids or tenants, and the decisions "
                "would then be about other records; take those back first"
            )
        return self.work.correct(columns, labels)

    def _follow(self) -> None:
        if (stamp := (self.work.data_stamp(), self.work.rules_stamp())) != self._stamp:
            self._stamp = stamp
            with self._noting("rules", "the earlier rules and records stay in use"):
                self.work.follow_columns()
                rulebook = load_rulebook(self.work.rules)
                loaded = self._read(rulebook, self._loaded)
                self.service.reload()
                self._use(rulebook, loaded)
        with self._noting("labels", "decisions are kept all the same, and that file follows once it can"):
            self._follow_labels()

    def _follow_labels(self) -> None:
        try:
            self.ledger.follow_labels()
        finally:
            if self._loaded.decided_values:
                self._loaded.decided_values.note(self.ledger.current())

    @contextmanager
    def _noting(self, subject: str, consequence: str) -> Iterator[None]:
        try:
            yield
            self.troubles.pop(subject, None)
        except (MatcherError, OSError) as error:
            self.troubles[subject] = f"{error}; {consequence}"

    def _read(self, rulebook: Rulebook, last: _LoadedData | None) -> _LoadedData:
        work = self.work
        basis = work.data_stamp(), rulebook.settings, dict(work.columns)
        if last and last.basis == basis:
            return last
        records = RecordTable.read(work.data, rulebook, work.columns)
        # A store's deleted records must leave no values behind.
        decided_values = None if work.is_store else DecidedValues(work.folder / "decided.parquet", records)
        labels = LabelsFile(work.labels, records, shows_values=not work.is_store)
        keyed = sorted(
            (each.field, each.column) for each in records.columns if not each.is_matched and each.field
        )
        edition = short_digest(work.folder.name, repr(basis[0]), repr(keyed))
        ledger = Ledger(self._store, records, rulebook.mapping, labels)
        return _LoadedData(basis, edition, records, ledger, Turns(work.folder / "shown.db"), decided_values)

    def _use(self, rulebook: Rulebook, loaded: _LoadedData) -> None:
        self.rulebook, self._loaded = rulebook, loaded
        self._clusterer = Clusterer(loaded.records, rulebook.rules, self._clustering)
        self._scan_basis = Rulebook(without_probabilities(rulebook.rules), rulebook.plugins).version
