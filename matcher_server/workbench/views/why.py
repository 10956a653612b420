"""Why: two records side by side, and how their verdict comes about."""

from dataclasses import asdict

import numpy as np

from matcher_server.model.results import Explanation
from matcher_server.workbench.display import Json, both_marked, show_entries, show_pair
from matcher_server.workbench.evidence import counted_with, overruling, sum_evidence
from matcher_server.workbench.session import ReviewSession
from matcher_server.workbench.wording import grade_in_words, needs_in_words


def why(session: ReviewSession, tenant: str, left: str, right: str) -> Json:
    return explained(session, *session.find(tenant, left, right))


def explained(session: ReviewSession, left: int, right: int) -> Json:
    records, decided = session.records, session.ledger.current()
    explanation = session.service.explain(records.key(left), records.key(right))
    comparison, model = explanation.comparison, session.rulebook.profiles["duplicate"].model
    evidence_sum = sum_evidence(model, comparison)
    needs = next((each.grades for each in model.rules.pattern if each.id == comparison.pattern), {})
    needs = {name: letters for name, letters in needs.items() if name in comparison.fields}
    ours, theirs = np.array([left]), np.array([right])
    standing = show_entries(records, decided, decided.between(ours, theirs))
    return show_pair(records, left, right) | {
        "probability": comparison.probability,
        "outcome": comparison.outcome,
        "pattern": comparison.pattern,
        "label": comparison.label,
        "needs": needs_in_words(needs, session.rulebook.rules.fields["duplicate"]),
        "evidence_sum": evidence_sum and asdict(evidence_sum),
        "overruling": overruling(model, comparison, evidence_sum),
        "fields": _fields(session, explanation, [records.key(row).source for row in (left, right)]),
        "keys": _keys(session, explanation),
        "lost_at": explanation.lost_at,
        "decision": standing[0] if standing else None,
        "is_settled": bool(decided.settle(ours, theirs)[0]),
        "is_one_partner": bool(decided.whole_partners[left] == decided.whole_partners[right]),
    }


def _fields(session: ReviewSession, explanation: Explanation, sources: list[str]) -> list[Json]:
    """The rules' fields that either record has, and then their other columns."""
    records = explanation.left, explanation.right
    mappings = list(map(session.service.mapping, sources))
    left, right = (mapping.fields(record) for mapping, record in zip(mappings, records, strict=True))
    rows = []
    for name in session.rulebook.settings.fields:
        row: Json = {"name": name, "given": both_marked(left.get(name, ""), right.get(name, ""))}
        if judged := explanation.comparison.fields.get(name):
            row |= {"grade": judged.grade, "words": grade_in_words(judged)}
            row["counted_with"] = counted_with(session.patterns, explanation.comparison, name)
            row["cleaned"] = both_marked(judged.left, judged.right)
        if judged or any(row["given"]):
            rows.append(row)
    others = (
        name for each, record in zip(mappings, records, strict=True) for name in each.unmapped(tuple(record))
    )
    return rows + [
        {"name": name, "given": both_marked(*(record.get(name, "") for record in records))}
        for name in dict.fromkeys(others)
    ]


def _keys(session: ReviewSession, explanation: Explanation) -> list[Json]:
    return [
        {"name": key.name, "values": values, "shared": key.name in explanation.shared_keys}
        for key in session.rulebook.profiles["duplicate"].key_rules
        if any(values := [explanation.left_keys[key.name], explanation.right_keys[key.name]])
    ]
