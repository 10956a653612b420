"""Holds the rules to the keys under which a store's records were written."""

from collections.abc import Iterable

from matcher_server.model.errors import InputError, RulesError
from matcher_server.pipeline.rulebook import Rulebook
from matcher_server.store.base import Change


def check_keys(stored: Iterable[Change], rulebook: Rulebook) -> None:
    """Under other keys an update would add a second record, and a delete would miss."""
    for change in stored:
        if change.record is None:
            continue
        try:
            agrees = rulebook.mapping.key(change.record) == change.key
        except InputError:
            agrees = False
        if not agrees:
            raise RulesError(
                "these rules take the id or the tenant from other columns than the rules that wrote "
                "the store; use the same mapping for those two fields, or load a new store"
            )
