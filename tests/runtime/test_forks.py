"""Forked helpers give what `map` gives, and leave signals to their parent."""

import os
import signal
import sys

import pytest

from matcher_server.model.errors import MatcherError
from matcher_server.runtime.forks import in_forks

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def test_results_come_in_order():
    assert list(in_forks(str, range(7), 3)) == list("0123456")


def test_a_failure_reaches_the_caller():
    with pytest.raises(ValueError, match="invalid literal"):
        list(in_forks(int, ["1", "two"], 2))


def test_a_helper_that_is_killed_is_reported():
    with pytest.raises(MatcherError, match="a worker process died"):
        list(in_forks(lambda _: os.kill(os.getpid(), signal.SIGKILL), [1], 1))


def test_a_helper_does_not_run_the_programs_signal_handlers(tmp_path):
    handled = tmp_path / "handled"
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    before = signal.signal(signal.SIGTERM, lambda *_: handled.touch())
    try:
        assert list(in_forks(signal.raise_signal, [signal.SIGTERM], 1)) == [None]
    finally:
        signal.signal(signal.SIGTERM, before)
    assert not handled.exists()
    assert signal.pthread_sigmask(signal.SIG_BLOCK, ()) == mask


def test_no_helper_outlives_a_job_that_is_given_up():
    results = in_forks(lambda _: os.getpid(), range(100_000), 1)
    helper = next(results)
    results.close()
    with pytest.raises(ProcessLookupError):
        os.kill(helper, 0)
