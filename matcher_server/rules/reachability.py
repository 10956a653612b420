"""Finds the patterns that can never decide, since earlier ones fit every pair that they fit."""

from matcher_server.rules.models import FieldRule, Pattern

Box = dict[str, frozenset[str]]
"""The grades that a pattern allows, for every field."""

_MOST_BOXES = 2000  # beyond this, a pattern is taken to be reachable rather than searched for ever


def box_of(pattern: Pattern, graded: dict[str, FieldRule]) -> Box:
    possible = {name: frozenset([*rule.grades, *"F?-"]) for name, rule in graded.items()}
    return {name: grades & frozenset(pattern.grades.get(name, grades)) for name, grades in possible.items()}


def why_unreachable(box: Box, earlier: dict[str, Box]) -> str | None:
    """Why no pair can reach a pattern, given the boxes of those before it by their ids. None if one can."""
    if empty := [name for name, grades in box.items() if not grades]:
        return f"fields.toml gives {empty[0]} none of those grades"
    overlapping = {id: other for id, other in earlier.items() if _overlap(box, other)}
    if alone := [id for id, other in overlapping.items() if not _without(box, other)]:
        return f'pattern "{alone[0]}" comes first and fits all its pairs'
    # Depth first, as one piece that no pattern fits is enough, and nearly always the first one tried.
    others, left = list(overlapping.values()), [(box, 0)]
    for _ in range(_MOST_BOXES):
        if not left:
            return f"the patterns {', '.join(overlapping)} come first and fit all its pairs"
        part, at = left.pop()
        if at == len(others):
            break
        left += [(piece, at + 1) for piece in _without(part, others[at])]
    return None


def _overlap(box: Box, other: Box) -> bool:
    """All boxes have their fields in one order."""
    return not any(map(frozenset.isdisjoint, box.values(), other.values()))


def _without(box: Box, other: Box) -> list[Box]:
    """What is left of a box when another is taken out of it."""
    if not _overlap(box, other):
        return [box]
    pieces, inside = [], dict(box)
    for name, grades in box.items():
        if outside := grades - other[name]:
            pieces.append(inside | {name: outside})
            inside[name] = grades & other[name]
    return pieces
