"""Carries the rules and their exits to the executors, which share no disk with the driver."""

import secrets
import tempfile
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from pyspark import SparkFiles

from matcher_server.model.errors import MatcherError, RulesError
from matcher_server.pipeline.rulebook import Rulebook

_MOST_BYTES = 64 << 20
_opened: dict[str, Rulebook] = {}


class Shipment:
    """The rule folder's files, and any exit's file from outside it."""

    def __init__(self, rulebook: Rulebook) -> None:
        rules, folder = rulebook.rules, rulebook.rules.folder.resolve()
        paths = {f"rules/{path.relative_to(folder).as_posix()}": path for path in _files_in(folder)}
        exits = list(rules.settings.exit)
        for at, exit in enumerate(exits):
            if exit.file and f"rules/{exit.file}" not in paths:
                name = f"exit-{at}/{Path(exit.file).name}"
                paths[name], exits[at] = folder / exit.file, exit.model_copy(update={"file": f"../{name}"})
        if sum(path.stat().st_size for path in paths.values()) > _MOST_BYTES:
            raise RulesError(
                f"{rules.folder} is sent to every executor, and holds over {_MOST_BYTES >> 20} MB; "
                "keep the rules in a folder of their own"
            )
        self._files = {name: path.read_bytes() for name, path in paths.items()}
        self._rules = replace(rules, settings=rules.settings.model_copy(update={"exit": exits}))
        self._software = _software(rulebook)
        self._token = secrets.token_hex()

    def open(self) -> Rulebook:
        """On an executor: the compiled rules. Each process unpacks them once."""
        if self._token not in _opened:
            root = Path(tempfile.mkdtemp(dir=SparkFiles.getRootDirectory()))  # Spark removes it at the end
            for name, content in self._files.items():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_bytes(content)
            rulebook = Rulebook(replace(self._rules, folder=root / "rules"))
            if (software := _software(rulebook)) != self._software:
                raise MatcherError(f"an executor has {software}, but the driver has {self._software}")
            _opened.clear()
            _opened[self._token] = rulebook
        return _opened[self._token]


def _files_in(folder: Path) -> list[Path]:
    return [
        path
        for path in folder.rglob("*")
        if path.is_file()
        and not any(part.startswith((".", "__pycache__")) for part in path.relative_to(folder).parts)
    ]


def _software(rulebook: Rulebook) -> str:
    return f"matcher-server {version('matcher-server')}, the exits {rulebook.exits}"
