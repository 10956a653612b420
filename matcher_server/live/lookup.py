"""One query's way: keys, candidates, verdicts, hits, with the user exits between the steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

from matcher_server.live.candidates import Filter, pick_candidates
from matcher_server.live.catalog import Catalog
from matcher_server.model.errors import ExitError, InsufficientInput
from matcher_server.model.records import Candidate, Fields, Query, Record, WindowKey
from matcher_server.model.results import Hit, Result
from matcher_server.pipeline.rulebook import Profile, Rulebook
from matcher_server.scoring.model import Values
from matcher_server.scoring.query_scorer import QueryScorer, Verdict
from matcher_server.windows.index import Window

Scored = tuple[tuple[float, float, str], int, Values, Verdict]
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

    def run(self, limit: int, threshold: float | None, explain: bool) -> Result:
        query, windows = self.open_windows()
        rows, truncated = self.pick(query, windows)
        candidates = self.revise_candidates(query, rows)
        scorer = QueryScorer(self.profile.model, self.values, self.catalog.statistics)
        scored = self._score(scorer, candidates, threshold)
        exits = self.rulebook.plugins.after_matcher_call
        hits = [self._hit(scorer, each, explain) for each in (scored if exits else scored[:limit])]
        for exit in exits:
            hits = exit.revise(Hit, "hits", hits, query=query)
        return Result(hits[:limit], len(candidates), truncated)

    def open_windows(self) -> tuple[Query, list[Window]]:
        profile, values = self.profile, self.values
        self._see_to_required_fields()
        is_partial = (
            len(profile.key_fields.intersection(self.fields)) <= self.rulebook.rules.windows.partial_up_to
        )
        keys = profile.keys.of(values)
        windows = self.catalog.windows(keys, values, is_partial)
        if profile.wide_keys.keys and (is_partial or not windows):
            wide_keys = profile.wide_keys.of(values)
            keys += wide_keys
            windows += self.catalog.windows(wide_keys, values, is_partial)
        cleaning = self.rulebook.cleaning
        query = Query(profile.name, self.tenant, self.record, cleaning.named(values), keys.copy())
        for exit in self.rulebook.plugins.after_window_key_generation:
            exit.change(lambda: self._is_sound(query, keys), query=query)
        if query.keys != keys:
            windows = self.catalog.windows(list(dict.fromkeys(query.keys)), values, is_partial)
        if not query.keys:
            raise InsufficientInput(self._what_would_make_a_key())
        return query, windows

    def pick(self, query: Query, windows: Sequence[Window]) -> tuple[list[int], bool]:
        filters, own_row = self.filters, None
        if self.profile.name == "duplicate":
            partner = self.fields.get("partner_id")
            own_row = self.catalog.records.row(self.fields["id"]) if "id" in self.fields else None
            if self.catalog.has_partners and (partner := partner or self._partner(own_row)):
                filters = [*filters, Filter("partner_id", True, [partner], keep=False)]
        most = self.rulebook.settings.max_candidates
        cap = most if query.cap is None else min(query.cap, most)
        return pick_candidates(self.catalog, windows, filters, own_row, cap)

    def revise_candidates(self, query: Query, rows: list[int]) -> list[tuple[int, Values]]:
        catalog, cleaning = self.catalog, self.rulebook.cleaning
        if not (exits := self.rulebook.plugins.before_matcher_call):
            return [(row, catalog.values(row)) for row in rows]
        row_of = dict(sorted((catalog.records.id(row), row) for row in rows))
        candidates = [
            Candidate(id, catalog.records.record(row), cleaning.named(catalog.values(row)))
            for id, row in row_of.items()
        ]
        for exit in exits:
            candidates = exit.revise(Candidate, "candidates", candidates, query=query)
            if not all(each.id in row_of and cleaning.are_values(each.values) for each in candidates):
                raise ExitError(
                    f"{exit.name} added a candidate, or left values that are not the fields' text"
                )
        return list({row_of[each.id]: cleaning.listed(each.values) for each in candidates}.items())

    def _score(
        self, scorer: QueryScorer, candidates: list[tuple[int, Values]], threshold: float | None
    ) -> list[Scored]:
        """Those that pass or are suspect, best first, one per partner."""
        least = self.profile.model.rules.suspect_at
        if threshold is not None and (threshold > least or self.profile.name == "search"):
            least = threshold
        scored: list[Scored] = []
        for row, values in candidates:
            verdict = scorer.against(values)
            if verdict.probability >= least:
                place = (-verdict.probability, -verdict.evidence, self.catalog.records.id(row))
                scored.append((place, row, values, verdict))
        scored.sort(key=itemgetter(0))
        if not self.catalog.has_partners:
            return scored
        best_of_partner: dict[object, Scored] = {}
        for each in scored:
            best_of_partner.setdefault(self._partner(each[1]) or each[1], each)
        return list(best_of_partner.values())

    def _hit(self, scorer: QueryScorer, scored: Scored, explain: bool) -> Hit:
        (_, _, id), row, values, verdict = scored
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
        )

    def _partner(self, row: int | None) -> str:
        if row is None:
            return ""
        return self.rulebook.mapping.fields(self.catalog.records.record(row)).get("partner_id", "").casefold()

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

    def _what_would_make_a_key(self) -> str:
        needs = {frozenset(part.field for part in key.parts) for key in self.profile.key_rules}
        least = sorted(
            (len(fields), sorted(fields)) for fields in needs if not any(other < fields for other in needs)
        )
        return "every window key is blank; give " + ", or ".join(" and ".join(fields) for _, fields in least)
