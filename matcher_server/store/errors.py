"""The ways in which a store fails. No message holds a record's values or a password."""

from matcher_server.model.errors import InputError, MatcherError


class NoStore(InputError):
    """Nothing has been loaded at that place yet."""


class StoreError(MatcherError):
    """The disk is full, or the store is damaged."""

    code = "store_failed"


class StoreUnavailable(StoreError):
    """The database cannot be reached just now."""

    code = "store_unavailable"


class StoreBusy(StoreError):
    """Another writer kept the store for too long. Nothing was written."""

    code = "store_busy"
