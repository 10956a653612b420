"""Fixtures that tests of several layers share."""

import pytest

from matcher_server.pipeline.rulebook import load_rulebook
from tests.small_rules import RuleFolder


@pytest.fixture(scope="session")
def shipped():
    """The shipped rules, compiled."""
    return load_rulebook()


@pytest.fixture
def small_rules(tmp_path):
    return RuleFolder(tmp_path / "rules")
