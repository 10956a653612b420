"""Decisions: making one, undoing a step, and the list of all that were made."""

import numpy as np
import polars as pl

from matcher_server.batch.labels import SIDES
from matcher_server.model.decisions import Choice
from matcher_server.workbench.decision_state import DecisionState, PairChange
from matcher_server.workbench.display import Json, show_entries
from matcher_server.workbench.ledger import Overtaken, Step
from matcher_server.workbench.session import ReviewSession

PAGE = 50


def history(session: ReviewSession, text: str, start: int) -> Json:
    """The newest first. `text` chooses those with it in an id, a steward's name or a reason."""
    decided = session.ledger.current()
    columns = pl.col(*(f"{side}_id" for side in SIDES), "by", "reason").str.to_lowercase()
    found = decided.entries.filter(pl.any_horizontal(columns.str.contains(text.lower(), literal=True)))
    return {
        "entries": show_entries(session.records, decided, found.reverse().slice(start, PAGE)),
        "total": found.height,
        "standing": decided.standing.height,
        "page": PAGE,
    }


def decide(
    session: ReviewSession,
    tenant: str,
    left: str,
    right: str,
    decision: Choice,
    seen: int | None,
    by: str,
    reason: str,
) -> Json:
    """`seen` is the position of the pair's decision that the steward had before her, if there was one."""
    one, other = session.find(tenant, left, right)

    def plan(decided: DecisionState) -> list[PairChange]:
        standing = decided.between(np.array([one]), np.array([other]))
        for now in standing.iter_rows(named=True):
            if now["position"] != seen and now["decision"] != decision:
                raise Overtaken(
                    f"nothing was written: {now['by'] or 'somebody'} has meanwhile decided that "
                    f"{left} and {right} are {'the same' if now['same'] else 'different'}"
                )
        return [PairChange(one, other, decision)]

    return {"step": session.ledger.write(plan, by, reason)._asdict()}


def undo(session: ReviewSession, after: int, entries: int, by: str) -> Json:
    session.ledger.undo(Step(after, entries), by)
    return {}
