"""How a long job tells of its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Told the step's name, how much of it is done, and of how much."""


def quietly(_step: str, _done: int, _total: int) -> None:
    """Progress that nobody watches."""
