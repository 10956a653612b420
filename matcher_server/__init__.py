"""Search, duplicate check, deduplication and linking for business partners.

Each name is imported when it is first used, so that importing the package, as every command does, is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matcher_server.batch import (
        Deduplication,
        Evaluation,
        Linking,
        RuleChange,
        Tuning,
        dedupe,
        evaluate,
        link,
        tune,
    )
    from matcher_server.jobs import JobResult, interval, join, synonyms, uniq
    from matcher_server.live import DuplicateFound, IncompleteCheck, ReadOnly
    from matcher_server.live.matcher import Matcher
    from matcher_server.model.decisions import Contradiction, HistoryEntry, Member, Partner, Reference
    from matcher_server.model.errors import ExitError, InputError, InsufficientInput, MatcherError, RulesError
    from matcher_server.model.results import Comparison, Explanation, FieldComparison, Hit, Result

__all__ = [
    "Comparison",
    "Contradiction",
    "Deduplication",
    "DuplicateFound",
    "Evaluation",
    "ExitError",
    "Explanation",
    "FieldComparison",
    "HistoryEntry",
    "Hit",
    "IncompleteCheck",
    "InputError",
    "InsufficientInput",
    "JobResult",
    "Linking",
    "Matcher",
    "MatcherError",
    "Member",
    "Partner",
    "ReadOnly",
    "Reference",
    "Result",
    "RuleChange",
    "RulesError",
    "Tuning",
    "dedupe",
    "evaluate",
    "interval",
    "join",
    "link",
    "synonyms",
    "tune",
    "uniq",
]

_HOMES = (
    "model.errors",
    "model.results",
    "model.decisions",
    "live",
    "live.matcher",
    "jobs",
    "batch",
)  # the lightest first

if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> object:
        for home in _HOMES if name in __all__ else ():
            if hasattr(module := import_module(f"{__name__}.{home}"), name):
                return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
