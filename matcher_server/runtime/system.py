"""What the operating system offers."""

import getpass
from contextlib import suppress


def _has_posix_modules() -> bool:
    try:
        import fcntl  # noqa: F401
    except ImportError:
        return False
    return True


IS_POSIX = _has_posix_modules()
"""False on Windows, which has no file locks, forks, Unix sockets or SIGHUP.

It goes by the modules rather than the system's name, so that a test on Linux can take them away.
"""


def login_name() -> str:
    """Empty if the process's user has none, as is usual in a container."""
    with suppress(ImportError, KeyError, OSError):
        return getpass.getuser()
    return ""
