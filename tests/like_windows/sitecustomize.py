"""On PYTHONPATH, this takes from a process and its children what Python lacks on Windows."""

import asyncio
import os
import signal
import sys

for name in ("fcntl", "grp", "pty", "pwd", "resource", "termios", "tty", "uvloop"):
    sys.modules[name] = None
for name in ("fork", "getuid", "killpg", "setsid", "O_DIRECTORY"):
    delattr(os, name)
for name in ("SIGHUP", "SIGKILL", "SIGUSR1", "pthread_sigmask"):
    delattr(signal, name)
asyncio.SelectorEventLoop.add_signal_handler = asyncio.AbstractEventLoop.add_signal_handler

_open = os.open


def _open_no_folder(path, flags, *more, **options):
    # `shutil.rmtree` does so only where the system can.
    if os.path.isdir(path) and sys._getframe(1).f_globals["__name__"].startswith("matcher_server"):  # noqa: PTH112
        raise PermissionError(13, "Permission denied", path)
    return _open(path, flags, *more, **options)


os.open = _open_no_folder
