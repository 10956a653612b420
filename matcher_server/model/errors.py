"""The failures that we report to users. `code` is the protocol's `error.code`."""

from collections.abc import Iterable
from difflib import get_close_matches


class MatcherError(Exception):
    """A failure whose message names its cause. A command exits with 1."""

    code = "failure"


class InputError(MatcherError):
    """A request, file or option that cannot be used. A command exits with 2."""

    code = "bad_input"


class RulesError(InputError):
    """A rule file or user exit that cannot be loaded."""

    code = "bad_rules"


class InsufficientInput(InputError):
    """A query that is too little to look anything up. The message says which fields would do."""

    code = "insufficient_input"


class TooLarge(InputError):
    """A request or its reply is past a stated limit."""

    code = "too_large"


class ExitError(MatcherError):
    """A user exit raised, or left something unusable behind."""

    code = "exit_failed"


def unknown(kind: str, name: str, choices: Iterable[str]) -> str:
    """The message for a name that is not among the choices."""
    valid = sorted(choices)
    guess = "".join(f" (did you mean {close!r}?)" for close in get_close_matches(name, valid, n=1))
    return f"unknown {kind} {name!r}{guess}; valid: {', '.join(valid) or 'none'}"
