from itertools import combinations, pairwise, product
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA, JaroWinkler

from matcher_server.jobs import nickname_index, synonym_hits, synonyms
from matcher_server.model.errors import InputError
from tests.jobs.properties import seeded, text_table

MODES = ["exact", "any", "all", "partial", "any-fuzzy", "all-fuzzy"]
FIRST_NAMES = text_table(
    [("Christopher", "Chris|Kristoff"), ("Christine", "Chris | Tina"), ("Anthony", "Tony|Anton")],
    "word",
    "synonyms",
)
FIRMS = text_table([("IBM", "International Business Machines|Big Blue"), ("Blue", None)], "Word", "Synonyms")


def hits(value, index, **options):
    return synonyms([{"v": value}], {"v": index}, **options).table["matched_v"].drop_nulls().to_list()


def test_the_talend_manuals_scenario():
    people = [{"FIRSTNAME": name} for name in ("Kristof", "Chris", "Tony", "Anton", "Zelda")]
    result = synonyms(people, {"firstname": FIRST_NAMES}, mode="all-fuzzy", max_edits=1, threshold=0.9)
    assert result.table.columns == [
        *("FIRSTNAME", "matched_FIRSTNAME", "group_id", "group_size"),
        *("score", "score_FIRSTNAME", "columns_matched"),
    ]
    assert result.table.rows() == [
        ("Kristof", "Christopher", 1, 1, 0.975, 0.975, 1),
        ("Chris", "Christopher", 2, 2, 1.0, 1.0, 1),
        ("Chris", "Christine", 2, 2, 1.0, 1.0, 1),
        ("Tony", "Anthony", 3, 1, 1.0, 1.0, 1),
        ("Anton", "Anthony", 4, 1, 1.0, 1.0, 1),
        ("Zelda", None, 5, 1, 0.0, 0.0, 0),
    ]
    assert result.counts == {"rows": 5, "matched": 4, "unmatched": 1, "written": 6}


@pytest.mark.parametrize(
    ("value", "options", "expected"),
    [
        (" big  BLUE ", {"mode": "exact"}, ["IBM"]),
        ("blue big", {"mode": "exact"}, []),
        ("blue", {"mode": "all"}, ["Blue", "IBM"]),
        ("machines, international", {"mode": "all"}, ["IBM"]),
        ("big red", {"mode": "all"}, []),
        ("big red", {"mode": "any"}, ["IBM"]),
        ("international machines", {"mode": "partial"}, ["IBM"]),
        ("international machines", {"mode": "partial", "word_distance": 0}, []),
        ("machines international", {"mode": "partial"}, []),
        ("bgi bleu", {"mode": "all-fuzzy"}, ["IBM"]),
        ("bgi bleu", {"mode": "all-fuzzy", "threshold": 0.9}, []),
        ("red masheines", {"mode": "any-fuzzy"}, []),
        ("red masheines", {"mode": "any-fuzzy", "max_edits": 2}, ["IBM"]),
        ("&", {"mode": "all"}, []),
    ],
)
def test_modes(value, options, expected):
    assert hits(value, FIRMS, **options) == expected


def test_several_columns_give_every_combination_best_first():
    row = {"first": "Chris", "firm": "blue", "other": "?"}
    search = {"first": FIRST_NAMES, "firm": FIRMS, "other": FIRMS}
    table = synonyms([row], search, group_limit=3).table
    combinations = list(product(["Christopher", "Christine"], ["Blue", "IBM"]))
    assert table.select("matched_first", "matched_firm").rows() == combinations[:3]
    assert set(table.select("group_size", "score", "columns_matched").rows()) == {(3, 2.0, 2)}


def test_nicknames_are_built_in_and_not_chained():
    assert "Robert" in hits("bob", "nicknames", limit=50)
    assert "Alfred" not in hits("Alexander", "nicknames", limit=50)
    assert hits("bob", nickname_index()) == hits("bob", "nicknames")


def test_rows_with_the_same_word_are_one_entry():
    assert hits("Robert", [{"word": "Robert", "synonyms": name} for name in ("Bob", "Rob")]) == ["Robert"]


@pytest.mark.parametrize(
    ("index", "options", "message"),
    [
        (FIRMS, {"mode": "fuzzy"}, "unknown mode 'fuzzy'"),
        (FIRMS, {"max_edits": 3}, "0, 1 or 2"),
        (FIRMS, {"threshold": 90}, "from 0 to 1"),
        (FIRMS, {"limit": 0}, "at least 1"),
        ([{"name": "a"}], {}, "the index table: unknown column 'word'"),
        ([{"word": "", "synonyms": "a"}], {}, "row 1 has synonyms but no word"),
    ],
)
def test_bad_settings_and_indexes_are_explained(index, options, message):
    with pytest.raises(InputError, match=message):
        hits("a", index, **options)


def rank(text, terms, mode, max_edits):
    """How one entry fares, by the letter of the manual: a whole hit, its score and its words found."""
    if text and text in terms:
        return True, 1.0, 0
    words, known = dict.fromkeys(text.split()), " ".join(terms).split()
    edits = max_edits if mode.endswith("fuzzy") else 0
    near = [[JaroWinkler.similarity(a, b) for b in known if OSA.distance(a, b) <= edits] for a in words]
    best = [max(scores) for scores in near if scores]
    if mode == "exact" or not best or (not mode.startswith("any") and len(best) < len(words)):
        return None
    if mode == "partial" and not any(
        [word for _, word in chosen] == text.split() and all(b[0] - a[0] <= 2 for a, b in pairwise(chosen))
        for term in terms
        for chosen in combinations(enumerate(term.split()), len(text.split()))
    ):
        return None
    return False, round(sum(best) / len(best), 4), len(best)


def phrases(least, most):
    vocabulary = st.sampled_from(["a", "b", "ab", "ba", "abc", "acb", "abcd", "dd"])
    return st.lists(vocabulary, min_size=least, max_size=most).map(" ".join)


@seeded
@given(
    st.lists(phrases(0, 3), max_size=8),
    st.dictionaries(phrases(1, 4), st.lists(phrases(1, 4), max_size=2), max_size=8),
    st.sampled_from(MODES),
    st.integers(0, 2),
    st.sampled_from([0, 0.9, 1]),
    st.integers(1, 4),
)
def test_search_equals_trying_every_entry(texts, entries, mode, max_edits, threshold, limit):
    expected = []
    for text in texts:
        ranks = {word: rank(text, [word, *others], mode, max_edits) for word, others in entries.items()}
        good = [word for word in ranks if ranks[word] and ranks[word][1] >= threshold]
        best = sorted(good, key=ranks.get, reverse=True)[:limit]
        expected += [(text, word, pytest.approx(ranks[word][1], abs=2e-4)) for word in best] or [
            (text, None, 0)
        ]

    index = text_table([(word, "|".join(others)) for word, others in entries.items()], "word", "synonyms")
    options = {"mode": mode, "max_edits": max_edits, "threshold": threshold, "limit": limit}
    with patch.object(synonym_hits, "CANDIDATES_AT_ONCE", 20):
        table = synonyms(text_table([(text,) for text in texts], "v"), {"v": index}, **options).table
    assert table.select("v", "matched_v", "score").rows() == expected
