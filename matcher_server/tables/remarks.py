"""Tells the user what the reading of a file guessed or left out. It never quotes the file."""

import logging
from collections import Counter

# Python prints a warning on standard error unless the program logs elsewhere, as the server does.
_logger = logging.getLogger("matcher.tables")


class FileRemarks:
    def __init__(self) -> None:
        self._passed_over: Counter[str] = Counter()
        self.guessed_encoding: str | None = None

    def pass_over(self, kind: str, count: int = 1) -> None:
        if count:
            self._passed_over[kind] += count

    def tell(self, name: str) -> None:
        if self.guessed_encoding:
            _logger.warning(f"{name}: read as {self.guessed_encoding}; if letters are wrong, give --encoding")
        if self._passed_over:
            counts = (f"{count:,} {kind}{'s' * (count > 1)}" for kind, count in self._passed_over.items())
            _logger.warning(f"{name}: passed over {', '.join(counts)}")
