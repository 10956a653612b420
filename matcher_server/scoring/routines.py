"""The general comparison routines, and the table of all the built-in ones."""

import re
from collections.abc import Sequence

import jellyfish
from rapidfuzz.distance import JaroWinkler, Levenshtein

from matcher_server.plugins.hooks import Routine
from matcher_server.scoring.company_names import CompanyNames
from matcher_server.scoring.person_names import GivenNames, name, name_clues
from matcher_server.scoring.spelling import edits, no_clues, spelling
from matcher_server.scoring.streets import Streets, house_number, house_number_clues
from matcher_server.text.folding import digits
from matcher_server.text.word_lists import WordLists

_SHORTEST_ENDING = 7  # digits that make a local phone number
_LETTERS = re.compile("[a-z]+")


def routines(lists: WordLists) -> dict[str, Routine]:
    given_names, streets = GivenNames(lists), Streets(lists)
    return {
        "exact": Routine(lambda left, right: 100 * (left == right), no_clues),
        "spelling": Routine(spelling, no_clues),
        "levenshtein": Routine(levenshtein, no_clues),
        "jaro_winkler": Routine(lambda left, right: 100 * JaroWinkler.similarity(left, right)),
        "soundex": Routine(soundex, lambda text: (_soundex(text),)),
        "substring": Routine(substring),
        "given_name": Routine(given_names.score, given_names.clues),
        "name": Routine(name, name_clues),
        "company": Routine(CompanyNames(lists).score),
        "any_name": Routine(CompanyNames(lists, given_names).score),
        "street": Routine(streets.score, streets.clues),
        "house_number": Routine(house_number, house_number_clues),
        "postcode": Routine(postcode, lambda text: (text.lstrip("0")[:2], text[:2])),
        "date": Routine(date, date_clues),
        "identifier": Routine(identifier, lambda text: (text[-_SHORTEST_ENDING:],)),
        "email": Routine(email, no_clues),
    }


def levenshtein(left: str, right: str) -> float:
    longest = max(len(left), len(right))
    return 100 * (longest - Levenshtein.distance(left, right)) / longest


def soundex(left: str, right: str) -> float:
    code = _soundex(left)
    return 100 if left == right else 90 if code and code == _soundex(right) else 0


def _soundex(text: str) -> str:
    return jellyfish.soundex("".join(_LETTERS.findall(text)))


def substring(left: str, right: str) -> float:
    """From 70 up if one lies inside the other."""
    shorter, longer = sorted((left, right), key=len)
    return 70 + 30 * len(shorter) / len(longer) if shorter in longer else 0


def postcode(left: str, right: str) -> float:
    """Forgives lost leading zeros and one slip; a common beginning means nearby."""
    if left.lstrip("0") == right.lstrip("0"):
        return 100
    if edits(left, right) == 1:
        return min(spelling(left, right), 85)
    if left[:2] != right[:2]:
        return 0
    return 70 if left.startswith(right) or right.startswith(left) else 60 if left[:3] == right[:3] else 0


def date(left: str, right: str) -> float:
    """For YYYY-MM-DD. Day and month may be swapped, and 00 is a part that was not given."""
    if len(left) != 10 or len(right) != 10:
        return spelling(left, right)
    if left > right:  # only one is tried swapped, so it must not depend on which comes first
        left, right = right, left
    swapped = f"{right[:4]}-{right[8:]}-{right[5:7]}"
    if left in (right, swapped):
        return 100 if left == right else 92
    return max(_date_as_it_stands(left, right), _date_as_it_stands(left, swapped))


def _date_as_it_stands(left: str, right: str) -> float:
    same_year = left[:4] == right[:4]
    differing = (not same_year) + (left[5:7] != right[5:7]) + (left[8:] != right[8:])
    if differing == 1:
        return 88 if edits(left, right) == 1 else 75
    if same_year:
        return 75 if "00-00" in (left[5:], right[5:]) else 50
    return (
        50 if left[5:7] == right[5:7] and edits(left[:4], right[:4]) == 1 and edits(left, right) <= 3 else 0
    )


def date_clues(text: str) -> Sequence[str]:
    return text[:4], "".join(sorted((text[5:7], text[8:])))


def identifier(left: str, right: str) -> float:
    """For phones and tax ids: one may lack a prefix (an area or country code), or have one slip."""
    if left == right:
        return 100
    if edits(left, right) == 1 and not (left.endswith(right) or right.endswith(left)):
        return min(spelling(left, right), 88 if sorted(left) == sorted(right) else 80)
    long_enough = min(len(left), len(right)) >= _SHORTEST_ENDING
    return 96 if long_enough and (left.endswith(right) or right.endswith(left)) else 0


def email(left: str, right: str) -> float:
    """Counts slips, since a long common domain would make any two colleagues look alike in spelling."""
    slips, longest = edits(left, right), max(len(left), len(right))
    if 1 < slips < 5 and digits(left) != digits(right):
        return 0  # namesakes' addresses, told apart by a number
    return max(100 - slips * max(8, 100 / longest), 0)
