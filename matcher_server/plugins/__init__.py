"""User exits: everything that an exit's file needs to import. `docs/exits.md` is the guide."""

from matcher_server.model.records import Candidate, Entry, Query, WindowKey
from matcher_server.model.results import Hit
from matcher_server.plugins.hooks import Cleaner, ExitSettings, KeyCode, Routine, hookimpl
from matcher_server.values.functions import ByCountry, Frequencies
from matcher_server.values.word_lists import WordLists

__all__ = [
    "ByCountry",
    "Candidate",
    "Cleaner",
    "Entry",
    "ExitSettings",
    "Frequencies",
    "Hit",
    "KeyCode",
    "Query",
    "Routine",
    "WindowKey",
    "WordLists",
    "hookimpl",
]
