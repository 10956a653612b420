"""Postcodes, towns, regions and countries."""

import re

from matcher_server.values.folding import letters_and_digits, to_ascii, words
from matcher_server.values.spelling import edits, spelling
from matcher_server.values.word_lists import WordLists

_POSTCODE_WITH_MORE = re.compile(
    r"""(\d{4,5}) (?: -\d{4} | \.0 | \ [a-z]{3}.* )  # the US "plus four", a spreadsheet's number, the town
      | (\d{5}) \ ?\d{4}
      | [a-z]{1,3} -\ ? (\d{4,5})                    # a country before it
      | [a-z]{1,2} \ ? (\d{5}) (?: -\d{4} )?         # a country or state""",
    re.VERBOSE,
).fullmatch


def postcode(text: str) -> str:
    """Without a country prefix (D-60313) or the US "plus four"."""
    if not (len(text) <= 6 and text.isascii() and text.isdigit()):
        text = to_ascii(text).lower().strip()
        text = "".join(found.groups("")) if (found := _POSTCODE_WITH_MORE(text)) else letters_and_digits(text)
    return text if text.strip("0") and text != "99999" else ""


class Places:
    def __init__(self, lists: WordLists) -> None:
        self._place_words = lists["place_words"].standard
        self._cities = lists["cities"].standard
        self._regions = lists["regions"].standard
        self._countries = lists["countries"].standard

    def city(self, text: str) -> str:
        parts = words(text)
        name = " ".join(map(self._place_words.get, parts, parts))
        return self._cities.get(name, name)

    def region(self, text: str) -> str:
        name = " ".join(words(text))
        return self._regions.get(name) or self._regions.get(name.replace(" ", ""), name)

    def country(self, text: str) -> str:
        name = " ".join(words(text))
        return self._countries.get(name, name)


def compare_postcodes(left: str, right: str) -> float:
    """Forgives lost leading zeros and one slip; a common beginning means nearby."""
    if left.lstrip("0") == right.lstrip("0"):
        return 100
    if edits(left, right) == 1:
        return min(spelling(left, right), 85)
    if left[:2] != right[:2]:
        return 0
    return 70 if left.startswith(right) or right.startswith(left) else 60 if left[:3] == right[:3] else 0
