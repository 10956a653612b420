"""The distinct words of some records, and those among them that a mistyped or unfinished word may mean."""

import re
from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable
from functools import cache, lru_cache, partial

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from matcher_server.runtime.digests import MIXER, Digests

_LONGEST = 32  # letters; a longer word is found only as typed, or by its beginning
_SHORTEST_SOUND = 4  # letters; shorter words sound like too many others
_REMEMBERED = 1024  # words
_NUMBER_BITS = 26  # of an entry in the table, which hold the word's number; the others hold a clue
_NUMBER = (1 << _NUMBER_BITS) - 1
_CLUE = ((1 << 64) - 1) ^ _NUMBER
_CLUE_BITS = 64 - _NUMBER_BITS
_FEW_CONTINUATIONS = 16  # most words have fewer, and their end is found in a few steps
_SYLLABLES = re.compile("[aeiouy]+").findall
_LAST_LETTER = "\U0010ffff"

Sound = Callable[[str], object]


class Vocabulary:
    """The loaded words are sorted and numbered. Those that writes bring are kept beside them.

    Two words are a slip apart only if dropping at most one letter from each makes them equal. So each word is
    filed under a digest of itself, of each such shortening, and of its sound. These clues only propose
    words, which are then compared.
    """

    def __init__(self, words: list[str], sound: Sound) -> None:
        self.words = words
        self._sound = sound
        sounds = np.fromiter(map(hash, map(self._sound_of, words)), np.int64, len(words)).view(np.uint64)
        entries = [sounds & _CLUE | np.arange(len(words), dtype=np.uint64)]
        lengths = np.fromiter(map(len, words), np.int32, len(words))
        for length in np.unique(lengths[lengths <= _LONGEST]).tolist():
            numbers = np.flatnonzero(lengths == length)
            letters = _letters("".join(map(words.__getitem__, numbers.tolist()))).reshape(-1, length)
            entries.append((letters @ _factors(length) & _CLUE | numbers.astype(np.uint64)[:, None]).ravel())
        table = np.concatenate(entries)
        table.sort()
        # A clue's first bits say where to look in the table, and the table has its other bits.
        self._numbers = (table & _NUMBER).astype(np.int32).data
        table >>= _NUMBER_BITS
        first_bits = max(len(table).bit_length() - 4, _CLUE_BITS - 32)
        self._shift = _CLUE_BITS - first_bits
        firsts = np.arange((1 << first_bits) + 1, dtype=np.uint64) << self._shift
        self._starts = table.searchsorted(firsts).astype(np.int32).data
        self._rests = (table & (1 << self._shift) - 1).astype(np.uint32).data
        # Each keystroke asks for the earlier words again.
        self._position = lru_cache(maxsize=_REMEMBERED)(partial(bisect_left, words))
        self.like = lru_cache(maxsize=_REMEMBERED)(self._like)
        self._added: list[str] = []
        self._added_by_clue: dict[int, list[str]] = {}

    def number(self, word: str) -> int | None:
        at = self._position(word)
        return at if at < len(self.words) and self.words[at] == word else None

    def add(self, word: str) -> None:
        """A word that no write has brought before."""
        insort(self._added, word)
        self.like.cache_clear()
        for clue in _clues(word, self._sound_of(word)) if len(word) <= _LONGEST else ():
            self._added_by_clue.setdefault(clue, []).append(word)

    def beginning_with(self, start: str) -> tuple[range, list[str]]:
        """The numbers of the loaded words that do, and the added words."""
        words, first, beyond = self.words, self._position(start), start + _LAST_LETTER
        near = first + _FEW_CONTINUATIONS
        end = bisect_left(
            words, beyond, first, near if near < len(words) and words[near] >= beyond else len(words)
        )
        added = (
            self._added and self._added[bisect_left(self._added, start) : bisect_left(self._added, beyond)]
        )
        return range(first, end), added

    def _like(self, word: str) -> list[tuple[str, int | None, bool]]:
        """Words a slip away or of the same sound: each with its number if loaded, and if it is a slip."""
        if len(word) > _LONGEST:
            return []
        *by_letters, by_sound = _clues(word, self._sound_of(word))
        slips = self._within(word, by_letters, 1)
        alike = self._within(word, [by_sound], max(len(word) * 2 // 5, 2)) - slips
        return [(*each, True) for each in slips] + [(*each, False) for each in alike]

    def _within(self, word: str, clues: list[int], edits: int) -> set[tuple[str, int | None]]:
        """The other words under these clues that are at most so many edits away."""
        starts, rests, shift = self._starts, self._rests, self._shift
        proposed: set[int] = set()
        for clue in clues:
            first, rest = divmod(clue, 1 << shift)
            end = starts[first + 1]
            start = bisect_left(rests, rest, starts[first], end)
            proposed.update(self._numbers[start : bisect_right(rests, rest, start, end)])
        numbers: list[int | None] = list(proposed)
        words = list(map(self.words.__getitem__, proposed))
        if self._added:
            added = {other for clue in clues for other in self._added_by_clue.get(clue, ())}.difference(words)
            words += added
            numbers += [None] * len(added)
        near = process.extract(word, words, scorer=OSA.distance, score_cutoff=edits, limit=None)
        return {(other, numbers[at]) for other, distance, at in near if distance}

    def _sound_of(self, word: str) -> tuple[object, int]:
        if len(word) < _SHORTEST_SOUND or not (word.isalpha() and word.isascii()):
            return word, -1
        return self._sound(word), len(_SYLLABLES(word))


def _clues(word: str, sound: object) -> list[int]:
    """That of the sound comes last."""
    clues: list[int] = (_letters(word) @ _factors(len(word)) >> _NUMBER_BITS).tolist()
    return [*clues, (hash(sound) & _CLUE) >> _NUMBER_BITS]


def _letters(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


@cache
def _factors(length: int) -> Digests:
    """Turns a word's letters into a digest without each letter, and one of them all."""
    powers = [pow(MIXER, place + 1, 1 << 64) for place in range(length)]
    shortened = [[*powers[:dropped], 0, *powers[dropped:-1]] for dropped in range(length)]
    return np.array([*shortened, powers], np.uint64).T.copy()
