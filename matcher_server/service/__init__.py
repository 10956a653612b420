"""A store and its engine: loading, writes, catching up and reload."""

from matcher_server.service.duplicates import DuplicateFound, IncompleteCheck
from matcher_server.service.loading import Loaded, load_table, read_data
from matcher_server.service.memory import MemoryService
from matcher_server.service.service import ReadOnly, Service, open_service

__all__ = [
    "DuplicateFound",
    "IncompleteCheck",
    "Loaded",
    "MemoryService",
    "ReadOnly",
    "Service",
    "load_table",
    "open_service",
    "read_data",
]
