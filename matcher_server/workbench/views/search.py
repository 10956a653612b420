"""Search: the live engine's hits for the one box, the form, or both."""

from matcher_server.model.records import Fields, RecordKey
from matcher_server.model.results import FieldComparison, Hit
from matcher_server.workbench.display import Json, marked
from matcher_server.workbench.session import ReviewSession
from matcher_server.workbench.wording import grade_in_words

_MOST_HITS = 20


def search(session: ReviewSession, tenant: str, text: str, fields: Fields) -> Json:
    result = session.service.look_up(
        "search", fields, text=text or None, tenant=tenant, limit=_MOST_HITS + 1, explain=True
    )
    return {
        "hits": [_show_hit(session, hit, fields) for hit in result.matches[:_MOST_HITS]],
        "more": len(result.matches) > _MOST_HITS,
        "candidates": result.candidates,
        "capped": not result.best_are_in,
    }


def _show_hit(session: ReviewSession, hit: Hit, typed: Fields) -> Json:
    given = session.service.mapping(hit.source).fields(hit.record)

    def show_field(name: str, judged: FieldComparison) -> Json:
        # A value that was derived from other fields exists only in its cleaned form.
        sides = (given[name], typed[name]) if name in given and name in typed else (judged.right, judged.left)
        return {"name": name, "grade": judged.grade, "words": grade_in_words(judged), "value": marked(*sides)}

    # The box's words are accounted for one by one, since they are seldom a field's whole value.
    boxed = set((hit.words or {}).values()) - typed.keys()
    fields = [show_field(*each) for each in (hit.fields or {}).items() if each[0] not in boxed]
    return {
        "id": session.records.name(RecordKey("", hit.id, hit.source or "")),
        "line": session.records.line_of(hit.record),
        "fields": fields,
        "words": list((hit.words or {}).items()),
        "probability": hit.probability,
        "outcome": hit.outcome,
        "label": hit.label,
    }
