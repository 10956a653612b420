"""Lays the engine's hits and explanations out for the page, with the differing characters marked."""

from difflib import SequenceMatcher
from typing import Any

from matcher_server.columns.mapping import Mapping
from matcher_server.model.records import Fields, Record, RecordKey
from matcher_server.model.results import Comparison, Explanation, Hit
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.rules.models import KeyRule

Json = dict[str, Any]
Marked = list[tuple[str, bool]]
"""A text in pieces, and whether each differs from the other text."""

_LEAST_ALIKE = 0.5  # below this, the characters in common are so by chance


def marked(text: str, other: str) -> Marked:
    if not text or not other:
        return [(text, False)] if text else []
    # Character by character, since a lower-case text may be longer than the original.
    ours, theirs = ([each.lower() for each in side] for side in (text, other))
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    if matcher.ratio() < _LEAST_ALIKE and matcher.find_longest_match().size < min(len(text), len(other)):
        return [(text, True)]
    return [
        (text[start:end], kind != "equal") for kind, start, end, *_ in matcher.get_opcodes() if end > start
    ]


def show_hit(mapping: Mapping, hit: Hit, typed: Fields, has_sources: bool) -> Json:
    given = mapping.fields(hit.record)
    fields = []
    for name in mapping.settings.fields:
        if judged := (hit.fields or {}).get(name):
            # A value that was derived from other fields exists only in its cleaned form.
            sides = (
                (given[name], typed.get(name, judged.left)) if name in given else (judged.right, judged.left)
            )
            fields.append({"name": name, "grade": judged.grade, "value": marked(*sides)})
    id = RecordKey("", hit.id, hit.source or "").qualified_id if has_sources else hit.id
    return {"id": id, "record": in_a_line(mapping, hit.record), "fields": fields, **_verdict(hit)}


def show_explanation(rulebook: Rulebook, mapping: Mapping, explanation: Explanation) -> Json:
    records, comparison = (explanation.left, explanation.right), explanation.comparison
    left, right = map(mapping.fields, records)
    fields = []
    for name in rulebook.settings.fields:
        row: Json = {"name": name, "given": _both_marked(left.get(name, ""), right.get(name, ""))}
        if judged := comparison.fields.get(name):
            row |= {"grade": judged.grade, "score": judged.score, "evidence": judged.evidence}
            row["cleaned"] = _both_marked(judged.left, judged.right)
        if judged or any(row["given"]):
            fields.append(row)
    keys = [
        {
            "name": key.name,
            "parts": key_parts(key),
            "values": values,
            "shared": key.name in explanation.shared_keys,
        }
        for key in rulebook.profiles["duplicate"].key_rules
        if any(values := [explanation.left_keys[key.name], explanation.right_keys[key.name]])
    ]
    others = [
        {"name": name, "given": _both_marked(*(record.get(name, "") for record in records))}
        for name in mapping.unmapped(tuple(explanation.left | explanation.right))
    ]
    patterns = rulebook.rules.patterns["duplicate"].pattern
    return _verdict(comparison) | {
        "fields": fields,
        "others": others,
        "keys": keys,
        "needs": next((each.grades for each in patterns if each.id == comparison.pattern), {}),
        "lost_at": explanation.lost_at,
    }


def in_a_line(mapping: Mapping, record: Record) -> list[str]:
    given = mapping.fields(record)
    return [given[name] for name in mapping.settings.fields if name in given]


def key_parts(key: KeyRule) -> list[str]:
    return [part.field for part in key.parts]


def _both_marked(left: str, right: str) -> list[Marked]:
    return [marked(left, right), marked(right, left)]


def _verdict(judged: Hit | Comparison) -> Json:
    return {name: getattr(judged, name) for name in ("probability", "outcome", "pattern", "label")}
