"""Keeps flagged records, such as those marked for deletion, out of every search and duplicate check.

They stay in the store, `get` still returns them, and `dedupe` leaves each in a cluster of its own.
"""

from matcher_server.plugins import Entry, ExitSettings, hookimpl


class Settings(ExitSettings):
    column: str = "LOEVM"
    """The column with the flag, as the records spell it. LOEVM is SAP's deletion flag."""
    flag: str = "X"


@hookimpl
def before_window_key_generation(entry: Entry, settings: Settings) -> None:
    if entry.record.get(settings.column, "").strip().casefold() == settings.flag.casefold():
        entry.searchable = False
