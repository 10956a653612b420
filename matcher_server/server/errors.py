"""The failures of the protocol itself, and the HTTP status of every error code."""

from matcher_server.model.errors import InputError, MatcherError


class BadRequest(InputError):
    """Not JSON, or not in the shape of any request."""

    code = "bad_request"


class Unauthorized(MatcherError):
    code = "unauthorized"


class Forbidden(MatcherError):
    code = "forbidden"


class NotFound(InputError):
    code = "not_found"


class WrongMethod(InputError):
    code = "wrong_method"


class WrongContentType(InputError):
    code = "wrong_content_type"


class TooManyConnections(MatcherError):
    code = "too_many_connections"


class InternalError(MatcherError):
    code = "internal"


HTTP_STATUS = {
    "ok": 200,
    "bad_request": 400,
    "bad_input": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "read_only": 403,
    "not_found": 404,
    "wrong_method": 405,
    "duplicate": 409,
    "contradiction": 409,
    "incomplete_check": 409,
    "too_large": 413,
    "wrong_content_type": 415,
    "insufficient_input": 422,
    "bad_rules": 422,
    "exit_failed": 500,
    "store_failed": 500,
    "failure": 500,
    "internal": 500,
    "store_busy": 503,
    "store_unavailable": 503,
    "too_many_connections": 503,
}
