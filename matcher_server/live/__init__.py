"""Records held in memory for requests: the engine, the service that keeps it current, and `Matcher`."""

from matcher_server.live.duplicates import DuplicateFound, IncompleteCheck
from matcher_server.live.loading import Loaded, copy_store, load_table, read_data
from matcher_server.live.memory import MemoryService
from matcher_server.live.service import ReadOnly, Service
from matcher_server.live.stored import open_service

__all__ = [
    "DuplicateFound",
    "IncompleteCheck",
    "Loaded",
    "MemoryService",
    "ReadOnly",
    "Service",
    "copy_store",
    "load_table",
    "open_service",
    "read_data",
]
