"""Brings our errors back from the executors as what they were, and with the right place."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException

from matcher_server.model.errors import ExitError, InputError, MatcherError, RulesError

_KINDS = {kind.code: kind for kind in (InputError, RulesError, ExitError)}
_SEALED = re.compile(r"matcher error ([0-9a-f]+)\.")
_PLACES = re.compile(r"(?<=data row )\d+(, \d+)*")
_CAUSE = re.compile(r"^(?:Caused by: |: )?[\w.]+(?:Error|Exception): .*", re.MULTILINE)


@contextmanager
def sealing_errors() -> Iterator[None]:
    """On an executor. Spark hands on only a traceback's text, so the error is spelt into that."""
    try:
        yield
    except MatcherError as error:
        sealed = json.dumps([error.code, str(error)]).encode().hex()
        raise RuntimeError(f"matcher error {sealed}.") from None


@contextmanager
def opening_errors() -> Iterator[None]:
    """On the driver. A failure that is not ours is reported by its innermost cause."""
    try:
        yield
    except (PySparkException, Py4JError) as error:
        if sealed := _SEALED.search(text := str(error)):
            code, message = json.loads(bytes.fromhex(sealed[1]))
            raise _KINDS.get(code, MatcherError)(message) from None
        cause = (_CAUSE.findall(text) or [text.strip().partition("\n")[0]])[-1]
        raise MatcherError(f"Spark failed: {cause.removeprefix('Caused by').lstrip(': ')}") from error


@contextmanager
def placing_errors(numbers: pl.Series) -> Iterator[None]:
    """A message counts rows from the start of its batch. These are the rows' numbers in their table."""

    def placed(found: re.Match[str]) -> str:
        places = [int(place) - 1 for place in found[0].split(", ")]
        return ", ".join(map(str, numbers[places])) if max(places) < len(numbers) else found[0]

    try:
        yield
    except MatcherError as error:
        raise type(error)(_PLACES.sub(placed, str(error))) from error
