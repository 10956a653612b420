"""The comparison routine for company names: word by word, in any order."""

from functools import lru_cache

from matcher_server.scoring.person_names import GivenNames
from matcher_server.scoring.spelling import edits
from matcher_server.text.phonetics import sound
from matcher_server.text.word_lists import WordLists

_GENERIC_WEIGHT = 0.35


class CompanyNames:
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
        lefts, rights = left.split(), right.split()
        shared = [word for word in dict.fromkeys(lefts) if word in rights]
        only_left = [word for word in lefts if word not in shared]
        only_right = [word for word in rights if word not in shared]
        slips = self._pair_off(only_left, only_right, shared)
        for words, extra in ((lefts, only_left), (rights, only_right)):
            if (
                shared
                and extra
                and len(words) > 1
                and extra[-1] == words[-1]
                and self._is_mistyped_form(extra[-1])
            ):
                extra.pop()
                slips = True
        if not only_left and not only_right:
            return 92 if slips else 98
        marked_left, marked_right = any(map(self._marks, only_left)), any(map(self._marks, only_right))
        if (
            len(left_letters) > 5
            and edits(left_letters, right_letters) == 1
            and not (marked_left and marked_right)
        ):
            return 92 if len(lefts) != len(rights) and only_left and only_right else 66  # a slip at a space
        if _abbreviates(only_left, only_right) or _abbreviates(only_right, only_left):
            return 80
        if not shared:
            return 75 if _begins(left_letters, right_letters) else 0
        if not only_left or not only_right:
            if marked_left or marked_right or self._generic.issuperset(shared):
                return 62
            return (84 if self._generic.issuperset(only_left + only_right) else 80) - 5 * slips
        overlap = self._weight(shared) / (self._weight(shared) + self._weight(only_left + only_right) / 2)
        if (marked_left and marked_right) or self._known.issuperset(only_left + only_right):
            return min(45, 90 * overlap)
        return min(69, 100 * overlap)

    def _pair_off(self, only_left: list[str], only_right: list[str], shared: list[str]) -> bool:
        """Move the words that are near each other to `shared`, and say whether there were any."""
        before = len(shared)
        for word in only_left[:]:
            for other in only_right:
                if self._near(word, other):
                    only_left.remove(word)
                    only_right.remove(other)
                    shared.append(other if other in self._generic else word)
                    break
        return len(shared) > before

    def _near(self, word: str, other: str) -> bool:
        if (word in self._known and other in self._known) or not (word.isalpha() and other.isalpha()):
            return False
        if len(word) > len(other):
            word, other = other, word
        slips = edits(word, other)
        if slips <= (2 if len(other) > 8 else 1 if len(other) > 3 else 0):
            return True
        if (len(word) > 2 and other.startswith(word)) or (
            slips == 2 < len(word) - 2 and sound(word) == sound(other)
        ):
            return True
        for standard, typed in ((word, other), (other, word)):  # "holdigns" was not turned into "holding"
            if standard in self._spellings and any(
                edits(typed, long) == 1 for long in self._spellings[standard]
            ):
                return True
        return (
            self._given_names is not None
            and len(other) > 1
            and self._given_names.one_word(word, other) in (65, 90)
        )

    def _marks(self, word: str) -> bool:
        """Whether a word is of the kind that tells sister companies apart."""
        return word in self._sibling_words or len(word) == 1 or not word.isalpha()

    def _weight(self, words: list[str]) -> float:
        return sum(_GENERIC_WEIGHT if word in self._generic else 1 for word in words)

    def _resembles_legal_form(self, word: str) -> bool:
        if word in self._known or len(word) < 2 or not word.isalpha():
            return False
        return any(edits(word, form) <= 1 for form in self._legal_forms if len(form) > 2)


def _abbreviates(short: list[str], long: list[str]) -> bool:
    return len(short) == 1 and len(long) > 1 and short[0] == "".join(word[0] for word in long)


def _begins(left: str, right: str) -> bool:
    """For names that differ in where their spaces are: SalonCentric and Salon Centric Outlet."""
    return min(len(left), len(right)) > 7 and (left.startswith(right) or right.startswith(left))
