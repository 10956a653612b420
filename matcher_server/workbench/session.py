"""What the Review and Rules views ask for: the scan, the decisions and the rules, brought together."""

import threading
from collections import Counter
from dataclasses import asdict
from typing import Literal

import numpy as np

from matcher_server.live import Service
from matcher_server.live.service import Columns
from matcher_server.model.errors import InputError, MatcherError
from matcher_server.model.records import Record
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.models import PatternFile
from matcher_server.scoring.pattern_masks import NO_PATTERN
from matcher_server.workbench import changes, lookups
from matcher_server.workbench.decisions import LabelsFile, Pair
from matcher_server.workbench.display import Json, in_a_line, key_parts
from matcher_server.workbench.pair_scan import PairScan
from matcher_server.workbench.review import Queue, Skipped
from matcher_server.workbench.scanned_pairs import ScannedPairs

Label = Literal["same", "different", "skip", "undo"]

_MOST_EXAMPLES = 10  # of each move


class ReviewSession:
    """Any thread may call any method; they take turns."""

    def __init__(self, service: Service, data: str, columns: Columns, labels: LabelsFile) -> None:
        self._service = service
        self._data = data
        self._labels = labels
        self._lock = threading.Lock()
        self._pair_scan = PairScan(data, columns, service.rulebook)
        self._skipped = Skipped()
        self._queue: Queue | None = None
        self._deciders: tuple[str, dict[Pair, str | None]] = "", {}
        """For one version of the rules, the pattern behind each pair that a steward has decided."""

    def review(self, pattern: str | None) -> Json:
        """The next pair to decide: a suspect, or else one of that pattern's."""
        with self._lock:
            _, file, scanned = self._state()
            only = None if pattern is None else changes.place_of(pattern, file)
            queue = self._queue
            if not (queue and queue.scanned is scanned and queue.file is file and queue.only == only):
                queue = self._queue = Queue(scanned, file, only)
            decisions = self._labels.read()
            pair = queue.next(
                lambda pair: not decisions.settle(pair) and bool(self._records(pair)), self._skipped
            )
            return {
                "pair": pair and lookups.why(self._service, **_named(pair)),
                "was_skipped": pair in self._skipped.turns,
                "pairs": queue.size,
                "decisions": len(decisions.same),
                "file": str(self._labels.path),
            }

    def decide(self, pair: Pair, label: Label) -> None:
        with self._lock:
            decisions = self._labels.read()
            if label == "undo":
                if pair in decisions.same:
                    self._labels.write(pair, None)
                self._skipped.turns.pop(pair, None)
            elif label == "skip":
                self._skipped.add(pair)
            elif not self._records(pair):
                raise InputError("one of these records is not there (any more); skip the pair")
            elif decisions.settle(pair):
                raise InputError("the labels file settles this pair already; skip it")
            else:
                self._labels.write(pair, label)

    def rules(self) -> Json:
        with self._lock:
            rulebook, file, scanned = self._state()
            labelled = self._labelled(rulebook)
        sizes = np.bincount(scanned.verdicts(file)[1] - NO_PATTERN, minlength=len(file.pattern) + 1).tolist()

        def tally(id: str | None, pairs: int) -> Json:
            return {"pairs": pairs, "same": labelled[id, True], "different": labelled[id, False]}

        summary = scanned.summary
        return {
            "pass_at": file.pass_at,
            "suspect_at": file.suspect_at,
            "patterns": [
                pattern.model_dump() | tally(pattern.id, pairs)
                for pattern, pairs in zip(file.pattern, sizes[1:], strict=True)
            ],
            "weights": tally(None, sizes[0]),
            "keys": [
                asdict(summary.keys[key.name]) | {"parts": key_parts(key)}
                for key in rulebook.profiles["duplicate"].key_rules
                if key.name in summary.keys
            ],
            "max_window": rulebook.rules.windows.max_window,
            "pairs": len(scanned.fit),
            "without_key": summary.without_key,
            "shipped": rulebook.rules.are_shipped,
            "folder": str(changes.folder_to_save_in(rulebook.rules, self._data)),
        }

    def preview(self, pattern: str, probability: float) -> Json:
        with self._lock:
            _, file, scanned = self._state()
            same = self._labels.read().same
        moves = []
        for move in changes.moves(scanned, file, pattern, probability):
            examples = [
                _named(pair)
                | {
                    "same": same.get(pair),
                    "records": [in_a_line(self._service.mapping(), each) for each in records],
                }
                for pair in map(scanned.pair, move.pairs[:_MOST_EXAMPLES])
                if (records := self._records(pair))
            ]
            moves.append(
                {"before": move.before, "after": move.after, "pairs": len(move.pairs), "examples": examples}
            )
        return {"moves": moves}

    def save(self, pattern: str, probability: float) -> Json:
        with self._lock:
            rules = self._service.rulebook.rules
            folder = changes.folder_to_save_in(rules, self._data)
            changes.save(rules, folder, pattern, probability)
            try:
                self._service.reload(folder)
            except MatcherError as error:
                raise MatcherError(f"the change is saved in {folder}, but is not in use: {error}") from error
        return {
            "file": str(folder / changes.PATTERNS),
            "copy": str(folder) if folder != rules.folder else None,
        }

    def _state(self) -> tuple[Rulebook, PatternFile, ScannedPairs]:
        rulebook = self._service.rulebook
        return rulebook, rulebook.rules.patterns["duplicate"], self._pair_scan.result(rulebook)

    def _records(self, pair: Pair) -> list[Record]:
        """Both, or none: a store's records come and go, and a labels file may name any."""
        try:
            records = [record for key in pair if (record := self._service.get(key)) is not None]
        except InputError:  # a tenant, or its lack, that the data belies
            return []
        return records if len(records) == len(pair) else []

    def _labelled(self, rulebook: Rulebook) -> Counter[tuple[str | None, bool]]:
        """How many decisions say same, and different, of each pattern's pairs."""
        if self._deciders[0] != rulebook.version:
            self._deciders = rulebook.version, {}
        deciders, same = self._deciders[1], self._labels.read().same
        for pair in same.keys() - deciders.keys():
            if pair[0].tenant == pair[1].tenant and (records := self._records(pair)):
                deciders[pair] = self._service.compare(records[0], records[1]).pattern
        return Counter((deciders[pair], same[pair]) for pair in same.keys() & deciders.keys())


def _named(pair: Pair) -> Json:
    return {"tenant": pair[0].tenant, "left": pair[0].id, "right": pair[1].id}
