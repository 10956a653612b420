"""Shows each user only their own part of the records: the vendors of one purchasing organisation, say.

The request names the part in its `context`. One that does not is left as it is.
"""

from matcher_server.plugins import ExitSettings, Query, hookimpl


class Settings(ExitSettings):
    context: str
    """The name under which a request's context has the value, or several."""
    column: str
    """The column of the stored records that must have it."""
    checks: bool = False
    """Whether it holds for duplicate checks too, which then miss the duplicates in other parts."""


@hookimpl
def after_window_key_generation(query: Query, settings: Settings) -> None:
    if (wanted := query.context.get(settings.context)) and (query.profile == "search" or settings.checks):
        query.filter[settings.column] = wanted
