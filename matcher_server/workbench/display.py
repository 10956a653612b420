"""Lays records and decisions out for the page, with the differing characters marked."""

from difflib import SequenceMatcher
from typing import Any

import polars as pl

from matcher_server.batch.labels import SIDES
from matcher_server.workbench.decision_state import DecisionState
from matcher_server.workbench.records import RecordTable

Json = dict[str, Any]
Marked = list[tuple[str, bool]]
"""A text in pieces, and whether each differs from the other text."""

_LEAST_ALIKE = 0.5  # below this, the characters in common are so by chance


def marked(text: str, other: str) -> Marked:
    if not text or not other or text == other:
        return [(text, False)] if text else []
    # Character by character, since a lower-case text may be longer than the original.
    ours, theirs = ([each.lower() for each in side] for side in (text, other))
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    if matcher.ratio() < _LEAST_ALIKE and matcher.find_longest_match().size < min(len(text), len(other)):
        return [(text, True)]
    return [
        (text[start:end], kind != "equal") for kind, start, end, *_ in matcher.get_opcodes() if end > start
    ]


def both_marked(left: str, right: str) -> list[Marked]:
    return [marked(left, right), marked(right, left)]


def show_record(records: RecordTable, row: int) -> Json:
    key = records.key(row)
    return {"tenant": key.tenant, "id": records.name(key), "line": records.line_of(records.record(row))}


def show_pair(records: RecordTable, left: int, right: int) -> Json:
    one, other = show_record(records, left), show_record(records, right)
    lines = [one["line"], other["line"]]
    return {"tenant": one["tenant"], "left": one["id"], "right": other["id"], "lines": lines}


def show_entries(records: RecordTable, decided: DecisionState, entries: pl.DataFrame) -> list[Json]:
    """Each with whether it still `stands`."""
    entries = entries.with_columns(stands=pl.col("position").is_in(decided.standing["position"].implode()))
    return [
        show_pair(records, *(entry[side] for side in SIDES))
        | {name: entry[name] for name in ("position", "decision", "by", "reason", "at", "stands")}
        for entry in entries.iter_rows(named=True)
    ]
