"""Runs the `matcher` command in this process, which spares its imports."""

import io
import os
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

import pytest

from matcher_server.cli.main import main


class Done(NamedTuple):
    code: int
    stdout: str
    stderr: str


def run(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        patch("sys.argv", ["matcher", *map(os.fspath, arguments)]),
        patch("signal.signal"),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return Done(
        ended.value.code, *(stream.buffer.getvalue().decode(errors="replace") for stream in (out, err))
    )
