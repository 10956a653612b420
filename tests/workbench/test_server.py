"""What the page cannot show: access, saving, failures, and agreement with the other commands."""

import shutil

import pytest

from matcher_server.batch import dedupe
from matcher_server.rules.contents import SHIPPED
from tests.server.harness import code, matcher
from tests.workbench.running import PARTNERS, PRODUCTS

PATTERNS = "duplicate/patterns.toml"


def test_a_read_token_may_look_but_not_decide_or_save(products):
    workbench = products(env={"MATCHER_TOKEN": "full", "MATCHER_READ_TOKEN": "read"})
    decision = {"left": "1", "right": "2", "label": "same"}
    assert code(workbench.get("search", title="Kettle")) == "unauthorized"
    assert workbench.get("search", "read", title="Kettle")["hits"]
    assert code(workbench.post("decide", "read", **decision)) == "forbidden"
    assert code(workbench.post("save", "read", pattern="2", probability=1)) == "forbidden"
    assert code(workbench.post("decide", "full", **decision)) == "ok"
    assert workbench.stop() == 0
    assert "Kettle" not in workbench.log


def test_the_shipped_rules_are_saved_as_a_copy_that_is_then_in_use(start, tmp_path):
    shipped = (SHIPPED / "config" / PATTERNS).read_text()
    (tmp_path / "partners.rules").mkdir()
    workbench = start(shutil.copyfile(PARTNERS, tmp_path / "partners.csv"))
    copy = tmp_path / "partners.rules-2"
    assert "is a veto" in workbench.post("save", pattern="010", probability=0.5)["error"]["message"]
    assert not copy.exists()
    assert workbench.post("save", pattern="110", probability=0.55)["copy"] == str(copy)
    assert workbench.post("save", pattern="110", probability=0.65)["copy"] is None
    assert workbench.get("why", left="0000004715", right="0000004716")["probability"] == 0.65
    assert (SHIPPED / "config" / PATTERNS).read_text() == shipped
    lines = zip(shipped.split("\n"), (copy / PATTERNS).read_text().split("\n"), strict=True)
    assert [new for old, new in lines if new != old] == ['outcome = "suspect"', "probability = 0.65"]


def test_a_save_keeps_edits_by_hand_and_writes_nothing_into_faulty_rules(products, small_rules):
    workbench = products()
    small_rules.replace(PATTERNS, "Same product", "The very same")
    assert code(workbench.post("save", pattern="2", probability=0.6)) == "ok"
    assert workbench.get("rules")["patterns"][0]["label"] == "The very same"
    small_rules.replace(PATTERNS, "0.95", "0.1")
    before = small_rules.read(PATTERNS)
    assert code(workbench.post("save", pattern="2", probability=0.7)) == "bad_rules"
    assert code(workbench.post("save", pattern="2", probability=7)) == "bad_request"
    assert code(workbench.post("save", pattern="9", probability=0.7)) == "bad_input"
    assert small_rules.read(PATTERNS) == before


def test_a_preview_foretells_the_engine_where_the_weights_have_a_say(products, small_rules):
    small_rules.replace(PATTERNS, "probability = 0.5", "probability = 0.5\nat_most = true")
    small_rules.append(PATTERNS, "[weights.fields.title]\nsame = { A = 6, B = 1, F = -9 }")
    workbench = products()

    def outcomes():
        return [workbench.get("why", left=left, right=right)["outcome"] for left, right in ("12", "34")]

    assert outcomes() == ["suspect", "suspect"]
    [move] = workbench.get("preview", pattern="2", probability=0.95)["moves"]
    assert (move["after"], [each["left"] for each in move["examples"]]) == ("pass", ["3"])
    workbench.post("save", pattern="2", probability=0.95)
    assert outcomes() == ["suspect", "pass"]
    rules = workbench.get("rules")
    assert [each["pairs"] for each in (*rules["patterns"], rules["weights"])] == [1, 1, 3]


def test_review_takes_the_most_doubtful_first_and_then_turns_to_other_patterns(products, small_rules):
    small_rules.replace(PATTERNS, '"pass"\nprobability = 0.95', '"suspect"\nprobability = 0.7')
    workbench, asked = products(), []
    while pair := workbench.get("review")["pair"]:
        asked.append(pair["pattern"])
        workbench.post("decide", left=pair["left"], right=pair["right"], label="different")
    assert asked == ["2", "1", "2"]


def test_a_store_and_one_patterns_pairs_can_be_reviewed_and_dedupe_obeys(start, small_rules, tmp_path):
    data, store, config = tmp_path / "products.csv", tmp_path / "products.db", small_rules.path
    data.write_text(PRODUCTS)
    assert matcher("load", data, "--store", store, "--config", config).returncode == 0
    workbench = start(store, "--config", config)
    pair = workbench.get("review", pattern="1")["pair"]
    workbench.post("decide", left=pair["left"], right=pair["right"], label="different")
    workbench.post("decide", left="2", right="1", label="same")
    assert "settles" in workbench.post("decide", left="1", right="2", label="different")["error"]["message"]
    assert "".join(dedupe(data, config=config, labels=workbench.labels).table["cluster"]) == "1134567"


def test_a_survey_that_fails_does_not_look_like_no_suspects(products):
    reply = products("id,title,maker\n1,,Arno\n2,,Arno\n").get("review")
    assert "no record has a window key" in reply["error"]["message"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("data.csv", "also an input"),
        ("other.csv", "left_id"),
        ("labels.xlsx", ".csv"),
        ("no/l.csv", "no folder"),
    ],
)
def test_an_unusable_labels_file_is_refused_at_the_start(tmp_path, name, message):
    for file in ("data.csv", "other.csv"):
        (tmp_path / file).write_text(PRODUCTS)
    done = matcher("workbench", tmp_path / "data.csv", "--http", "127.0.0.1:0", "--labels", tmp_path / name)
    assert done.returncode == 2
    assert message in done.stderr.decode()
