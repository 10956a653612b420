"""Runs a command, and prints its seconds and its peak memory in KiB.

Linux counts a parent's memory into its child's peak, so the parent has to be as small as this one.
"""

import os
import sys
import time

if __name__ == "__main__":
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    began = time.perf_counter()
    _, status, usage = os.wait4(
        os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence), 0
    )
    print(time.perf_counter() - began, usage.ru_maxrss)
    sys.exit(os.waitstatus_to_exitcode(status))
