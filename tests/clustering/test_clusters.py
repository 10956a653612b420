"""The cluster rules, on records whose verdicts a few patterns decide."""

import random
from itertools import combinations

import pytest

from matcher_server import dedupe
from matcher_server.clustering.members import MAX_REPRESENTATIVES
from tests.small_rules import RuleFolder

FIELDS = ["title", "maker", "serial", "colour", "shelf", "note", "seal"]
PATTERNS = [
    ('seal = "A"', "pass", 0.99, False),
    ('serial = "F"', "fail", 0.01, True),
    ('colour = "F"', "fail", 0.01, False),
    ('title = "A", shelf = "A"', "pass", 0.99, False),
    ('title = "A", maker = "A"', "pass", 0.8, False),
    ('title = "A", maker = "?-"', "pass", 0.8, False),
    ('title = "A"', "fail", 0.1, False),
]
KETTLE = {"title": "Kettle", "maker": "Arno"}
MANY = 3 * MAX_REPRESENTATIVES


@pytest.fixture
def rules(tmp_path):
    folder = RuleFolder(tmp_path)
    folder.write("matcher.toml", "format = 1\n" + "".join(f"[fields.{name}]\n" for name in FIELDS))
    fields = "".join(f'[fields.{name}]\nroutine = "exact"\ngrades = {{ A = 100 }}\n' for name in FIELDS)
    folder.write("duplicate/fields.toml", f"format = 1\n{fields}")
    patterns = "".join(
        f'[[pattern]]\nid = "{number}"\ngrades = {{ {grades} }}\noutcome = "{outcome}"\n'
        f"probability = {probability}\nveto = {str(veto).lower()}\n"
        for number, (grades, outcome, probability, veto) in enumerate(PATTERNS)
    )
    head = "format = 1\npass_at = 0.7\nsuspect_at = 0.4\ncluster_at = 0.3\n"
    folder.write("duplicate/patterns.toml", head + patterns)
    folder.replace("window_keys.toml", "format = 1", "format = 1\nmax_window = 500")
    return folder


def run(rules, records, labels=()):
    """The clusters and the pairs to review, by the records' places."""
    rows = [{"id": str(at), **dict.fromkeys(FIELDS, ""), **row} for at, row in enumerate(records)]
    decided = [
        {"left_id": str(left), "right_id": str(right), "label": label} for left, right, label in labels
    ]
    result = dedupe(rows, config=rules.path, labels=decided or None)
    clusters = result.table.group_by("cluster").agg("id")["id"].to_list()
    review = result.review.select("left_id", "right_id").rows()
    return tuple(sorted(sorted(map(int, ids)) for ids in groups) for groups in (clusters, review))


def crowd(size, **values):
    """Records that all match, and that are more complete than any that a test adds to them."""
    return [{**KETTLE, "colour": "red", "shelf": "top", "note": f"n{at}", **values} for at in range(size)]


def test_a_sparse_record_joins_though_it_matches_only_some(rules):
    records = [{**KETTLE, "shelf": "top"}, {**KETTLE, "maker": "Brill", "shelf": "top"}, KETTLE]
    assert run(rules, records) == ([[0, 1, 2]], [])


def test_the_mean_probability_must_reach_cluster_at(rules):
    rules.replace("duplicate/patterns.toml", "cluster_at = 0.3", "cluster_at = 0.5")
    records = [{**KETTLE, "shelf": "top"}, {**KETTLE, "maker": "Brill", "shelf": "top"}, KETTLE]
    assert run(rules, records) == ([[0, 1], [2]], [[0, 2]])


@pytest.mark.parametrize(("field", "plain", "joins"), [("colour", 9, 1), ("colour", 1, 0), ("serial", 9, 0)])
def test_a_few_contrary_pairs_are_outvoted_but_never_a_veto(rules, field, plain, joins):
    records = [*crowd(plain, colour=""), {**KETTLE, "shelf": "top", field: "one"}, {**KETTLE, field: "two"}]
    assert len(run(rules, records)[0]) == 2 - joins


def test_a_veto_binds_a_member_that_is_no_representative(rules):
    records = [*crowd(MANY), {**KETTLE, "shelf": "top", "serial": "1"}, {**KETTLE, "serial": "2"}]
    assert run(rules, records)[0] == [list(range(MANY + 1)), [MANY + 1]]


@pytest.mark.parametrize("seed", range(5))
def test_no_cluster_of_any_size_holds_a_vetoed_pair(rules, seed):
    dice = random.Random(seed)
    records = crowd(MANY) + crowd(MANY, shelf="low")
    for at in range(dice.choice([4, 150])):
        shelf, seal = dice.choice(["top", "low", ""]), dice.choice(["", "", "wax"])
        records.append({**KETTLE, "shelf": shelf, "serial": str(at // 2), "seal": seal})
    for cluster in run(rules, records)[0]:
        numbered = [records[at] for at in cluster if "serial" in records[at]]
        for one, other in combinations(numbered, 2):
            assert one["serial"] == other["serial"] or one["seal"] == other["seal"] == "wax"


def test_a_pattern_before_the_veto_overrules_it_in_a_large_cluster_too(rules):
    sealed = [{**KETTLE, "serial": serial, "seal": "wax"} for serial in "12"]
    assert len(run(rules, crowd(MANY) + sealed)[0]) == 1


@pytest.mark.parametrize("field", ["serial", "colour"])
def test_a_record_that_fits_two_conflicting_clusters_goes_to_review(rules, field):
    records = [{**KETTLE, field: "one"}, {**KETTLE, field: "two"}, KETTLE]
    assert run(rules, records) == ([[0], [1], [2]], [[0, 2], [1, 2]])


def test_records_that_are_torn_alike_stay_together(rules):
    records = [{**KETTLE, "serial": "1"}, {**KETTLE, "serial": "2"}, *crowd(2)]
    assert run(rules, records)[0] == [[0], [1], [2, 3]]


def test_a_clearly_better_fit_decides(rules):
    records = [{**KETTLE, "serial": "1", "shelf": "top"}, {**KETTLE, "serial": "2"}, *crowd(1)]
    assert run(rules, records) == ([[0, 2], [1]], [[1, 2]])


def test_a_label_places_a_torn_record(rules):
    records = [{**KETTLE, "serial": "1"}, {**KETTLE, "serial": "2"}, KETTLE]
    assert run(rules, records, [(1, 2, "same")])[0] == [[0], [1, 2]]
    assert run(rules, records, [(1, 2, "different")])[0] == [[0, 2], [1]]
