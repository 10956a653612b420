"""The hooks that a user exit may implement. An implementation names only the arguments that it needs."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pluggy

from matcher_server.model.records import Candidate, Entry, Query
from matcher_server.model.results import Hit
from matcher_server.rules.models import Rule
from matcher_server.values.functions import Cleaner, Routine
from matcher_server.values.word_lists import WordLists

__all__ = ["PROJECT", "Cleaner", "ExitSettings", "KeyCode", "Routine", "hookimpl"]

PROJECT = "matcher_server"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)

KeyCode = Callable[[str], str | Sequence[str]]
"""Turns cleaned text into a part of a window key. Several results make several keys."""


class ExitSettings(Rule):
    """Subclass this as `Settings` in an exit's file, and its settings are checked at start."""


@hookspec
def before_window_key_generation(entry: Entry, settings: Any) -> None:
    """Change a record's or query's cleaned values, or keep a record out of the index. Runs in batch too."""


@hookspec
def after_window_key_generation(query: Query, settings: Any) -> None:
    """Change or drop the query's keys, or cap its candidates."""


@hookspec
def before_matcher_call(query: Query, candidates: list[Candidate], settings: Any) -> list[Candidate] | None:
    """Drop or change candidates: in place, or by returning a new list."""


@hookspec
def after_matcher_call(query: Query, hits: list[Hit], settings: Any) -> list[Hit] | None:
    """Drop, change or reorder hits: in place, or by returning a new list. The limit is applied afterwards."""


@hookspec
def register_cleaners(words: WordLists, settings: Any) -> Mapping[str, Cleaner] | None:
    """Name cleaners for matcher.toml."""


@hookspec
def register_key_codes(words: WordLists, settings: Any) -> Mapping[str, KeyCode] | None:
    """Name key codes for window_keys.toml."""


@hookspec
def register_routines(
    words: WordLists, settings: Any
) -> Mapping[str, Routine | Callable[[str, str], float]] | None:
    """Name comparison routines for the field files and for `join`."""
