"""Replies, ready for any transport."""

from dataclasses import replace
from typing import Any, NamedTuple

import orjson

from matcher_server.live import DuplicateFound
from matcher_server.model.decisions import Contradiction
from matcher_server.model.errors import InsufficientInput, MatcherError, TooLarge
from matcher_server.server import limits

_LONGEST_MESSAGE = 4000


class Reply(NamedTuple):
    line: bytes
    """One JSON object and a newline."""
    code: str
    """`ok`, or the error's code."""


def success(content: Any, ref: Any = None) -> Reply:
    """`content` is a slotted dataclass, whose attributes become the reply's entries."""
    line = _line("ok", {name: getattr(content, name) for name in content.__slots__}, ref)
    if len(line) > limits.REPLY_BYTES:
        raise TooLarge(f"a reply may have {limits.REPLY_BYTES >> 20} MiB; ask for fewer matches with `limit`")
    return Reply(line, "ok")


def failure(error: MatcherError, ref: Any = None) -> Reply:
    """Never has an empty list of matches, so that it cannot be taken for "no duplicates"."""
    # A file's name or an exit's message may hold what is not valid Unicode.
    message = str(error)[:_LONGEST_MESSAGE].encode(errors="replace").decode()
    content: dict[str, Any] = {"error": {"code": error.code, "message": message}}
    if isinstance(error, DuplicateFound):
        content["matches"] = error.matches
    if isinstance(error, Contradiction):
        content["decisions"] = error.decisions[: limits.MATCHES]
    status = error.code if isinstance(error, InsufficientInput) else "error"
    line = _line(status, content, ref)
    if len(line) > limits.REPLY_BYTES and isinstance(error, DuplicateFound):
        line = _line(status, content | {"matches": [replace(hit, record={}) for hit in error.matches]}, ref)
    return Reply(line, error.code)


def _line(status: str, content: dict[str, Any], ref: Any) -> bytes:
    reply = {"status": status, **content} if ref is None else {"ref": ref, "status": status, **content}
    return orjson.dumps(reply, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)
