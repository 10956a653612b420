"""Tells a phone or an unknown column that goes with the partner from one that goes with the house.

Only the first kind may lift a guard on who is named. The fit cannot say which it is: with no address beside
the column, it takes the tenants of one house for one partner.
"""

from collections.abc import Callable, Mapping

import numpy as np

from matcher_server.model.grades import A, B, C, D, F
from matcher_server.runtime.arrays import Flags, Floats, Ints
from matcher_server.scoring.weights import GRADES
from matcher_server.tuning.roles import Traits

_LEAST_PAIRS = 10
_CONFIRMED = 0.6  # most, but not all: a file that garbles names garbles dates too
_TELLS_APART = 0.3  # a line of the address differs in fewer housemates, by slips alone


def goes_with_the_partner(name: str, fields: Mapping[str, Traits], grades: Mapping[str, Ints]) -> bool:
    """Judged by the sampled pairs that could be relatives or sister companies.

    Either those that agree in the column have a partner's own evidence in common as well, such as a birth
    date, or many that live in one house differ in it.
    """

    def any_of(wanted: Callable[[Traits], bool], best: int, worst: int) -> Flags:
        found = np.zeros(len(grades[name]), bool)
        for own in (grades[other] for other, each in fields.items() if wanted(each)):
            found |= (own >= best) & (own <= worst)
        return found

    def is_own(field: Traits) -> bool:
        return field.vouches == "always" and not field.is_given_name

    may_be_kin = any_of(lambda field: field.is_given_name or field.is_whole_name, D, F) & (grades[name] <= F)
    may_be_kin &= ~any_of(lambda field: field.is_name and not field.is_whole_name, F, F)
    at_home = any_of(lambda field: field.is_street, A, B) & ~any_of(lambda field: field.moves, F, F)
    agrees = grades[name] <= B
    is_confirmed = _is_usual(any_of(is_own, A, B), may_be_kin & agrees & any_of(is_own, A, F), _CONFIRMED)
    return is_confirmed or _is_usual(~agrees, may_be_kin & at_home, _TELLS_APART)


def names_differ_by_degrees(
    name: str, fields: Mapping[str, Traits], grades: Mapping[str, Ints], pairs: Floats
) -> bool:
    """Whether the firms that have this field in common are one firm under many names, rather than sisters.

    A list that rewords names adds a word at least half as often as it changes more. Sisters' names all differ
    in more. `pairs` says how many each graded pair stands for.
    """
    by_grade = np.zeros(GRADES)
    for other in (other for other, each in fields.items() if each.is_whole_name):
        by_grade += np.bincount(grades[other], pairs * (grades[name] <= B), GRADES)
    return bool(2 * by_grade[C] >= by_grade[D : F + 1].sum())


def _is_usual(fitting: Flags, among: Flags, share: float) -> bool:
    return bool(among.sum() >= _LEAST_PAIRS and fitting[among].mean() >= share)
