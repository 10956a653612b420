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
    recipes: list[tuple[Part, ...]]
    """The parts to join; more than one list if a part names fields that make the key `also`."""
    wide: bool


class KeySet:
    """Some of the rules' keys. A part that several of them have is cut once."""

    def __init__(self, rules: Iterable[KeyRule], compile_part: Callable[[KeyPart], Part]) -> None:
        self.keys = [
            Key(rule.name, list(product(*(map(compile_part, _ways(part)) for part in rule.parts))), rule.wide)
            for rule in rules
        ]
        self._recipes = [(key.name, parts) for key in self.keys for parts in key.recipes]
        self._may_repeat = len(self._recipes) > len(self.keys)

    def of(self, values: Sequence[str]) -> list[WindowKey]:
        """The record's keys. One with a blank field, or a part that comes out empty, is left out."""
        keys = []
        already_cut: dict[Part, Sequence[str]] = {}
        for name, parts in self._recipes:
            choices = []
            for part in parts:
                if part in already_cut:
                    codes = already_cut[part]
                else:
                    codes = already_cut[part] = part.of(values)
                if not codes:
                    break
                choices.append(codes)
            else:
                for chosen in product(*choices):
                    keys.append(WindowKey(name, chosen))
        return list(dict.fromkeys(keys)) if self._may_repeat else keys


def _ways(part: KeyPart) -> list[KeyPart]:
    own = part.model_copy(update={"also": []})
    return [own, *(own.model_copy(update={"field": field, "substitutes": []}) for field in part.also)]


def digest(parts: Iterable[str]) -> int:
    total = 0
    for part in parts:
        total = total * MIXER + hash(part)
    return total & _MASK
