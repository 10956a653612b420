"""Finds the words and phrases of a word list in an address."""

from collections.abc import Collection, Mapping

from matcher_server.model.errors import RulesError
from matcher_server.values.word_lists import WordLists


class Phrases:
    """Folded words and phrases, each with what it stands for."""

    def __init__(self, standard: Mapping[str, str]) -> None:
        self._standard = standard
        self._first_words = frozenset(phrase.partition(" ")[0] for phrase in standard)
        self._longest = max((phrase.count(" ") + 1 for phrase in standard), default=1)

    @classmethod
    def of_several_words(cls, standard: Mapping[str, str]) -> "Phrases":
        """Single words are quicker to look up directly."""
        return cls({phrase: value for phrase, value in standard.items() if " " in phrase})

    def length_at(self, parts: list[str], start: int) -> int:
        """In words, of the longest phrase that starts there; 0 if none does."""
        for length in range(min(self._longest, len(parts) - start), 0, -1):
            if " ".join(parts[start : start + length]) in self._standard:
                return length
        return 0

    def length_at_end(self, parts: list[str]) -> int:
        lengths = range(min(self._longest, len(parts)), 0, -1)
        return next((length for length in lengths if " ".join(parts[-length:]) in self._standard), 0)

    def occur_in(self, parts: list[str]) -> bool:
        return not self._first_words.isdisjoint(parts) and any(
            self.length_at(parts, start) for start in range(len(parts))
        )

    def replaced(self, parts: list[str]) -> list[str]:
        """The words, with each phrase in its standard form."""
        if self._first_words.isdisjoint(parts):
            return parts
        result, start = [], 0
        while start < len(parts):
            length = self.length_at(parts, start)
            result += (
                self._standard[" ".join(parts[start : start + length])].split() if length else [parts[start]]
            )
            start += length or 1
        return result


def any_of(phrases: Collection[str]) -> str:
    """A regular expression for folded phrases, with any punctuation between their words."""
    ordered = sorted(filter(None, phrases), key=lambda phrase: (-len(phrase), phrase))
    return "(?:" + ("|".join(phrase.replace(" ", r"\W*") for phrase in ordered) or "(?!)") + ")"


def single_words(lists: WordLists, name: str) -> dict[str, str]:
    """The standard forms of a list in which a phrase could never be found."""
    for spelling in lists[name].standard:
        if " " in spelling:
            raise RulesError(f"words/{name}.txt: {spelling!r} is a phrase, but this list takes single words")
    return lists[name].standard
