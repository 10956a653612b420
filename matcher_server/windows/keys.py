"""Makes the window keys of one record."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import NamedTuple

from matcher_server.model.records import WindowKey
from matcher_server.rules.models import KeyPart, KeyRule
from matcher_server.windows.parts import Part

MIXER = 0x9E3779B97F4A7C15
"""A key's digest is its parts' hashes, folded together by this odd number in 64 bits."""
_MASK = (1 << 64) - 1


class Key(NamedTuple):
    name: str
    parts: tuple[Part, ...]
    wide: bool


class KeySet:
    """Some of the rules' keys. A part that several of them have is cut once."""

    def __init__(self, rules: Iterable[KeyRule], compile_part: Callable[[KeyPart], Part]) -> None:
        self.keys = [Key(rule.name, tuple(map(compile_part, rule.parts)), rule.wide) for rule in rules]

    def of(self, values: Sequence[str]) -> list[WindowKey]:
        """The record's keys. One with a blank field, or a part that comes out empty, is left out."""
        keys = []
        already_cut: dict[Part, Sequence[str]] = {}
        for name, parts, _ in self.keys:
            choices = []
            for part in parts:
                codes = already_cut.get(part)
                if codes is None:
                    codes = already_cut[part] = part.of(values)
                if not codes:
                    break
                choices.append(codes)
            else:
                for chosen in product(*choices):
                    keys.append(WindowKey(name, chosen))
        return keys


def digest(parts: Iterable[str]) -> int:
    total = 0
    for part in parts:
        total = total * MIXER + hash(part)
    return total & _MASK
