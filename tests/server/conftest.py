import shutil
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.live.partners import JOHN, QUILL, load
from tests.server.harness import Server
from tests.store.databases import location, postgres  # noqa: F401


@pytest.fixture
def folder():
    """pytest's own folders have paths too long for a Unix socket."""
    path = Path(tempfile.mkdtemp(prefix="matcher-"))
    yield path
    shutil.rmtree(path)


@pytest.fixture
def store(folder):
    load(folder / "partners.db", JOHN, QUILL)
    return folder / "partners.db"


@pytest.fixture
def start(folder):
    """Starts servers, and ends them after the test."""
    with ExitStack() as stack:
        yield lambda *arguments, **more: stack.enter_context(closing(Server(folder, *arguments, **more)))


@pytest.fixture(scope="module")
def shared():
    """One server on every transport, for the tests of a module that do not depend on each other's writes."""
    with tempfile.TemporaryDirectory(prefix="matcher-") as name:
        folder = Path(name)
        load(folder / "partners.db", JOHN, QUILL)
        with closing(
            Server(folder, folder / "partners.db", "--stdio", "--unix", folder / "socket")
        ) as server:
            yield server
            assert server.process.poll() is None
            assert not server.events("request_failed"), server.log
