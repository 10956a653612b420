"""The live index of words: the rows that have each, and in which field, kept current through writes."""

import re
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from functools import partial
from itertools import count, pairwise
from operator import call, mul
from typing import Any, NamedTuple

import numpy as np

from matcher_server.runtime.arrays import Column, Flags, Ints
from matcher_server.runtime.bulk import in_threads
from matcher_server.windows.cutting import Lists
from matcher_server.windows.vocabulary import Sound, Vocabulary
from matcher_server.windows.words import PLACES, SIZES, Way, Word, Wording

_SHORTEST_SLIP = 4  # letters; a shorter word is a slip away from too many others to try them at once
_ROW_SHIFT, _WORD_SHIFT = 8, 39
"""While the index is built, a posting is one number: the word's, the row, and the place."""
_BISECTION_COST = 25  # postings that can be run through in the time that it takes to seek one row among them

_LEAST_TO_BISECT = 2000  # postings
_REPEATS = np.arange(4)[:, None]  # a row has one word in no more fields than this
_MAY_BE_UMLAUT = re.compile("[aou]e").search
_SAME, _RESPELT, _CONTINUED, _SLIP, _ALIKE = map(int, Way)
_BYTES = [bytes([way]) for way in Way]
NOTHING = np.empty(0, np.int64)
FIT_BITS = 16
_ROW_FACTOR = np.int64(1 << FIT_BITS)


class Doubt(IntEnum):
    """How far a typed word is mistrusted."""

    NONE = 0
    SOME = 1
    """It may have a slip, or be spelt by its sound."""
    MORE = 2
    """That goes for a word of three letters too."""
    MUCH = 3
    """And for any word or number; and any word may be unfinished."""


Run = tuple[int, "memoryview | array[int]", memoryview | bytes | bytearray, bool]
"""Some postings that fit a typed word in one way: the `Way`, rows, places, and if the rows are in order."""
Columns = Callable[[str], tuple[Column, Column] | None]
"""Gives a field's cleaned values and those as given, unless it is blank throughout."""
Found = Ints
"""Rows that have a typed word, each packed with its fit. A row is there once for each time that it has it."""


class WordIndex:
    def __init__(
        self,
        wording: Wording,
        sound: Sound,
        columns: Columns,
        searchable: Flags,
    ) -> None:
        self.wording = wording
        fields = list(filter(None, in_threads(partial(_field_words, wording, columns), wording.positions)))
        words = sorted(set[str]().union(*(field.words[1:] for field in fields)))
        # The one holds the GIL, and the other hardly does.
        jobs: list[Callable[[], Any]] = [
            partial(_postings, fields, words, searchable),
            partial(Vocabulary, words, sound),
        ]
        postings, vocabulary = in_threads(call, jobs)
        del fields, jobs
        self._vocabulary: Vocabulary = vocabulary
        self._starts = postings.searchsorted(np.arange(len(words) + 1) << _WORD_SHIFT).data
        self._common: list[int] = np.flatnonzero(np.diff(self._starts) > _LEAST_TO_BISECT).tolist()
        self._places = postings.astype(np.uint8).data
        postings >>= _ROW_SHIFT
        postings &= (1 << _WORD_SHIFT - _ROW_SHIFT) - 1
        self._rows = postings.astype(np.int32).data
        self._added: dict[str, tuple[array[int], bytearray]] = {}
        self._in_use = searchable.copy()
        self._marks = np.zeros(len(searchable), bool)
        self._unused_by_word: Counter[str] = Counter()
        self.unused = 0
        """How many postings belong to rows that writes have replaced or deleted."""

    def add(self, row: int, values: Sequence[str], given: Mapping[str, str]) -> None:
        if row >= len(self._in_use):
            self._in_use = np.r_[self._in_use, np.zeros(row - len(self._in_use) + row // 8 + 16, bool)]
            self._marks = np.zeros(len(self._in_use), bool)
        self._in_use[row] = True
        for word, place in self._words(values, given):
            if word not in self._added:
                self._added[word] = array("i"), bytearray()
                self._vocabulary.add(word)
            self._added[word][0].append(row)
            self._added[word][1].append(place)

    def remove(self, row: int, values: Sequence[str], given: Mapping[str, str]) -> None:
        self._in_use[row] = False
        words = [word for word, _ in self._words(values, given)]
        self._unused_by_word.update(words)
        self.unused += len(words)

    def count(self, word: str) -> int:
        """How often the present records have just this word."""
        number = self._vocabulary.number(word)
        count = 0 if number is None else self._starts[number + 1] - self._starts[number]
        if word in self._added:
            count += len(self._added[word][0])
        return count - self._unused_by_word[word] if self.unused else count

    def runs(self, word: Word, taken: Sequence[str], doubt: Doubt) -> list[Run]:
        """The postings of all that a word may mean, but for the words `taken`, which were typed as well."""
        vocabulary, text = self._vocabulary, word.spellings[0]
        meant = [(text, vocabulary.number(text), _SAME)]
        meant += [(each, vocabulary.number(each), _RESPELT) for each in word.spellings[1:]]
        is_long = len(text) >= _SHORTEST_SLIP and not text.isdigit()
        is_short = len(text) == _SHORTEST_SLIP - 1 and text.isalpha() and not word.is_dull
        needed = Doubt.SOME if is_long else Doubt.MORE if is_short else Doubt.MUCH
        runs: list[Run] = []
        for spelling in {text, self.wording.fold(text) or text} if _MAY_BE_UMLAUT(text) else (text,):
            if doubt >= needed:
                meant += [
                    (other, number, _SLIP if is_slip and is_long else _ALIKE)
                    for other, number, is_slip in vocabulary.like(spelling)
                    if other not in taken
                ]
            if word.is_open or (doubt == Doubt.MUCH and len(text) > 2 and not text.isdigit()):
                runs += self._continuations(spelling, taken)
        for other in self.wording.nicknames(word):
            if other not in taken:
                meant.append((other, vocabulary.number(other), _ALIKE))
        starts, rows, places, added = self._starts, self._rows, self._places, self._added
        for other, number, way in meant:
            if number is not None:
                start, end = starts[number], starts[number + 1]
                runs.append((way, rows[start:end], places[start:end], True))
            if other in added:
                runs.append((way, *added[other], True))
        return runs

    def _continuations(self, text: str, taken: Sequence[str]) -> list[Run]:
        numbers, added = self._vocabulary.beginning_with(text)
        runs: list[Run] = [(_CONTINUED, *self._added[other], True) for other in added if other not in taken]
        if numbers:
            starts, common = self._starts, self._common
            gaps = [self._vocabulary.number(each) for each in taken if each.startswith(text)]
            # A common word gets a run of its own, in which rows can be bisected.
            apart = common[bisect_left(common, numbers.start) : bisect_left(common, numbers.stop)]
            cuts = {cut for number in (*gaps, *apart) if number is not None for cut in (number, number + 1)}
            for first, last in pairwise(sorted({numbers.start, *cuts, numbers.stop})):
                if first not in gaps:
                    start, end = starts[first], starts[last]
                    runs.append(
                        (_CONTINUED, self._rows[start:end], self._places[start:end], last == first + 1)
                    )
        return runs

    def rows(self, runs: Sequence[Run]) -> Ints:
        """The present rows in these runs, in whichever field they have the word."""
        rows = np.frombuffer(b"".join([run[1] for run in runs]), np.int32).astype(np.int64)
        return rows[self._in_use.take(rows)] if self.unused else rows

    def find(self, runs: Sequence[Run], field: str) -> Found:
        """The rows in these runs that have the word where it is sought."""
        if not runs:
            return NOTHING
        rows, places, ways = _joined(runs)
        fits = self.wording.fits(field)[ways, places]
        if self.unused:
            fits *= self._in_use.take(rows)
        found: Found = (rows * _ROW_FACTOR + fits)[fits > 0]
        return found

    def find_among(self, runs: Sequence[Run], field: str, among: Ints) -> Found:
        """As `find`, but only in some rows."""
        if not runs:
            return NOTHING
        most = _BISECTION_COST * len(among) + _LEAST_TO_BISECT
        rows, places, ways = _joined(
            [_cut_to(run, among) if len(run[1]) > most and run[3] else run for run in runs]
        )
        self._marks[among] = True
        kept = self._marks.take(rows).nonzero()[0]
        self._marks[among] = False
        fits = self.wording.fits(field)[ways if isinstance(ways, int) else ways[kept], places[kept]]
        found: Found = (rows[kept] * _ROW_FACTOR + fits)[fits > 0]
        return found

    def has_at_most(self, runs: Sequence[Run], size: int, most: int) -> bool:
        """Whether these runs, of that size, would have at most so many postings after a fresh load."""
        if size <= most or size - self.unused > most:
            return size <= most
        return len(self.rows(runs)) <= most

    def _words(self, values: Sequence[str], given: Mapping[str, str]) -> list[tuple[str, int]]:
        return [
            (word, number * PLACES + size + SIZES * bool(at))
            for number, (field, position) in enumerate(self.wording.positions.items())
            for words, size in [self.wording.stored(field, values[position], given.get(field, ""))]
            for at, word in enumerate(words)
        ]


def run_of(rows: Iterable[int], field_number: int) -> Run:
    """Rows that were found by other means, as postings of a word in that field."""
    listed = array("i", rows)
    return _SAME, listed, bytes([field_number * PLACES]) * len(listed), False


def _joined(runs: Sequence[Run]) -> tuple[Ints, Ints, Ints | int]:
    """Each posting's row, place and way."""
    if len(runs) == 1:
        way, rows, places, _ = runs[0]
        return np.frombuffer(rows, np.int32), np.frombuffer(places, np.uint8), way
    ways, all_rows, all_places, _ = zip(*runs)  # noqa: B905
    return (
        np.frombuffer(b"".join(all_rows), np.int32),
        np.frombuffer(b"".join(all_places), np.uint8),
        np.frombuffer(b"".join(map(mul, map(_BYTES.__getitem__, ways), map(len, all_rows))), np.uint8),
    )


def _cut_to(run: Run, among: Ints) -> Run:
    """Postings that include those of these rows."""
    rows = np.frombuffer(run[1], np.int32)
    kept = (rows.searchsorted(among.astype(np.int32)) + _REPEATS).ravel()
    places = np.frombuffer(run[2], np.uint8)
    return run[0], rows.take(kept, mode="clip").data, places.take(kept, mode="clip").data, False


class _FieldWords(NamedTuple):
    """Row `n` has the words of the list at `codes[n]`. `places` has one for each item of the lists."""

    words: list[str]
    lists: Lists
    places: Ints
    codes: Ints


def _postings(fields: Sequence[_FieldWords], words: list[str], searchable: Flags) -> Ints:
    """In order of word, row and place."""
    number_of = dict(zip(words, count()))
    rows = np.flatnonzero(searchable)
    postings = np.empty(sum(int(field.lists.sizes[field.codes[rows]].sum()) for field in fields), np.int64)
    end = 0
    for field in fields:
        numbers = np.array([0, *map(number_of.__getitem__, field.words[1:])], np.int64) << _WORD_SHIFT
        items = numbers[field.lists.items] | field.places
        own, sizes = Lists(items, field.lists.sizes).spread(field.codes[rows])
        np.bitwise_or(own, rows.repeat(sizes) << _ROW_SHIFT, out=postings[end : end + len(own)])
        end += len(own)
    postings.sort()
    return postings


def _field_words(wording: Wording, columns: Columns, field: str) -> _FieldWords | None:
    """Splits each distinct pair of a cleaned value and a given one once."""
    if not (both := columns(field)):
        return None
    cleaned, given = both
    # Nearly always, a given value cleans to one value. Only the rows where it does not need more codes.
    usual = np.zeros(len(given.values), np.int32)
    usual[given.codes] = cleaned.codes
    odd = np.flatnonzero(usual[given.codes] != cleaned.codes)
    pairs, numbers = np.unique(
        given.codes[odd].astype(np.int64) << 32 | cleaned.codes[odd], return_inverse=True
    )
    codes = given.codes.copy()
    codes[odd] = len(usual) + numbers
    given_texts = given.values + [given.values[code] for code in (pairs >> 32).tolist()]
    cleaned_texts = Column(cleaned.values, np.r_[usual, pairs & 0xFFFFFFFF]).texts()
    all_words: list[str] = []
    counts, sizes = [], []
    for texts in zip(cleaned_texts, given_texts, strict=True):
        words, size = wording.stored(field, *texts)
        all_words += words
        counts.append(len(words))
        sizes.append(size)
    distinct = Column.of(all_words)
    lists = Lists(distinct.codes, np.array(counts, np.int32))
    places = (np.array(sizes, np.uint8) + wording.fields.index(field) * PLACES + SIZES).repeat(lists.sizes)
    places[(lists.sizes.cumsum() - lists.sizes)[lists.sizes > 0]] -= SIZES  # each value's first word
    return _FieldWords(distinct.values, lists, places, codes)
