"""Keeps the decisions in a store, which tabs and workbenches share, and the labels file in step with it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from matcher_server.columns.mapping import Mapping
from matcher_server.model.decisions import IS_SAME, Contradiction, Decision
from matcher_server.model.errors import InputError
from matcher_server.store import Store
from matcher_server.store.keys import with_sources
from matcher_server.windows.pairs import pack
from matcher_server.workbench.decision_state import DecisionState, PairChange
from matcher_server.workbench.labels_file import LabelsFile
from matcher_server.workbench.records import RecordTable

Plan = Callable[[DecisionState], Sequence[PairChange]]
"""Says what to write, in view of what stands while nobody else can write."""


class Overtaken(InputError):
    """Somebody else has changed what a steward was looking at. Nothing was written."""


class Step(NamedTuple):
    """What one action added to the history: so many entries after a position."""

    after: int
    entries: int


class Ledger:
    """Reads and writes the decisions on one table of records, by their rows."""

    def __init__(self, store: Store, records: RecordTable, mapping: Mapping, labels: LabelsFile) -> None:
        self._store, self._records, self.labels = store, records, labels
        self._turn = partial(store.writing, partial(with_sources, mapping))
        self._position = self._last_entry = 0
        self._decided = DecisionState.of(store.history().clear(), records)

    def current(self) -> DecisionState:
        """The same object for as long as nothing new is decided."""
        if (position := self._store.position()) != self._position:
            if (news := self._store.history(self._last_entry)).height:
                self._decided = DecisionState.of(news, self._records, self._decided)
                self._last_entry = news["position"][-1]
            self._position = position
        return self._decided

    def write(self, plan: Plan, by: str, reason: str = "") -> Step:
        """All of the plan or none. It is durable on return."""
        with self._turn() as writer:
            decided = self.current()
            wanted = plan(decided)
            pairs = pack(
                *(np.array([change[side] for change in wanted], np.int64) for side in (0, 1))
            ).tolist()
            standing = dict(decided.standing.filter(pl.col("pair").is_in(pairs))["pair", "decision"].rows())
            changes = [
                (change, old)
                for change, old in zip(wanted, (standing.get(pair, "none") for pair in pairs), strict=True)
                if change.decision != old
            ]
            # Old decisions end first, since a new one may contradict them.
            ordered = [change._replace(decision="none") for change, old in changes if old in IS_SAME]
            ordered += [change for change, _ in changes if change.decision in IS_SAME]
            key = self._records.key
            entries = [Decision(key(a), key(b), kind, by or None, reason or None) for a, b, kind in ordered]
            try:
                written = writer.decide(entries, self._records.addresses)
            except Contradiction as error:
                # On the page, a decision is taken back by a button.
                raise InputError(str(error).removesuffix(" with `none`")) from None
        return Step(writer.start, len(written))

    def undo(self, step: Step, by: str) -> None:
        """Puts back what stood before a step, unless somebody has decided otherwise on its pairs since."""
        positions = self._store.history(step.after)["position"].head(step.entries)

        def plan(decided: DecisionState) -> list[PairChange]:
            own = decided.entries.filter(pl.col("position").is_in(positions.implode()))
            if own.height != step.entries:
                raise Overtaken("nothing was undone: a record of that step is no longer in the data")
            theirs = decided.entries.filter(pl.col("pair").is_in(own["pair"].implode()))
            earlier = theirs.filter(pl.col("position") <= step.after)
            before = dict(earlier.select("pair", pl.col("decision").replace("deleted", "none")).rows())
            ours, wanted = dict(own["pair", "decision"].rows()), []
            for now in theirs.unique("pair", keep="last", maintain_order=True).iter_rows(named=True):
                old = before.get(now["pair"], "none")
                is_ours = now["decision"] == ours[now["pair"]] and now["by"] == own["by"][0]
                if not is_ours and now["decision"] != old:
                    raise Overtaken(f"nothing was undone: {now['by'] or 'somebody'} has changed this since")
                wanted.append(PairChange(now["left"], now["right"], old))
            return wanted

        self.write(plan, by, "undone")

    def follow_labels(self) -> None:
        """Takes in what is new in the labels file, and then has the file say what stands."""
        if self.labels.is_in_step(self.current()):
            return
        if self.labels.news(self.current()):
            try:
                self.write(self.labels.news, self.labels.path.name)
            except InputError as error:
                raise InputError(f"{self.labels.path}: {error}") from None
        if self.labels.needs_writing(self.current()):
            with self._turn():
                self.labels.write(self.current())
