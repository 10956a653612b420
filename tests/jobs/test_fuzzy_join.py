from unittest.mock import patch

import jellyfish
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from matcher_server.jobs import fuzzy_join, join
from matcher_server.model.errors import InputError
from tests.jobs.properties import seeded, text_table


def matches(value, candidates, key):
    result = join([{"v": value}], [{"v": other} for other in candidates], key, all_matches=True, inner=True)
    return result.table["v_2"].to_list()


@pytest.mark.parametrize(
    ("key", "value", "candidates", "expected"),
    [
        ("v", " ann ", ["Ann", "Anne"], ["Ann"]),
        ("v:case", "ann", ["Ann", "ann"], ["ann"]),
        ("v", "Zoe\u0308", ["Zoë", "Zoe"], ["Zoë"]),
        ("v:levenshtein:0-1", "form", ["from", "farm", "form"], ["form", "farm"]),
        ("v:levenshtein:2", "form", ["from", "frame"], ["from"]),
        ("v:levenshtein:1-2", "form", ["form", "farm"], ["farm"]),
        ("v:levenshtein:0-1:case", "ANN", ["ann", "ANn"], ["ANn"]),
        ("v:levenshtein:0-2", "", ["", "a"], []),
        ("v:levenshtein:0-2", "a", [" ", None], []),
        ("v:metaphone", "Smith", ["Smyth", "Schmidt", "Smith"], ["Smith", "Smyth"]),
        (
            "v:metaphone",
            "user1@example.com",
            ["user2@example.com", "usar1@example.com"],
            ["usar1@example.com"],
        ),
        ("v:metaphone", "123", ["456", "123"], ["123"]),
        ("v:metaphone", "--", ["??", "--"], []),
        ("v:metaphone", "王伟", ["李娜", "王伟"], ["王伟"]),
        ("v:metaphone", "Christopher", ["Christopherson"], []),
        ("v:metaphone:4", "Christopher", ["Christopherson"], ["Christopherson"]),
        ("v:double-metaphone", "Smith", ["Schmidt", "Jones", "Smyth"], ["Smyth", "Schmidt"]),
    ],
)
def test_methods(key, value, candidates, expected):
    assert matches(value, candidates, key) == expected


def test_all_keys_must_hold_on_one_lookup_row():
    main = [{"id": "A100", "mail": "smith@example.com"}]
    lookup = [{"no": "A101", "mail": "jones@example.com"}, {"no": "Z999", "mail": "smyth@example.com"}]
    keys = ["id=no:levenshtein:0-2", "mail:metaphone"]
    assert join(main, lookup, keys).counts["matched"] == 0
    lookup.append({"no": "A122", "mail": "smyth@example.com"})
    assert join(main, lookup, keys, columns="no").table.to_dicts() == [
        main[0] | {"no": "A122", "distance": 2}
    ]


def test_an_inner_join_sets_the_unmatched_rows_aside_unchanged():
    result = join([{"v": "a"}, {"v": " B "}], [{"v": "a"}, {"v": "A"}], "v", inner=True, all_matches=True)
    assert result.rejects.rows() == [(" B ",)]
    assert result.counts == {"rows": 2, "matched": 1, "unmatched": 1, "written": 2}


def test_the_main_table_keeps_its_column_names():
    table = join([{"v": "a", "distance": "far"}], [{"v": "b"}], "v:levenshtein").table
    assert table.to_dicts() == [{"v": "a", "distance": "far", "v_2": "b", "distance_2": 1}]


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("w", "the main table: unknown column 'w'; valid: v"),
        ("v=w", "the lookup table: unknown column 'w'"),
        ("v:levenshtein:2-1", "minimum of 2 edits is above"),
        ("v:levenshtein:many", "a range of edits such as 0-2"),
        ("v:exact:1", "takes no setting"),
        ("v:metaphone:case", "only exact and levenshtein"),
        ([], "at least one key"),
    ],
)
def test_a_bad_key_is_explained(key, message):
    with pytest.raises(InputError, match=message):
        join([{"v": "a"}], [{"v": "a"}], key)


def gap(method, left, right):
    left, right = (left or "").lower(), (right or "").lower()
    edits = Levenshtein.distance(left, right)
    if method == "metaphone":
        holds = jellyfish.metaphone(left) == jellyfish.metaphone(right)
    else:
        least, most = (0, 0) if method == "exact" else (int(method[-3]), int(method[-1]))
        holds = least <= edits <= most
    return edits if left and right and holds else None


values = st.none() | st.sampled_from(["", "Tad"]) | st.from_regex(r"[td][ai]?[tdk]{0,2}", fullmatch=True)
rows = st.lists(st.tuples(values, values), max_size=14)
methods = st.sampled_from(["exact", "metaphone", "levenshtein:0-1", "levenshtein:1-2", "levenshtein:0-6"])


@seeded
@given(rows, rows, st.lists(methods, min_size=1, max_size=2), st.booleans(), st.sampled_from([0, 99]))
def test_join_equals_comparing_every_pair(main, lookup, methods, all_matches, few_candidates):
    expected = []
    for row in main:
        gaps = [list(map(gap, methods, row, other)) for other in lookup]
        hits = sorted((sum(found), number) for number, found in enumerate(gaps) if None not in found)
        numbers = [str(number) for _, number in hits[: None if all_matches else 1]]
        expected += [(*row, number) for number in numbers or [None]]

    numbered = text_table([(*row, str(number)) for number, row in enumerate(lookup)], "a", "b", "number")
    keys = [f"{column}:{method}" for column, method in zip("ab", methods, strict=False)]
    with patch.multiple(fuzzy_join, FEW_CANDIDATES=few_candidates, PAIRS_AT_ONCE=25):
        result = join(text_table(main, "a", "b"), numbered, keys, all_matches=all_matches)
    assert result.table.select("a", "b", "number").rows() == expected
    assert result.counts["matched"] + result.counts["unmatched"] == len(main)


@pytest.mark.parametrize("routine", ["spelling", "given_name", "surname", "street"])
def test_a_routine_finds_every_pair_that_it_scores_high_enough(routine):
    names = [
        "Bob",
        "Robert",
        "R.",
        "Roberta",
        "Meyer",
        "Maier",
        "Meyer-Lang",
        "Main St",
        "Main Street",
        "Mian St",
    ]
    table = [{"v": name} for name in names]
    every = join(table, table, f"v:{routine}:0", all_matches=True).table
    found = join(table, table, f"v:{routine}:70", all_matches=True).table
    assert len(names) < found.height < every.height == len(names) ** 2
    assert found.equals(every.filter(every["score_v"] >= 70))


def test_any_registered_routine_can_be_a_key():
    main = [{"v": "Martha"}, {"v": "Zoë"}, {"v": "?"}]
    lookup = [{"v": "Marta"}, {"v": "MARHTA"}, {"v": "Zoe"}, {"v": "!"}]
    table = join(main, lookup, "v:jaro_winkler:95", all_matches=True).table
    assert table["v_2"].to_list() == ["Marta", "MARHTA", "Zoe", None]
    assert table["score_v"].to_list() == [96.7, 96.1, 100, None]
    with pytest.raises(InputError, match=r"unknown method 'jaro'.*jaro_winkler, levenshtein, metaphone"):
        join(main, lookup, "v:jaro")
