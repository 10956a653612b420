"""From grades to patterns and weights, under small rules of our own."""

import pytest

from matcher_server import Matcher

PATTERNS, FIELDS = "duplicate/patterns.toml", "duplicate/fields.toml"
KETTLE = {"title": "Kettle", "maker": "Arno"}
TOASTER = {"title": "Toaster", "maker": "Arno"}
WEIGHTS = """
    [weights]
    prior = -2
    [weights.fields.title]
    same = { A = 6, B = 1, F = -1 }
    [weights.fields.maker]
    same = { A = 3, F = -2 }
"""


@pytest.fixture
def compare(small_rules):
    return lambda left, right, stored=(): Matcher(stored, small_rules.path).compare(left, right)


@pytest.mark.parametrize(
    ("left", "right", "grade"), [("Arno", "ARNO", "A"), ("Arno", "", "?"), ("", "", "-"), ("n/a", "n/a", "-")]
)
def test_blank_is_a_grade_of_its_own_and_never_agreement(compare, left, right, grade):
    assert compare(KETTLE | {"maker": left}, KETTLE | {"maker": right}).grades["maker"] == grade


@pytest.mark.parametrize(("title", "score", "grade"), [("lamb", 75, "B"), ("limb", 50, "F")])
def test_a_score_on_a_threshold_gets_that_grade(compare, title, score, grade):
    field = compare({"title": "lamp"}, {"title": title}).fields["title"]
    assert (field.score, field.grade) == (score, grade)


def test_the_first_pattern_that_fits_assigns_its_probability(compare):
    verdicts = [compare(KETTLE, other) for other in (KETTLE, KETTLE | {"maker": "Brill"})]
    assert [(each.pattern, each.probability, each.outcome) for each in verdicts] == [
        ("1", 0.95, "pass"),
        ("2", 0.5, "suspect"),
    ]


def test_without_weights_a_pair_that_no_pattern_fits_fails(compare):
    verdict = compare(KETTLE, TOASTER)
    assert (verdict.pattern, verdict.probability, verdict.outcome) == (None, 0, "fail")


def test_weights_add_up_to_odds_in_bits(small_rules, compare):
    small_rules.append(PATTERNS, WEIGHTS)
    assert compare(KETTLE, TOASTER).probability == 0.5  # -2 - 1 + 3
    assert compare(KETTLE, {"title": "Toaster"}).probability == pytest.approx(1 / 9, abs=1e-4)


def test_at_most_lets_the_weights_lower_a_probability_but_not_raise_it(small_rules, compare):
    small_rules.append(PATTERNS, "at_most = true")
    small_rules.append(PATTERNS, WEIGHTS)
    high, low = (compare(KETTLE, {"title": "Kettel", "maker": maker}) for maker in ("Arno", "Brill"))
    assert (high.pattern, high.probability) == ("2", 0.5)
    assert (low.pattern, low.outcome) == (None, "fail")


def test_a_rare_value_counts_more_than_a_common_one(small_rules, compare):
    small_rules.append(PATTERNS, WEIGHTS)
    small_rules.append(PATTERNS, "usual_share = 0.01")
    stored, rare = [KETTLE] * 50, {"maker": "Brill"}
    seldom, often = compare(KETTLE | rare, TOASTER | rare, stored), compare(KETTLE, TOASTER, stored)
    assert seldom.fields["maker"].evidence > often.fields["maker"].evidence + 2
    assert seldom.probability > often.probability


def test_an_identifier_that_too_many_share_counts_as_blank(small_rules, compare):
    small_rules.append(FIELDS, "max_shared = 3")
    assert [compare(KETTLE, KETTLE, [KETTLE] * count).grades["maker"] for count in (3, 4)] == ["A", "-"]


def test_values_in_each_others_field_agree_but_not_perfectly(small_rules, compare):
    small_rules.replace(FIELDS, '"spelling"', '"spelling"\nswaps_with = "maker"')
    assert compare(KETTLE, {"title": "Arno", "maker": "Kettle"}).grades["title"] == "B"


def test_a_search_judges_only_the_fields_given(small_rules):
    assert Matcher((), small_rules.path).compare({"title": "Kettle"}, KETTLE, "search").grades == {
        "title": "A"
    }
