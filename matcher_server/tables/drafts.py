"""Hidden folders in which files are written until they are whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from matcher_server.runtime.system import IS_POSIX

_PATTERN = f".matcher-{'[0-9a-f]' * 12}.partial"


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Beside the file that it is for, since only a rename within one file system is atomic.

    It is locked while in use. So the next writer can tell those of killed processes, and removes them.
    """
    for other in parent.glob(_PATTERN):
        with suppress(OSError):
            # An empty one may be about to be locked.
            if any(other.iterdir()):
                with _locked(other):
                    shutil.rmtree(other)
    folder = parent / f".matcher-{secrets.token_hex(6)}.partial"
    folder.mkdir()
    with ExitStack() as stack:
        try:
            with suppress(OSError):  # Where nothing can be locked, nobody removes it either.
                stack.enter_context(_locked(folder))
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    if not IS_POSIX:
        raise OSError("Windows cannot lock a folder")
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(handle)
