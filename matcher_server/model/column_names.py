"""When two spellings name the same column, in files, rules, options and requests alike."""

_IGNORED_IN_NAMES = str.maketrans("", "", " _-.\t\n\r\u00a0")


def column_key(name: str) -> str:
    """Column names are matched without regard to case, spaces, dots, hyphens or underscores."""
    return name.casefold().translate(_IGNORED_IN_NAMES)
