"""Follows a pair of stored records through the pipeline, to the step at which it is lost, if any."""

from collections.abc import Sequence

from matcher_server.live.lookup import Lookup
from matcher_server.live.rough import RoughSearch, answer, is_rough
from matcher_server.model.errors import InsufficientInput
from matcher_server.model.records import WindowKey
from matcher_server.model.results import Comparison, Explanation
from matcher_server.scoring.query_scorer import QueryScorer


def explain(lookup: Lookup, left_row: int, right_row: int) -> Explanation:
    catalog, names = lookup.catalog, [key.name for key in lookup.profile.key_rules]
    left_keys, right_keys = lookup.rulebook.keys.of(lookup.values), catalog.keys(right_row)
    shared = [key for key in left_keys if key.name in names and key in right_keys]
    comparison = QueryScorer(lookup.model, lookup.values, catalog.statistics).compare(
        catalog.cleaned[right_row]
    )
    if lookup.profile.name == "search" and _is_found(lookup, right_row):  # perhaps by its words alone
        lost_at = None
    elif right_row in catalog.partners.members(left_row):
        lost_at = "they are one partner already"
    elif right_row in lookup.settled:
        lost_at = "a decision: they are different partners"
    else:
        lost_at = _lost_before_scoring(lookup, right_row, shared) or _lost_after(
            lookup, right_row, comparison
        )
    return Explanation(
        left=catalog.records.record(left_row),
        right=catalog.records.record(right_row),
        left_keys=_by_name(left_keys, names),
        right_keys=_by_name(right_keys, names),
        shared_keys=list(dict.fromkeys(key.name for key in shared)),
        comparison=comparison,
        lost_at=lost_at,
    )


def _by_name(keys: Sequence[WindowKey], names: Sequence[str]) -> dict[str, list[str]]:
    return {name: [str(key) for key in keys if key.name == name] for name in names}


def _lost_before_scoring(lookup: Lookup, row: int, shared: Sequence[WindowKey]) -> str | None:
    try:
        if is_rough(lookup):
            return _lost_by_words(lookup, row)
        query, windows = lookup.open_windows()
    except InsufficientInput as error:
        return f"window keys: {error}"
    if not lookup.catalog.keys(row):
        return "window keys: the second record has none, or an exit keeps it out of the index"
    if not shared:
        return "window keys: the records have none in common"
    if not any(key in query.keys for key in shared) or not any(row in window for window in windows):
        return (
            "window keys: those in common are wide keys that this query does not use, or an exit dropped them"
        )
    model = lookup.model
    scorer, least = QueryScorer(model, lookup.values, lookup.catalog.statistics), model.rules.suspect_at
    if not lookup.pick(query, [[row]], 0)[0] and query.cap != 0:
        return "an exit's filter"
    is_a_match = scorer.against(lookup.catalog.cleaned[row]).probability >= least
    if is_a_match and row not in lookup.pick(query, windows, least)[0]:
        return "the cap"
    if row not in dict(lookup.revise_candidates(query, [row])):
        return "an exit dropped the candidate"
    return None


def _lost_by_words(lookup: Lookup, row: int) -> str | None:
    query, ranked = RoughSearch(lookup).candidates(lookup.rulebook.settings.max_candidates)
    if row not in ranked.rows:
        if ranked.truncated:
            return "the cap: other records fit the words as well or better"
        return "window keys: the second record lacks some of the words, or an exit keeps it out of the index"
    return None if row in dict(lookup.revise_candidates(query, [row])) else "an exit dropped the candidate"


def _is_found(lookup: Lookup, row: int) -> bool:
    _, id, source = lookup.catalog.records.key(row)
    try:
        hits = answer(lookup, lookup.rulebook.settings.max_candidates, None, False).matches
    except InsufficientInput:
        return False
    return any((hit.id, hit.source or "") == (id, source) for hit in hits)


def _lost_after(lookup: Lookup, row: int, comparison: Comparison) -> str | None:
    if _is_found(lookup, row):
        return None
    if comparison.outcome != "fail":
        return "another address of the partner is the better hit, or an exit dropped this one"
    return (
        f'the matcher: pattern "{comparison.pattern}" fails it'
        if comparison.pattern
        else "the matcher: too little evidence"
    )
