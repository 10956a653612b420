"""Grades, and what a pattern needs of them, in a steward's words."""

from collections.abc import Mapping

from matcher_server.model.results import FieldComparison
from matcher_server.rules.models import FieldFile

GRADE_WORDS = {
    "A": "the same",
    "B": "nearly the same",
    "C": "alike",
    "D": "somewhat alike",
    "E": "a little alike",
    "F": "different",
    "?": "missing in one",
    "-": "missing in both",
}


def grade_in_words(judged: FieldComparison) -> str:
    """The routine's own name for the likeness, if it has one."""
    if judged.left and judged.right and judged.grade in "?-":
        return "not comparable" if judged.grade == "?" else "too common to count"
    return judged.likeness if judged.likeness and judged.grade not in "AF" else GRADE_WORDS[judged.grade]


def needs_in_words(needs: Mapping[str, str], fields: FieldFile) -> dict[str, str]:
    return {
        name: _allowed(letters, "".join(sorted(fields.fields[name].grades)) + "F")
        for name, letters in needs.items()
    }


def _allowed(letters: str, scale: str) -> str:
    """`scale` has the grades that the field can get, from the best to the worst."""
    graded = "".join(letter for letter in scale if letter in letters)
    if graded == scale:
        choices = ["given in both"]
    elif len(graded) > 1 and graded == scale[1:]:
        choices = ["not the same"]
    elif len(graded) > 1 and scale.startswith(graded):
        choices = [f"at least {GRADE_WORDS[graded[-1]]}"]
    elif len(graded) > 1 and scale.endswith(graded):
        choices = [f"at most {GRADE_WORDS[graded[0]]}"]
    else:
        choices = [GRADE_WORDS[letter] for letter in graded]
    blanks = [GRADE_WORDS[letter] for letter in "?-" if letter in letters]
    return " or ".join(choices + (["missing"] if len(blanks) > 1 else blanks))
