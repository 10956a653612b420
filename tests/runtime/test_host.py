"""A program that calls us finds its process as it was, during a call and after it."""

import subprocess
import sys
from pathlib import Path

# In a process of its own, since what an import changes would long have happened in this one.
HOST = """
import csv, gc, logging, os, signal, sys, threading, warnings
import numpy, polars, scipy.sparse, scipy.special  # what these set up is their own affair

def settings():
    return {
        "collector": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "interpreter": (sys.getswitchinterval(), sys.getrecursionlimit(), list(sys.path), sys.stdout),
        "environment": (dict(os.environ), os.getcwd()),
        "signals": {number: signal.getsignal(number) for number in signal.valid_signals()},
        "csv": csv.field_size_limit(),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "warnings": list(warnings.filters),
        "arrays": (numpy.geterr(), polars.Config.state()),
    }

def check(*_progress):
    changed = [name for name, value in settings().items() if value != before[name]]
    assert not changed, changed
    checks.append(True)

before, checks = settings(), []
import matcher_server as ours
from matcher_server.plugins import hookimpl
from matcher_server.testing import MatcherWithExit

@hookimpl
def before_window_key_generation():
    check()

partners = sys.argv[1]
ours.dedupe(partners, progress=check)
assert checks
ours.link(partners, partners, progress=check)
ours.tune(partners, progress=check)
ours.join(partners, partners, "last_name:surname")
ours.synonyms(partners, {"first_name": "nicknames"})
ours.uniq(partners, ["city"])
with MatcherWithExit(sys.modules[__name__], [{"id": "1", "last_name": "Hale"}]) as matcher:
    matcher.upsert(*({"id": str(number), "last_name": "Reed"} for number in range(200)))
    matcher.search("Hale")
check()
assert threading.active_count() == 1
"""


def test_library_calls_leave_their_host_process_as_they_found_it():
    partners = Path(__file__).parents[2] / "examples" / "partners.csv"
    done = subprocess.run([sys.executable, "-c", HOST, partners], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
