"""The check behind `unless_duplicate`: a write goes ahead only if a complete check found nothing."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from time import thread_time

from matcher_server.live.catalog import Prepared
from matcher_server.live.drafts import drafting
from matcher_server.live.engine import Engine
from matcher_server.live.turns import in_turns
from matcher_server.model.errors import MatcherError
from matcher_server.model.records import RecordKey
from matcher_server.model.results import Hit, Result

MAX_CHECK_SECONDS = 5
"""For one package. Other writes wait meanwhile, and similar records cost the square of their count."""


class DuplicateFound(MatcherError):
    """A record has duplicates, in the store or earlier in its package. Nothing was written."""

    code = "duplicate"

    def __init__(self, message: str, matches: list[Hit]) -> None:
        super().__init__(message)
        self.matches = matches


class IncompleteCheck(MatcherError):
    """A cap left candidates unscored, so a duplicate cannot be ruled out. Nothing was written."""

    code = "incomplete_check"


@contextmanager
def placed(index: int, package: Sequence[object]) -> Iterator[None]:
    """Say in an error which record of a package it is about."""
    try:
        yield
    except MatcherError as error:
        if len(package) > 1:
            error.args = (f"record {index + 1} of {len(package)}: {error}",)
        raise


def refuse_duplicates(
    engine: Engine, lock: threading.RLock, package: Sequence[Prepared], despite: Collection[RecordKey]
) -> None:
    """Judge each record as if those before it were stored. Other requests go on, and see none of them."""
    deadline = thread_time() + MAX_CHECK_SECONDS
    with drafting(engine, lock) as draft:

        def check(index: int) -> None:
            if index and thread_time() > deadline:
                raise IncompleteCheck(
                    f"nothing was written: checking the first {index} records took {MAX_CHECK_SECONDS} s, "
                    "during which other writes wait; send smaller packages"
                )
            key, record = package[index].key, package[index].record
            prepared = engine.prepare(record, key)  # again, as the rules may have been reloaded
            with placed(index, package), draft.shown(key.tenant):
                _require_none(engine.duplicates(prepared, despite))
            if index + 1 < len(package):  # so a single record never touches the engine
                draft.upsert(prepared)

        in_turns(lock, check, range(len(package)))


def _require_none(result: Result) -> None:
    if result.matches:
        ids = ", ".join(f"{hit.source} {hit.id}" if hit.source else hit.id for hit in result.matches)
        raise DuplicateFound(f"nothing was written: the record is a duplicate of {ids}", result.matches)
    if result.truncated:
        raise IncompleteCheck(
            "nothing was written: the duplicate check had too many candidates to score them all; "
            "give more fields, or write without unless_duplicate"
        )
