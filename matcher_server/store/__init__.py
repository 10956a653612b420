"""Durable records, and the feed of their changes."""

from matcher_server.store.base import Store
from matcher_server.store.errors import StoreBusy, StoreError, StoreUnavailable
from matcher_server.store.opening import is_store, open_store

__all__ = ["Store", "StoreBusy", "StoreError", "StoreUnavailable", "is_store", "open_store"]
