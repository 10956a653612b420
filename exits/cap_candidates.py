"""Caps how many candidates a query scores, so that a search for a common surname stays quick.

The engine keeps those that fit the query's words, or share its window keys, best. The reply says
`"truncated": true` whenever the cap left one out.
"""

from pydantic import PositiveInt

from matcher_server.plugins import ExitSettings, Query, hookimpl


class Settings(ExitSettings):
    search: PositiveInt | None = 50
    duplicate: PositiveInt | None = None
    """Best left alone: a capped duplicate check can miss the duplicate."""


@hookimpl
def after_window_key_generation(query: Query, settings: Settings) -> None:
    query.cap = settings.search if query.profile == "search" else settings.duplicate
