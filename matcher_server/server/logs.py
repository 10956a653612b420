"""Logs as JSON lines on standard error. They never hold a record's values."""

import logging
import sys
import traceback
from datetime import UTC, datetime
from typing import Any

import orjson

from matcher_server.model.errors import MatcherError, RulesError
from matcher_server.server.errors import TooManyConnections
from matcher_server.store import StoreError

_logger = logging.getLogger("matcher")
# Any other message may quote a request, a record, or whatever an exit put into its exception.
_SAFE_TO_QUOTE = (StoreError, RulesError, TooManyConnections)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "pid": record.process,
        }
        if record.name == _logger.name:
            entry |= {"event": record.msg, **getattr(record, "details", {})}
        else:
            # A library's message is kept without its arguments and further lines, which hold the data.
            entry |= {"event": record.name, "message": str(record.msg).strip().partition("\n")[0]}
        if record.exc_info and record.exc_info[1]:
            entry |= _describe(record.exc_info[1])
        return orjson.dumps(entry, default=str).decode()


def start_logging() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    _logger.setLevel(logging.INFO)


def log(event: str, level: int = logging.INFO, **details: Any) -> None:
    _logger.log(level, event, extra={"details": details})


def log_failure(event: str, error: BaseException, **details: Any) -> None:
    _logger.error(event, exc_info=error, extra={"details": details})


def _describe(error: BaseException) -> dict[str, Any]:
    code = error.code if isinstance(error, MatcherError) else "internal"
    if isinstance(error, _SAFE_TO_QUOTE):
        return {"code": code, "message": str(error)}
    origin = error.__cause__ or error.__context__ or error
    frames = traceback.extract_tb(origin.__traceback__)[-3:]
    return {
        "code": code,
        "exception": type(origin).__name__,
        "where": [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames],
    }
