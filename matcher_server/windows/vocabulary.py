"""The distinct words of some records, and those among them that a mistyped or unfinished word may mean."""

import re
from bisect import bisect_left, insort
from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA

from matcher_server.runtime.digests import MIXER, Digests

_LONGEST = 32  # letters; a longer word is found only as typed, or by its beginning
_SHORTEST_SOUND = 4  # letters; shorter words sound like too many others
_REMEMBERED = 1024  # words
_NUMBER_BITS = 26  # of an entry in the table, which hold the word's number; the others hold a clue
_NUMBER = (1 << _NUMBER_BITS) - 1
_CLUE = ((1 << 64) - 1) ^ _NUMBER
_END = (1 << 64) - 1
_edits = OSA.distance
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
        sounds = np.fromiter(map(hash, map(self._sound_of, words)), np.int64, len(words))
        self._sounds = sounds.data
        entries = [
            np.array([_END], np.uint64),
            sounds.view(np.uint64) & _CLUE | np.arange(len(words), dtype=np.uint64),
        ]
        lengths = np.fromiter(map(len, words), np.int32, len(words))
        for length in np.unique(lengths[lengths <= _LONGEST]).tolist():
            numbers = np.flatnonzero(lengths == length)
            letters = _letters("".join(map(words.__getitem__, numbers.tolist()))).reshape(-1, length)
            entries.append((letters @ _factors(length) & _CLUE | numbers.astype(np.uint64)[:, None]).ravel())
        table = np.concatenate(entries)
        table.sort()
        self._entries = table.data
        # Where each beginning of a clue starts in the table, so that a look-up takes two trips to memory.
        bits = len(table).bit_length() - 1 or 1
        self._shift = 64 - bits
        self._buckets = (
            table.searchsorted(np.arange(1 << bits, dtype=np.uint64) << self._shift).astype(np.int32).data
        )
        # Each keystroke asks for the earlier words again.
        self.number = lru_cache(maxsize=_REMEMBERED)(self._number)
        self.like = lru_cache(maxsize=_REMEMBERED)(self._like)
        self._added: list[str] = []
        self._added_by_clue: dict[int, list[str]] = {}

    def _number(self, word: str) -> int | None:
        at = bisect_left(self.words, word)
        return at if at < len(self.words) and self.words[at] == word else None

    def add(self, word: str) -> None:
        """A word that no write has brought before."""
        insort(self._added, word)
        self.like.cache_clear()
        for clue in _clues(word, self._sound_of(word)) if len(word) <= _LONGEST else ():
            self._added_by_clue.setdefault(clue, []).append(word)

    def beginning_with(self, start: str) -> tuple[range, list[str]]:
        """The numbers of the loaded words that do, and the added words."""
        loaded = _slice(self.words, start)
        return range(*loaded), self._added and self._added[slice(*_slice(self._added, start))]

    def _like(self, word: str) -> list[tuple[str, int | None, bool]]:
        """Words a slip away or of the same sound: each with its number if loaded, and if it is a slip."""
        if len(word) > _LONGEST:
            return []
        words, entries, sound = self.words, self._entries, self._sound_of(word)
        proposed: dict[str, int | None] = {}
        for clue in _clues(word, sound):
            if self._added:
                proposed = dict.fromkeys(self._added_by_clue.get(clue, ())) | proposed
            at = self._buckets[clue >> self._shift]
            while (entry := entries[at]) <= clue | _NUMBER and entry != _END:
                if entry >= clue:
                    proposed[words[entry - clue]] = entry - clue
                at += 1
        most, found = max(len(word) * 2 // 5, 2), []
        for other, number in proposed.items():
            if (edits := _edits(word, other)) == 1:
                found.append((other, number, True))
            elif 0 < edits <= most and self._sounds_so(other, number, sound):
                found.append((other, number, False))
        return found

    def _sounds_so(self, word: str, number: int | None, sound: object) -> bool:
        return (hash(self._sound_of(word)) if number is None else self._sounds[number]) == hash(sound)

    def _sound_of(self, word: str) -> tuple[object, int]:
        if len(word) < _SHORTEST_SOUND or not (word.isalpha() and word.isascii()):
            return word, -1
        return self._sound(word), len(_SYLLABLES(word))


def _clues(word: str, sound: object) -> list[int]:
    return [clue & _CLUE for clue in (*(_letters(word) @ _factors(len(word))).tolist(), hash(sound))]


def _letters(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


@cache
def _factors(length: int) -> Digests:
    """Turns a word's letters into a digest without each letter, and one of them all."""
    powers = [pow(MIXER, place + 1, 1 << 64) for place in range(length)]
    shortened = [[*powers[:dropped], 0, *powers[dropped:-1]] for dropped in range(length)]
    return np.array([*shortened, powers], np.uint64).T.copy()


def _slice(words: list[str], start: str) -> tuple[int, int]:
    first = bisect_left(words, start)
    return first, bisect_left(words, start + _LAST_LETTER, first)
