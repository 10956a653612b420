"""Who may do what: the tokens, and the rights that they give."""

import hmac
import os
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Self

from matcher_server.model.errors import InputError
from matcher_server.server.errors import Forbidden, Unauthorized


class Right(IntEnum):
    NONE = 0
    READ = 1
    WRITE = 2

    def require(self, needed: "Right") -> None:
        if self is Right.NONE:
            raise Unauthorized("this server needs a valid token")
        if self < needed:
            raise Forbidden("this token may only read")


@dataclass(frozen=True)
class AccessTokens:
    full: str = field(default="", repr=False)
    read_only: str = field(default="", repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        names = ("MATCHER_TOKEN", "MATCHER_READ_TOKEN")
        full, read_only = (os.environ.get(name, "").strip() for name in names)
        if not (full + read_only).isascii():
            raise InputError(f"{' and '.join(names)} travel in an HTTP header, so they must be ASCII")
        if full and full == read_only:
            raise InputError(f"{' and '.join(names)} must differ")
        return cls(full, read_only)

    def __bool__(self) -> bool:
        return bool(self.full or self.read_only)

    def right_of(self, token: str) -> Right:
        if not self:
            return Right.WRITE
        for known, right in ((self.full, Right.WRITE), (self.read_only, Right.READ)):
            if known and hmac.compare_digest(token.encode(), known.encode()):
                return right
        return Right.NONE


class Caller:
    """One client. The token that it last showed holds for its further requests."""

    __slots__ = ("_tokens", "address", "right")

    def __init__(self, tokens: AccessTokens, address: str) -> None:
        self._tokens = tokens
        self.address = address
        self.right = tokens.right_of("")

    def show(self, token: object) -> None:
        self.right = self._tokens.right_of(token if isinstance(token, str) else "")
