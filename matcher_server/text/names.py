"""Cleaners for the names of persons and companies."""

import re
from functools import lru_cache

from matcher_server.text.folding import words
from matcher_server.text.word_lists import WordLists

_DOTTED_LETTERS = re.compile(r"\b(?:[A-Za-z]\.){2,}(?:[A-Za-z]\b)?")


class PersonNames:
    def __init__(self, lists: WordLists) -> None:
        self._titles = lists["titles"].words
        self._generations = lists["generations"].standard
        self._only_with_dot = lists["titles"].dotted | lists["generations"].dotted
        self._degrees = [degree.split() for degree in sorted(lists["degrees"].words) if degree]
        self._additions = self._titles | self._generations.keys() | {degree[-1] for degree in self._degrees}

    def name(self, text: str) -> str:
        """Without titles, degrees and generation."""
        parts = words(text)
        return " ".join(parts if self._additions.isdisjoint(parts) else self.bare(parts, text))

    def given_name(self, text: str) -> str:
        """As `name`, but a title alone is no given name."""
        name = self.name(text)
        return "" if name in self._titles and self._is_meant(name, text) else name

    def bare(self, parts: list[str], text: str) -> list[str]:
        """The text's words without those additions, unless they are all there is: Herr is a surname too."""
        if len(parts) < 2 or self._additions.isdisjoint(parts):
            return parts
        # A first word is no generation: Junior Silva, Senior Care.
        parts = parts[:1] + [word for word in parts[1:] if not self._is_generation(word, text)]
        kept = [word for word in parts if not (word in self._titles and self._is_meant(word, text))]
        for degree in self._degrees:
            if len(kept) > len(degree) and kept[-len(degree) :] == degree:
                return kept[: -len(degree)]
        return kept or parts[-1:]

    def generation_in_name(self, text: str) -> str:
        """The Jr. or III in a name."""
        if text.isalpha():
            return ""
        found = [word for word in words(text)[1:] if self._is_generation(word, text)]
        return self._generations[found[-1]] if found else ""

    def generation(self, text: str) -> str:
        """A column that holds the generation by itself."""
        return next((self._generations[word] for word in words(text) if word in self._generations), "")

    def _is_generation(self, word: str, text: str) -> bool:
        return word in self._generations and self._is_meant(word, text)

    def _is_meant(self, word: str, text: str) -> bool:
        """Some abbreviations are names unless a full stop follows: Amartya Sen, Li Jun, Arthur Dent."""
        return word not in self._only_with_dot or f"{word}." in text.lower()


class CompanyNames:
    def __init__(self, lists: WordLists) -> None:
        self._persons = PersonNames(lists)
        self._fillers = lists["filler_words"].words
        self._abbreviations = lists["company_abbreviations"].standard
        self._legal_forms = {
            " ".join(self._words(spelling)): form for spelling, form in lists["legal_forms"].standard.items()
        }
        # Every ending of a listed form, so that a search from the right knows when to stop.
        self._form_endings = {
            form.split(" ", at)[-1] for form in self._legal_forms for at in range(form.count(" ") + 1)
        }
        self._sibling_words = lists["sibling_words"].words
        self._leading_forms = lists["leading_legal_forms"].standard
        self._split = lru_cache(maxsize=4096)(self._split_off_legal_form)

    def name(self, text: str) -> str:
        """Without legal form and filler words, and with abbreviations spelt one way."""
        return self._split(text)[0]

    def legal_form_in_name(self, text: str) -> str:
        return self._split(text)[1]

    def legal_form(self, text: str) -> str:
        """A column that holds the legal form by itself."""
        form = " ".join(self._words(text))
        return self._legal_forms.get(form, form)

    def any_name(self, text: str) -> str:
        """A name that may be a company's or a person's."""
        parts = self.name(text).split()
        bare = self._persons.bare(parts, text)
        return " ".join(
            word for word in parts if word in bare or word in self._sibling_words
        )  # Kids Place II

    def _words(self, text: str) -> list[str]:
        parts = words(text.replace("&amp;", "&").replace(" u. ", " & "))
        if not self._fillers.isdisjoint(parts):
            parts = [word for word in parts if word not in self._fillers] or parts
        if 1 not in map(len, parts):
            return parts
        if "." in text and _DOTTED_LETTERS.search(text):  # in "Plan B L.L.C." the B stays apart
            return self._words(_DOTTED_LETTERS.sub(lambda found: found[0].replace(".", "") + " ", text))
        return _join_initials(parts)

    def _split_off_legal_form(self, text: str) -> tuple[str, str]:
        parts, form = self._words(text), ""
        while len(parts) > 1 and parts[-1] in self._form_endings and (found := self._cut_last_form(parts)):
            form = form or found
        if len(parts) > 1 and parts[0] in self._leading_forms:
            form = self._leading_forms[parts.pop(0)]
        return " ".join(map(self._abbreviations.get, parts, parts)), form

    def _cut_last_form(self, parts: list[str]) -> str:
        """Take the longest legal form off the end. One word always stays: a firm may be called AG."""
        start, form, cut = len(parts) - 1, "", len(parts)
        ending = parts[start]
        while start and ending in self._form_endings:
            if ending in self._legal_forms:
                form, cut = self._legal_forms[ending], start
            start -= 1
            ending = f"{parts[start]} {ending}"
        del parts[cut:]
        return form


def _join_initials(parts: list[str]) -> list[str]:
    """K-L-T becomes KLT."""
    joined: list[str] = []
    after_initial = False
    for word in parts:
        is_initial = len(word) == 1 and word.isalpha()
        if is_initial and after_initial:
            joined[-1] += word
        else:
            joined.append(word)
        after_initial = is_initial
    return joined
