"""What the page cannot show: access, saving, failures, and agreement with the other commands."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from matcher_server.batch import dedupe
from matcher_server.live import open_service
from matcher_server.model.records import RecordKey
from matcher_server.rules.contents import SHIPPED
from matcher_server.store import open_store
from tests.server.harness import code, matcher
from tests.workbench.running import PARTNERS, PRODUCTS, lookalikes

PATTERNS = "duplicate/patterns.toml"


def test_a_read_token_may_look_but_not_decide_or_save(products):
    workbench = products(env={"MATCHER_TOKEN": "full", "MATCHER_READ_TOKEN": "read"})
    decision = {"left": "1", "right": "2", "decision": "same"}
    assert code(workbench.get("search", fields='{"title": "Kettle"}')) == "unauthorized"
    assert workbench.get("search", "read", fields='{"title": "Kettle"}')["hits"]
    assert code(workbench.post("decide", "read", **decision)) == "forbidden"
    assert code(workbench.post("save", "read", pattern="2", probability=1)) == "forbidden"
    assert code(workbench.post("decide", "full", **decision)) == "ok"
    assert workbench.stop() == 0
    assert "Kettle" not in workbench.log


def test_the_shipped_rules_are_never_changed(start, tmp_path):
    shipped = (SHIPPED / "config" / PATTERNS).read_text()
    workbench = start(shutil.copyfile(PARTNERS, tmp_path / "partners.csv"), "--config", SHIPPED / "config")
    assert "is a veto" in workbench.post("save", pattern="010", probability=0.5)["error"]["message"]
    assert workbench.post("save", pattern="110", probability=0.65)["file"].startswith(str(workbench.folder))
    assert workbench.get("why", left="0000004715", right="0000004716")["probability"] == 0.65
    assert (SHIPPED / "config" / PATTERNS).read_text() == shipped


def test_nothing_is_saved_into_faulty_rules_and_the_earlier_ones_serve_meanwhile(products, small_rules):
    workbench = products()
    assert code(workbench.post("save", pattern="2", probability=7)) == "bad_request"
    assert code(workbench.post("save", pattern="9", probability=0.7)) == "bad_input"
    small_rules.replace(PATTERNS, "0.95", "0.1")
    before = small_rules.read(PATTERNS)
    assert PATTERNS in workbench.post("save", pattern="2", probability=0.7)["error"]["message"]
    assert small_rules.read(PATTERNS) == before
    reply = workbench.get("why", left="5", right="6")
    assert reply["probability"] == 0.95
    assert "the earlier rules and records stay in use" in reply["troubles"][0]


def test_review_takes_the_most_doubtful_first_and_then_turns_to_other_patterns(products, small_rules):
    small_rules.replace(PATTERNS, '"pass"\nprobability = 0.95', '"suspect"\nprobability = 0.7')
    assert products().offered()[1] == {"5", "6"}


def test_two_workbenches_that_write_at_once_lose_nothing(products):
    both = [products(lookalikes(40)), products()]

    def decide(number):
        return code(both[number % 2].decide(f"{number}a", f"{number}b", "same"))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(decide, range(1, 41))) == {"ok"}
    assert len(both[0].decided()) == 40
    assert [each.get("history")["total"] for each in both] == [40, 40]


def test_a_stores_decisions_go_into_the_store_itself(start, tmp_path):
    store = tmp_path / "partners.db"
    assert matcher("load", PARTNERS, "--store", store).returncode == 0
    workbench = start(store)
    assert code(workbench.decide("4715", "4716", "different", by="Imke")) == "ok"
    with open_store(store) as opened:
        assert opened.history().select("left_id", "decision", "by").rows() == [
            ("0000004715", "different", "Imke")
        ]
    assert "Ashby" not in workbench.labels.read_text()
    assert workbench.get("cluster", id="4715")["size"] == 1
    assert (
        workbench.get("download", ticket="t", table="mapping", format="csv")["name"] == "partners.mapping.csv"
    )
    clusters = dedupe(PARTNERS, labels=workbench.labels).table.filter(id="0000004715")["cluster_size"]
    assert clusters.to_list() == [1]


def test_records_that_come_and_go_in_a_store_are_followed(start, small_rules, tmp_path):
    (data := tmp_path / "products.csv").write_text(PRODUCTS)
    store, config = tmp_path / "products.db", small_rules.path
    assert matcher("load", data, "--store", store, "--config", config).returncode == 0
    workbench = start(store, "--config", config)
    assert workbench.get("progress")["to_review"] == 2
    with open_service(store, config) as other:
        other.delete(RecordKey("", "1"))
        assert workbench.offered() == [{"3", "4"}]
        other.upsert([{"id": "8", "title": "Blender", "maker": "Arno"}])
    assert workbench.get("why", left="5", right="8")["outcome"] == "pass"


def test_an_id_that_is_in_two_sources_is_refused_with_a_spelling_that_works(products):
    data = "source,id,title,maker\nerp,1,Kettle,Arno\ncrm,1,Kettel,Arno\nerp,2,Mug,Dunn\n"
    workbench = products(data, "--column", "source=source")
    message = workbench.get("why", left="1", right="2")["error"]["message"]
    assert message.endswith("is in the sources 'crm' and 'erp'; spell it with its source, as in crm:1")
    assert workbench.get("why", left="crm:1", right="2")["right"] == "erp:2"


def test_a_decision_holds_for_an_id_that_looks_like_a_guarded_formula(products, small_rules):
    workbench = products("id,title,maker\n'-1,Kettle,Arno\n=2,Toaster,Brill\n")
    workbench.decide("'-1", "=2", "same")
    assert (
        dedupe(workbench.data, config=small_rules.path, labels=workbench.labels).table["cluster"].n_unique()
        == 1
    )


def test_decisions_are_not_put_on_other_rows_even_without_their_labels_file(products, small_rules):
    workbench = products("title,maker\nKettle,Arno\nKettel,Arno\nToaster,Brill\n")
    workbench.decide("1", "2", "same")
    workbench.labels.unlink()
    workbench.data.write_text("title,maker\nToaster,Brill\nKettle,Arno\nKettel,Arno\n")
    assert "are about other records" in workbench.get("progress")["troubles"][0]
    assert code(workbench.get("download", ticket="t", table="cleaned", format="csv")) == "bad_input"
    workbench.stop()
    workbench.labels.unlink()
    done = matcher("workbench", workbench.data, "--config", small_rules.path, "--http", "127.0.0.1:0")
    assert b"are about other records" in done.stderr


def test_a_partners_own_addresses_are_not_split_and_share_its_decisions(products, small_rules):
    small_rules.append("matcher.toml", '[record]\nid = ["id"]\npartner_id = ["firm"]')
    workbench = products("id,firm,title,maker\n1,A,Kettle,Arno\n2,A,Kettle,Arno\n3,B,Kettel,Arno\n")
    assert workbench.get("progress")["to_review"] == 2
    assert code(workbench.decide("1", "2", "different")) == "bad_input"
    workbench.decide("1", "3", "different")
    assert workbench.get("review", tab="t")["pair"] is None


def test_records_that_were_one_partner_through_another_stay_so_when_it_is_split_off(products):
    workbench = products()
    workbench.decide("1", "3", "same")
    workbench.decide("3", "7", "same")
    assert workbench.get("cluster", id="3")["size"] == 3
    assert "changed meanwhile" in workbench.post("split", id="3", size=2)["error"]["message"]
    workbench.post("split", id="3", size=3)
    assert sorted(each["id"] for each in workbench.get("cluster", id="1")["members"]) == ["1", "7"]


def test_work_that_fails_does_not_look_like_nothing_to_review(products):
    reply = products("id,title,maker\n1,,Arno\n2,,Arno\n").get("review", tab="t")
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
