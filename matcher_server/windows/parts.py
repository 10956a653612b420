"""One part of a window key, ready to cut from a record's cleaned values."""

from collections.abc import Callable, Mapping, Sequence
from itertools import filterfalse

from matcher_server.model.records import SEVERAL
from matcher_server.plugins.hooks import KeyCode
from matcher_server.rules.models import KeyPart
from matcher_server.values.several import singles
from matcher_server.values.word_lists import WordLists

Picker = Callable[[str], Sequence[str]]

_MOST_WORDS = 12  # of one value; a pasted paragraph must not make hundreds of keys


class Part:
    """Takes the first field that has a value, picks words from it, and cuts a code from each pick."""

    __slots__ = ("code", "fields", "length", "pick", "words")

    def __init__(
        self, rule: KeyPart, positions: Mapping[str, int], codes: Mapping[str, KeyCode], lists: WordLists
    ) -> None:
        self.fields = tuple(positions[name] for name in (rule.field, *rule.substitutes))
        self.pick = _picker(rule.words, lists)
        self.words = rule.words
        self.code = codes[rule.code]
        self.length = rule.length

    def cut(self, text: str) -> Sequence[str]:
        """The codes of one pick; none if it comes out empty."""
        code = self.code(text)
        if isinstance(code, str):
            return (code[: self.length],) if code else ()
        return [each[: self.length] for each in code if each]

    def of(self, value: str) -> Sequence[str]:
        """The part's codes for one value of its field."""
        if SEVERAL in value:
            picks = self.picks_of_several(value)
        elif self.pick is None or (" " not in value and self.words != "second"):
            return self.cut(value)
        elif len(picks := self.pick(value)) == 1:
            return self.cut(picks[0])
        return list(dict.fromkeys([code for text in picks for code in self.cut(text)]))

    def picks_of_several(self, value: str) -> Sequence[str]:
        return [text for one in singles(value) for text in self.pick(one)] if self.pick else singles(value)


def _picker(words: str, lists: WordLists) -> Picker | None:
    if words == "each_telling":
        dull = lists["generic_words"].words | lists["street_types"].words | lists["directions"].words
        is_dull = dull.__contains__

        def telling(text: str) -> Sequence[str]:
            if " " not in text:
                return (text,)
            parts = text.split()[:_MOST_WORDS]
            return list(filterfalse(is_dull, parts)) or parts

        return telling
    pickers: dict[str, Picker] = {
        "each": lambda text: text.split()[:_MOST_WORDS],
        "first": lambda text: text.split()[:1],
        "second": lambda text: text.split()[1:2],
        "last": lambda text: text.split()[-1:],
        "last_first": lambda text: (" ".join(reversed(text.split())),),
    }
    return pickers.get(words)
