"""Company names: their cleaners, and the routine that compares them word by word, in any order."""

import re
from functools import lru_cache

from matcher_server.values.folding import words
from matcher_server.values.names.persons import GivenNames, PersonNames
from matcher_server.values.phonetics import sound
from matcher_server.values.spelling import edits
from matcher_server.values.word_lists import WordLists

_DOTTED_LETTERS = re.compile(r"\b(?:[A-Za-z]\.){2,}(?:[A-Za-z]\b)?")
_GENERIC_WEIGHT = 0.35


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
        # SAP's own column holds a code of two characters, which says nothing of the forms found in names.
        return self._legal_forms.get(form, "" if len(form) <= 2 else form)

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


class CompanyComparison:
    """Scores:

    98  the same words            92  the same words, with slips
    84  generic words added       80  other words added, or an acronym (5 less with slips)
    60  to 69: mostly the same words, or a number or a word like "North" added
    45  sister companies          below: little in common
    """

    def __init__(self, lists: WordLists, given_names: GivenNames | None = None) -> None:
        self._generic = lists["generic_words"].words
        self._sibling_words = lists["sibling_words"].words
        self._known = self._generic | self._sibling_words
        self._legal_forms = [form.replace(" ", "") for form in lists["legal_forms"].words]
        self._spellings: dict[str, list[str]] = {}
        for spelling, standard in lists["company_abbreviations"].standard.items():
            self._spellings.setdefault(standard, []).extend([spelling] * (len(spelling) > 5))
        self._given_names = given_names
        self._is_mistyped_form = lru_cache(maxsize=1 << 14)(self._resembles_legal_form)

    def score(self, left: str, right: str) -> float:
        if left > right:  # pairing off is greedy, so it must not depend on which comes first
            left, right = right, left
        left_letters, right_letters = left.replace(" ", ""), right.replace(" ", "")
        if left_letters == right_letters:
            return 100
        shared, only_left, only_right, slips = self._align(left.split(), right.split())
        if not only_left and not only_right:
            return 92 if slips else 98
        if len(left_letters) > 5 and edits(left_letters, right_letters) == 1:
            if only_left and only_right and len(only_left) != len(only_right):
                return 92  # a slip at a space
            if not (self._marked(only_left) and self._marked(only_right)):
                return 66
        if _abbreviates(only_left, only_right) or _abbreviates(only_right, only_left):
            return 80 if shared or len(only_left) != len(only_right) else 0
        if not shared:
            return 75 if _begins(left_letters, right_letters) else 0
        extra = only_left + only_right
        if not only_left or not only_right:
            if self._marked(extra) or self._generic.issuperset(shared):
                return 62
            return (84 if self._generic.issuperset(extra) else 80) - 5 * slips
        overlap = (weight := self._weight(shared)) / (weight + self._weight(extra) / 2)
        if self._known.issuperset(extra) or (self._marked(only_left) and self._marked(only_right)):
            return min(45, 90 * overlap)
        return min(69, 100 * overlap)

    def _align(self, lefts: list[str], rights: list[str]) -> tuple[list[str], list[str], list[str], bool]:
        """The words in common, those left over on each side, and whether any slip was forgiven."""
        shared, only_left, slips = [], [], False
        only_right = [word for word in rights if word not in lefts]
        for word in dict.fromkeys(lefts):
            if word in rights:
                shared.append(word)
                continue
            for other in only_right:
                if self._near(word, other):
                    only_right.remove(other)
                    shared.append(other if other in self._generic else word)
                    slips = True
                    break
            else:
                only_left.append(word)
        for own, extra in ((lefts, only_left), (rights, only_right)) if shared else ():
            if extra and extra[-1] is own[-1] and self._is_mistyped_form(extra[-1]):
                extra.pop()
                slips = True
        return shared, only_left, only_right, slips

    def _near(self, word: str, other: str) -> bool:
        if len(word) > len(other):
            word, other = other, word
        slips = edits(word, other)
        if self._given_names and self._given_names.knows(word, other):
            return self._given_names.one_word(word, other) >= 90
        if slips > 2 and word[0] != other[0]:
            return False
        if (word in self._known and other in self._known) or not (word.isalpha() and other.isalpha()):
            return False
        if len(other) < 5 and word[0] != other[0]:  # Bell and Dell
            return slips == 1 and len(other) == 4 and (len(word) == 3 or sorted(word) == sorted(other))
        if slips <= (2 if len(other) > 8 else 1 if len(other) > 3 else 0):
            return True
        if len(word) > 2 and other.startswith(word):
            return True
        if slips == 2 and len(word) > 4 and sound(word) == sound(other):
            return True
        # "holdigns" is a slip of "holdings", which the other name has had turned into "holding".
        spellings = [(other, each) for each in self._spellings.get(word, ())]
        spellings += [(word, each) for each in self._spellings.get(other, ())]
        return any(edits(typed, spelling) == 1 for typed, spelling in spellings)

    def _marked(self, words: list[str]) -> bool:
        """Whether these extra words are of the kind that tells sister companies apart."""
        if not self._sibling_words.isdisjoint(words) or not all(map(str.isalpha, words)):
            return bool(words)
        return len(words) <= 2 and 1 in map(len, words)

    def _weight(self, words: list[str]) -> float:
        return sum(_GENERIC_WEIGHT if word in self._generic else 1 for word in words)

    def _resembles_legal_form(self, word: str) -> bool:
        if word in self._known or len(word) < 2 or not word.isalpha():
            return False
        near = (form for form in self._legal_forms if len(form) > 2 and edits(word, form) <= 1)
        # Too many real words are one changed letter away from a form of three letters.
        return any(len(form) > 3 or len(word) != 3 or sorted(word) == sorted(form) for form in near)


def _abbreviates(short: list[str], long: list[str]) -> bool:
    """As NVEC does Northern Valley Electric Cooperative, or W does Wade."""
    return (
        len(short) == 1
        and len(short[0]) == len(long)
        and short[0].isalpha()
        and short[0] == "".join(word[0] for word in long)
    )


def _begins(left: str, right: str) -> bool:
    """For names that differ in where their spaces are: SalonCentric and Salon Centric Outlet."""
    return min(len(left), len(right)) > 7 and (left.startswith(right) or right.startswith(left))
