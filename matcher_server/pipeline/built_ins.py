"""The built-in cleaners, key codes and routines, registered through the same hooks as anyone's."""

from matcher_server.plugins import Cleaner, KeyCode, Routine, WordLists, hookimpl
from matcher_server.values.cleaners import cleaners
from matcher_server.values.routines import routines
from matcher_server.windows.codes import key_codes


@hookimpl
def register_cleaners(words: WordLists) -> dict[str, Cleaner]:
    return cleaners(words)


@hookimpl
def register_key_codes() -> dict[str, KeyCode]:
    return key_codes()


@hookimpl
def register_routines(words: WordLists) -> dict[str, Routine]:
    return routines(words)
