"""Finds listed phrases among a name's words."""

from collections.abc import Iterable, Mapping


class Phrases:
    """Replaces words and phrases, the longest first."""

    def __init__(self, replacements: Mapping[str, str]) -> None:
        self._by_first_word: dict[str, list[tuple[list[str], list[str]]]] = {}
        for phrase in sorted(filter(None, replacements), key=len, reverse=True):
            parts = phrase.split()
            self._by_first_word.setdefault(parts[0], []).append((parts, replacements[phrase].split()))
        self.telling_words = frozenset(max(each.split()[::-1], key=len) for each in replacements if each)
        """Each phrase's longest word, which few names have that lack the phrase."""

    def replace(self, parts: list[str]) -> list[str]:
        """The same list if there is nothing to replace, or if nothing would be left."""
        if self.telling_words.isdisjoint(parts):
            return parts
        replaced, done = [], 0
        for at, word in enumerate(parts):
            if at < done:
                continue
            for phrase, replacement in self._by_first_word.get(word, ()):
                if parts[at : at + len(phrase)] == phrase:
                    replaced += replacement
                    done = at + len(phrase)
                    break
            else:
                replaced.append(word)
        return replaced or parts


def glued(phrases: Iterable[str]) -> frozenset[str]:
    """Each as one word, which is how cleaned names have a listed phrase."""
    return frozenset(phrase.replace(" ", "") for phrase in phrases)


def join_initials(parts: list[str]) -> list[str]:
    """K-L-T becomes KLT."""
    joined: list[str] = []
    after_initial = False
    for word in parts:
        is_initial = len(word) == 1 and "a" <= word <= "z"
        if is_initial and after_initial:
            joined[-1] += word
        else:
            joined.append(word)
        after_initial = is_initial
    return joined
