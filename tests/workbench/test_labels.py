"""The labels file and the store stay in step, and neither loses what the other has."""

from contextlib import ExitStack

import pytest

from matcher_server.model.errors import InputError
from matcher_server.pipeline.rulebook import load_rulebook
from matcher_server.store import open_store
from matcher_server.workbench.decision_state import PairChange
from matcher_server.workbench.labels_file import LabelsFile
from matcher_server.workbench.ledger import Ledger, Overtaken
from matcher_server.workbench.records import RecordTable
from tests.workbench.running import PRODUCTS

REVIEW = """\
Left ID,Right ID,probability,Label,note
2,1,0.50,,"call, then decide"
3,4,0.45,no,
5,6,0.41,,
8,9,0.40,yes,gone
"""
HEADINGS = "left_id,right_id,label\n"


@pytest.fixture
def labels(tmp_path):
    return tmp_path / "labels.csv"


@pytest.fixture
def open_ledger(tmp_path, labels, small_rules):
    def open_ledger(text=PRODUCTS, shows_values=False):
        (data := tmp_path / "products.csv").write_text(text)
        rulebook = load_rulebook(small_rules.path)
        records = RecordTable.read(str(data), rulebook, {})
        store = stack.enter_context(open_store(tmp_path / "decisions.db", create=True))
        with store.writing():
            file = LabelsFile(labels, records, shows_values)
        ledger = Ledger(store, records, rulebook.mapping, file)
        ledger.follow_labels()
        return ledger

    with ExitStack() as stack:
        yield open_ledger


def decide(ledger, left, right, decision, by="Imke"):
    """By the rows' numbers from 1."""
    step = ledger.write(lambda _: [PairChange(left - 1, right - 1, decision)], by)
    ledger.follow_labels()
    return step


def standing(ledger):
    ledger.follow_labels()
    return ledger.current().standing.select("left_id", "right_id", "decision").rows()


def test_a_review_file_keeps_its_rows_and_columns(open_ledger, labels):
    labels.write_text(REVIEW)
    decide(ledger := open_ledger(), 1, 2, "same")
    assert labels.read_text() == REVIEW.replace("0.50,,", "0.50,same,")
    decide(ledger, 1, 2, "none")
    decide(ledger, 6, 7, "different")
    assert labels.read_text() == f"{REVIEW}6,7,,different,\n"
    assert not list(labels.parent.glob("*.original"))


def test_an_edit_is_taken_in_but_an_old_copy_saved_over_the_file_changes_nothing(open_ledger, labels):
    decide(ledger := open_ledger(), 1, 2, "same")
    old = labels.read_text()
    labels.write_text(f"{HEADINGS}1,2,different\n3,4,same\n")
    decide(ledger, 5, 6, "same")
    expected = [("5", "6", "same"), ("1", "2", "different"), ("3", "4", "same")]
    assert standing(ledger) == expected
    labels.write_text(old)
    assert standing(ledger) == expected
    assert labels.read_text() == f"{HEADINGS}1,2,different\n5,6,same\n3,4,same\n"


def test_a_file_that_contradicts_the_decisions_is_named_and_left_alone(open_ledger, labels):
    decide(ledger := open_ledger(), 1, 2, "same")
    labels.write_text(text := f"{HEADINGS}2,3,same\n1,3,different\n")
    cause = "'1' and '3' are one partner, since '1' and '2' were decided `same` by Imke .*; '2' and '3'"
    with pytest.raises(InputError, match=f"labels.csv: .* {cause} .* take one of those decisions back$"):
        decide(ledger, 5, 6, "same")
    assert labels.read_text() == text
    labels.write_text(HEADINGS)
    assert standing(ledger) == [("1", "2", "same"), ("5", "6", "same")]


def test_a_file_in_another_dialect_is_copied_before_it_is_rewritten(open_ledger, labels):
    labels.write_bytes(original := "left_id;right_id;label;note\r\n1;2;;Grüße aus Köln\r\n".encode("utf-16"))
    decide(open_ledger(), 1, 2, "same")
    assert labels.read_text(encoding="utf-8").endswith("1,2,same,Grüße aus Köln\n")
    assert labels.with_name("labels.csv.original").read_bytes() == original


def test_a_single_tenant_column_is_used_as_it_is_and_a_formula_stays_text(open_ledger, labels):
    labels.write_text("tenant,left_id,right_id,label\nA,1,2,same\n")
    data = "tenant,id,title\nA,1,Mug\nA,2,Mug\nB,1,=1+1\nB,2,Mug\n"
    decide(open_ledger(data, shows_values=True), 3, 4, "different")
    assert labels.read_text().endswith("A,1,2,same,,\nB,1,2,different,'=1+1,Mug\n")
    assert len(standing(open_ledger(data))) == 2


def test_decisions_on_row_numbers_are_refused_once_the_rows_have_moved(open_ledger):
    decide(open_ledger("title\nKettle\nKettel\nToaster\n", shows_values=True), 1, 2, "same")
    assert standing(open_ledger("title\nKettle\nKettel\nToaster\nMug\n")) == [("1", "2", "same")]
    assert standing(open_ledger("title\nKettle\n")) == []
    with pytest.raises(InputError, match="values are not those of the record"):
        open_ledger("title\nToaster\nKettle\nKettel\n")


def test_a_pair_that_follows_from_other_decisions_is_settled(open_ledger, labels):
    labels.write_text(f"{HEADINGS}1,2,same\n2,3,same\n3,4,no\n4,5,no\n")
    assert open_ledger().current().settle([0, 0, 2, 0], [2, 3, 4, 6]).tolist() == [True, True, False, False]


def test_an_undo_gives_way_to_what_somebody_else_has_decided_since(open_ledger):
    ours, theirs = open_ledger(), open_ledger()
    step = decide(ours, 1, 2, "same")
    decide(theirs, 1, 2, "different", "Jonas")
    with pytest.raises(Overtaken, match="Jonas has changed this"):
        ours.undo(step, "Imke")
    assert standing(ours) == [("1", "2", "different")]


def test_an_undo_of_a_step_whose_record_is_gone_leaves_the_next_step_alone(open_ledger):
    step = decide(ledger := open_ledger(), 1, 2, "same")
    decide(ledger, 3, 4, "different", "Jonas")
    ledger = open_ledger(PRODUCTS.replace("1,Kettle,Arno\n", ""))
    with pytest.raises(Overtaken, match="no longer in the data"):
        ledger.undo(step, "Imke")
    assert standing(ledger) == [("3", "4", "different")]


def test_a_none_in_the_file_does_not_take_back_a_later_decision(open_ledger, labels):
    labels.write_text(f"{HEADINGS}1,2,none\n3,4,same\n3,4,none\n")
    decide(ledger := open_ledger(), 1, 2, "same")
    assert standing(ledger) == [("1", "2", "same")]
    assert labels.read_text() == f"{HEADINGS}1,2,same\n3,4,same\n3,4,none\n"
