"""Lawrence Philips's Double Metaphone, as a table. No library offers it as a wheel for every Python."""

import re
from functools import cache

_VOWEL = "[aeiouy]"
_SLAVO_GERMANIC = re.compile("w|k|cz")

# Each rule: what stands before, the letters that are used up, what follows, and the two readings.
# The first rule that fits counts, and a letter without one is silent. A last value of True or False limits
# a rule to words that look Slavic or Germanic, or to the others.
_Rule = tuple[str, str, str, str, str] | tuple[str, str, str, str, str, bool]
_RULES: list[_Rule] = [
    ("^", "[gkp](?=n)|w(?=r)|p(?=s)", "", "", ""),
    ("^", "x", "", "S", "S"),
    ("^", _VOWEL, "", "A", "A"),
    ("", "bb?", "", "P", "P"),
    # C
    ("[bm]a", "ch", "er", "K", "K"),
    ("[^aeiouy]a", "ch", "[^ie]|$", "K", "K"),
    ("^", "ca", "esar", "S", "S"),
    ("", "ch", "ia", "K", "K"),
    (".", "ch", "ae", "K", "X"),
    ("^", "ch", "arac|aris|or(?!e)|ym|em", "K", "K"),
    ("^sch.*", "ch", "", "K", "K"),
    ("or", "ch", "es|id", "K", "K"),
    ("ar", "ch", "it", "K", "K"),
    ("", "ch", "[ts]", "K", "K"),
    ("^|[aoue]", "ch", "[lrnmbhfvw]|$", "K", "K"),
    ("^", "ch", "", "X", "X"),
    ("^mc.*|^m", "ch", "", "K", "K"),
    ("", "ch", "", "X", "K"),
    ("^.?|[^w].|.[^i]", "cz", "", "S", "X"),
    ("", "cci", "a", "X", "X"),
    ("^m", "cc(?![ei])|c(?=c)", "", "K", "K"),
    ("^a", "cc(?:[ie]|h(?!u))", "", "KS", "KS"),
    ("u", "cce", "[es]", "KS", "KS"),
    ("", "cc(?:[ie]|h(?!u))", "", "X", "X"),
    ("", "c[ckgq]", "", "K", "K"),
    ("", "ci", "[oea]", "S", "X"),
    ("", "c[iey]", "", "S", "S"),
    ("", "c", "", "K", "K"),
    # D, F
    ("", "dg[iey]", "", "J", "J"),
    ("", "dg", "", "TK", "TK"),
    ("", "d[td]?", "", "T", "T"),
    ("", "ff?", "", "F", "F"),
    # G
    ("[^aeiouy]", "gh", "", "K", "K"),
    ("^", "gh", "i", "J", "J"),
    ("^", "gh", "", "K", "K"),
    ("[bhd]..?|[bh]...", "gh", "", "", ""),
    ("[cglrt].u", "gh", "", "F", "F"),
    ("i", "gh", "", "", ""),
    ("", "gh", "", "K", "K"),
    (f"^{_VOWEL}", "gn", "", "KN", "N", False),
    ("", "gn", "(?!ey)", "N", "KN", False),
    ("", "gn", "", "KN", "KN"),
    ("", "gl", "i", "KL", "L", False),
    ("^", "gy|ge(?=[spblyir])|gi(?=[blne])", "", "K", "J"),
    ("^(?![drm]an$)(?:.*[^ei])?", "ge", "r", "K", "J"),
    ("[^eiro]", "gy", "", "K", "J"),
    ("^sch.*", "g[eiy]", "", "K", "K"),
    ("", "ge", "t", "K", "K"),
    ("", "gi", "er$", "J", "J"),
    ("", "g[eiy]", "", "J", "K"),
    ("[ao]", "gg", "i", "J", "K"),
    ("", "gg?", "", "K", "K"),
    # H to R
    (f"^|{_VOWEL}", f"h{_VOWEL}", "", "H", "H"),
    ("^", "j", "ose$", "H", "H"),
    ("", "j", "ose", "J", "H"),
    ("^", "jj?", "", "J", "A"),
    (_VOWEL, "j", "[ao]", "J", "H", False),
    ("", "j", "$", "J", ""),
    ("[^skl]", "jj|j(?![ltksnmbz])", "", "J", "J"),
    ("", "jj?", "", "", ""),
    ("", "kk?|qq?", "", "K", "K"),
    ("i", "ll", "[oa]$", "L", ""),
    ("a", "ll", "e$|e.*(?:(?<=[ao])s|[ao])$", "L", ""),
    ("", "ll?", "", "L", "L"),
    ("u", "mb", "$|er", "M", "M"),
    ("", "mm?", "", "M", "M"),
    ("", "nn?", "", "N", "N"),
    ("", "ph", "", "F", "F"),
    ("", "p[pb]?", "", "P", "P"),
    ("(?<!m[ea])ie", "r", "$", "", "R", False),
    ("", "rr?", "", "R", "R"),
    # S
    ("[iy]", "s", "l", "", ""),
    ("^", "s", "ugar", "X", "S"),
    ("", "sh", "eim|oek|olm|olz", "S", "S"),
    ("", "sh", "", "X", "X"),
    ("", "si[oa]", "", "S", "X", False),
    ("", "si[oa]", "", "S", "S"),
    ("^", "s", "[mnlw]", "S", "X"),
    ("", "sz", "", "S", "X"),
    ("", "sch", "e[rn]", "X", "SK"),
    ("", "sch", "oo|uy|ed|em", "SK", "SK"),
    ("^", "sch", "(?![aeiouyw])", "X", "S"),
    ("", "sch", "", "X", "X"),
    ("", "sc[iey]", "", "S", "S"),
    ("", "sc.?", "", "SK", "SK"),
    ("[ao]i", "s", "$", "", "S"),
    ("", "ss?", "", "S", "S"),
    # T to Z
    ("", "tio(?=n)|tia|tch", "", "X", "X"),
    ("", "th", "[oa]m", "T", "T"),
    ("^sch.*", "th|tt(?=h)", "", "T", "T"),
    ("", "th|tt(?=h)", "", "0", "T"),
    ("", "t[td]?", "", "T", "T"),
    ("", "vv?", "", "F", "F"),
    ("", "wr", "", "R", "R"),
    ("^", "wi[ct]z", "", "ATS", "FFX"),
    ("^", "w", _VOWEL, "A", "F"),
    ("^", "w", "h", "A", "A"),
    (_VOWEL, "w", "$", "", "F"),
    ("[eo]", "w", "sk[iy]", "", "F"),
    ("^sch.*", "w", "", "", "F"),
    ("", "wi[ct]z", "", "TS", "FX"),
    ("[ao]u", "x", "$", "", ""),
    ("", "x[cx]?", "", "KS", "KS"),
    ("", "zh", "", "J", "J"),
    ("", "zz", "[oia]", "S", "TS"),
    ("[^t]", "zz?", "", "S", "TS", True),
    ("", "zz?", "", "S", "S"),
]


@cache
def _rules_for(letter: str) -> list[tuple[re.Pattern[str], re.Pattern[str], str, str, list[bool]]]:
    return [
        (re.compile(f"(?:{before})$"), re.compile(f"(?:{used})(?={after})"), first, second, only)
        for before, used, after, first, second, *only in _RULES
        if letter in used
    ]


def double_metaphone(word: str) -> tuple[str, str]:
    """The usual and the other reading of a word of the letters a to z. They are not cut to four."""
    is_slavo_germanic = bool(_SLAVO_GERMANIC.search(word))
    usual, other, place = "", "", 0
    while place < len(word):
        for before, used, first, second, only in _rules_for(word[place]):
            found = used.match(word, place)
            if found and only in ([], [is_slavo_germanic]) and before.search(word, 0, place):
                usual, other, place = usual + first, other + second, found.end()
                break
        else:
            place += 1
    return usual, other
