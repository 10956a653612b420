"""What the Search and Why views ask for: the live engine's answers."""

from matcher_server.live import Service
from matcher_server.model.records import Fields, RecordKey
from matcher_server.workbench.display import Json, show_explanation, show_hit

_MOST_HITS = 20


def outline(service: Service) -> Json:
    """What the forms are made from."""
    data, rulebook = service.outline(), service.rulebook
    profile = rulebook.profiles["search"]
    return {
        "records": data.records,
        "tenants": data.tenants,
        "unmatched": data.other_columns,
        "fields": [
            {"name": name, "makes_keys": name in profile.key_fields}
            for name in rulebook.settings.fields
            if name in profile.key_fields or name in profile.model.names
        ],
    }


def search(service: Service, tenant: str, typed: Fields) -> Json:
    result = service.look_up("search", typed, tenant=tenant, limit=_MOST_HITS + 1, explain=True)
    has_sources = len(service.outline().sources) > 1
    return {
        "hits": [
            show_hit(service.mapping(hit.source), hit, typed, has_sources)
            for hit in result.matches[:_MOST_HITS]
        ],
        "more": len(result.matches) > _MOST_HITS,
        "candidates": result.candidates,
        "truncated": result.truncated,
    }


def why(service: Service, tenant: str, left: str, right: str) -> Json:
    explanation = service.explain(RecordKey(tenant, left), RecordKey(tenant, right))
    return show_explanation(service.rulebook, service.mapping(), explanation) | {
        "tenant": tenant,
        "left": left,
        "right": right,
    }
