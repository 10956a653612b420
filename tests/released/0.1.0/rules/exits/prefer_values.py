"""Among hits of equal probability, puts preferred records first: active vendors before blocked ones, say.

It reorders only; probabilities and outcomes stay as the rules gave them.
"""

from matcher_server.plugins import ExitSettings, Hit, hookimpl


class Settings(ExitSettings):
    column: str
    """A column of the stored records, as they spell it."""
    values: list[str]
    """Its preferred values, the best first."""


@hookimpl
def after_matcher_call(hits: list[Hit], settings: Settings) -> list[Hit]:
    ranks = {value: rank for rank, value in enumerate(settings.values)}

    def place(hit: Hit) -> tuple[float, int]:
        return -hit.probability, ranks.get(hit.record.get(settings.column, ""), len(ranks))

    return sorted(hits, key=place)
