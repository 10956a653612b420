"""One query's way: keys, candidates, verdicts, hits, with the user exits between the steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

from matcher_server.live.candidates import Narrowing, pick_candidates, to_the_hopeful, to_the_outstanding
from matcher_server.live.catalog import Catalog
from matcher_server.live.filters import Filter
from matcher_server.model.errors import ExitError, InsufficientInput
from matcher_server.model.records import Candidate, Fields, Query, Record, WindowKey
from matcher_server.model.results import Hit, Result
from matcher_server.pipeline.rulebook import Profile, Rulebook
from matcher_server.rules.models import KeyRule
from matcher_server.runtime.arrays import Flags, Ints
from matcher_server.scoring.model import Model, Values
from matcher_server.scoring.query_scorer import QueryScorer, Verdict
from matcher_server.windows.index import Window

Scored = tuple[tuple[float, float, str, str], int, Values, Verdict]
"""A candidate that is good enough: its place in the order, its row, its values and the verdict."""


@dataclass(slots=True)
class Lookup:
    """One search or duplicate check."""

    rulebook: Rulebook
    profile: Profile
    catalog: Catalog
    tenant: str
    record: Record
    fields: Fields
    values: list[str]
    filters: list[Filter]
    own_row: int | None = None
    """In a check, the stored record that the query is."""

    @property
    def model(self) -> Model:
        return self.catalog.models[self.profile.name]

    def run(self, limit: int, threshold: float | None, explain: bool) -> Result:
        query, windows = self.open_windows()
        scorer = QueryScorer(self.model, self.values, self.catalog.statistics)
        least = self.profile.model.rules.suspect_at
        if threshold is not None and (threshold > least or self.profile.name == "search"):
            least = threshold
        rows, truncated = self.pick(query, windows, least)
        candidates = self.revise_candidates(query, rows)
        scored = self._score(scorer, candidates, least)
        exits = self.rulebook.plugins.after_matcher_call
        hits = [self._hit(scorer, each, explain) for each in (scored if exits else scored[:limit])]
        for exit in exits:
            hits = exit.revise(Hit, "hits", hits, query=query)
        return Result(hits[:limit], len(candidates), truncated)

    def open_windows(self) -> tuple[Query, list[Window]]:
        profile, values = self.profile, self.values
        self._see_to_required_fields()
        is_partial = self._is_partial()
        only_rare = profile.name == "search" and not is_partial
        keys = profile.keys.of(values)
        windows = self.catalog.windows(keys, only_rare)
        if profile.wide_keys.keys and (is_partial or not windows):
            wide_keys = profile.wide_keys.of(values)
            keys += wide_keys
            windows += self.catalog.windows(wide_keys, only_rare)
        cleaning = self.rulebook.cleaning
        query = Query(profile.name, self.tenant, self.record, cleaning.named(values), keys.copy())
        for exit in self.rulebook.plugins.after_window_key_generation:
            exit.change(lambda: self._is_sound(query, keys), query=query)
        if query.keys != keys:
            windows = self.catalog.windows(list(dict.fromkeys(query.keys)), only_rare)
        if not query.keys:
            raise InsufficientInput(f"every window key is blank; {_what_would_make(self.profile.key_rules)}")
        if not windows and self.catalog.statistics.records:
            self._see_that_some_record_could_match(query.keys)
        return query, windows

    def pick(self, query: Query, windows: Sequence[Window], least: float) -> tuple[list[int], bool]:
        most = self.rulebook.settings.max_candidates
        cap = most if query.cap is None else min(query.cap, most)
        narrow: Narrowing | None = None
        if self.profile.name == "search":
            narrow = None if self._is_partial() else to_the_outstanding
        elif not self.rulebook.plugins.before_matcher_call:  # which may change the values that are scored
            narrow = partial(to_the_hopeful, self.catalog, partial(self._hopeful, least))
        return pick_candidates(self.catalog, windows, self.filters, self.own_row, cap, narrow)

    def _hopeful(self, least: float, rows: Ints) -> Flags:
        catalog = self.catalog
        return self.profile.crowd_bounds.hopeful(
            self.model, self.values, catalog.sketches, catalog.statistics, least, rows
        )

    def revise_candidates(self, query: Query, rows: list[int]) -> list[tuple[int, Values]]:
        catalog, cleaning = self.catalog, self.rulebook.cleaning
        if not (exits := self.rulebook.plugins.before_matcher_call):
            return [(row, catalog.values(row)) for row in rows]
        row_of = {
            (key.id, key.source or None): row
            for key, row in sorted((catalog.records.key(row), row) for row in rows)
        }
        candidates = [
            Candidate(id, catalog.records.record(row), cleaning.named(catalog.values(row)), source)
            for (id, source), row in row_of.items()
        ]
        for exit in exits:
            candidates = exit.revise(Candidate, "candidates", candidates, query=query)
            if not all(
                (each.id, each.source) in row_of and cleaning.are_values(each.values) for each in candidates
            ):
                raise ExitError(
                    f"{exit.name} added a candidate, or left values that are not the fields' text"
                )
        return list(
            {row_of[each.id, each.source]: cleaning.listed(each.values) for each in candidates}.items()
        )

    def _score(self, scorer: QueryScorer, candidates: list[tuple[int, Values]], least: float) -> list[Scored]:
        """Those of at least that probability, best first, one per partner."""
        scored: list[Scored] = []
        records = self.catalog.records
        for row, values in candidates:
            verdict = scorer.against(values)
            if verdict.probability >= least:
                place = (-verdict.probability, -verdict.evidence, records.id(row), records.source(row))
                scored.append((place, row, values, verdict))
        scored.sort(key=itemgetter(0))
        if len(scored) < 2 or not self.catalog.partner_kinds:
            return scored
        best_of_partner: dict[object, Scored] = {}
        for each in scored:
            best_of_partner.setdefault(self.catalog.labels.partner(each[1]) or -each[1], each)
        return list(best_of_partner.values())

    def _hit(self, scorer: QueryScorer, scored: Scored, explain: bool) -> Hit:
        (_, _, id, source), row, values, verdict = scored
        pattern = verdict.pattern
        return Hit(
            id,
            verdict.probability,
            self.profile.model.outcome(verdict.probability),
            pattern.id if pattern else None,
            pattern.label if pattern else None,
            scorer.letters(verdict),
            self.catalog.records.record(row),
            scorer.details(values, verdict) if explain else None,
            source or None,
        )

    def _is_partial(self) -> bool:
        return (
            len(self.profile.key_fields.intersection(self.fields))
            <= self.rulebook.rules.windows.partial_up_to
        )

    def _is_sound(self, query: Query, made: list[WindowKey]) -> bool:
        cap = query.cap
        if not (cap is None or (isinstance(cap, int) and cap >= 0)) or not isinstance(query.keys, list):
            return False
        return query.keys == made or all(
            isinstance(key, WindowKey)
            and any(key.name == rule.name for rule in self.rulebook.keys.keys)
            and isinstance(key.parts, tuple)
            and all(isinstance(part, str) for part in key.parts)
            for key in query.keys
        )

    def _see_to_required_fields(self) -> None:
        positions = self.rulebook.cleaning.positions
        for choices in self.profile.required:
            if not any(self.values[positions[name]] for name in choices):
                raise InsufficientInput(f"the rules require {' or '.join(choices)}")

    def _see_that_some_record_could_match(self, keys: list[WindowKey]) -> None:
        """Or the query would look as if it had been compared, and had found no match."""
        if any(self.catalog.has_key(key.name) for key in keys):
            return
        if usable := [key for key in self.profile.key_rules if self.catalog.has_key(key.name)]:
            given = ", ".join(self.rulebook.cleaning.named(self.values))
            raise InsufficientInput(f"no stored record can be found by {given}; {_what_would_make(usable)}")
        if self.catalog.has_searchable_records():
            raise InsufficientInput("no stored record has the fields that a window key needs")


def _what_would_make(keys: Sequence[KeyRule]) -> str:
    needs = {frozenset(part.field for part in key.parts) for key in keys}
    least = sorted(
        (len(fields), sorted(fields)) for fields in needs if not any(other < fields for other in needs)
    )
    return "give " + ", or ".join(" and ".join(fields) for _, fields in least)
