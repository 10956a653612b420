"""Review: the next pair to decide."""

import numpy as np

from matcher_server.windows.pairs import pack, unpack
from matcher_server.workbench.background import Unfinished
from matcher_server.workbench.changes import place_of
from matcher_server.workbench.display import Json
from matcher_server.workbench.review import Queue
from matcher_server.workbench.session import ReviewSession
from matcher_server.workbench.views.why import explained


def review(session: ReviewSession, tab: str, pattern: str, tenant: str, left: str, right: str) -> Json:
    """The pair of these ids, or else the next of those in doubt, or of a sample of one pattern's."""
    wanted = _packed(session, tenant, left, right) if left and right else None
    queue = _queue(session, pattern)
    pair = session.turns.take(tab, queue.open if wanted is None else np.array([wanted]))
    rows = [] if pair is None else list(map(int, unpack(np.array(pair))))
    if session.keep_up(map(session.records.key, rows)):
        raise Unfinished("Reading the store again", 0)
    return {
        "pair": explained(session, *rows) if rows else None,
        "was_skipped": wanted is None and pair in session.turns.skipped,
        "pairs": len(queue.pairs),
        "open": len(queue.open),
        "decisions": queue.decided.standing.height,
    }


def skip(session: ReviewSession, tenant: str, left: str, right: str, skipped: bool) -> Json:
    session.turns.skip(_packed(session, tenant, left, right), skipped)
    return {}


def _queue(session: ReviewSession, pattern: str) -> Queue:
    if pattern:
        place = place_of(pattern, session.patterns)
        return Queue.of_pattern(session.scanned(), place, session.ledger.current())
    if len((queue := session.doubts(session.clusters())).open):
        return queue
    # The decisions may have raised new doubts, so "nothing left" waits for a run that knows them all.
    return session.doubts(session.final_clusters())


def _packed(session: ReviewSession, tenant: str, left: str, right: str) -> int:
    return int(pack(*map(np.array, session.find(tenant, left, right))))
