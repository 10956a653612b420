"""The labels file loses nothing, and no decision is asked for twice."""

from matcher_server.model.records import RecordKey
from matcher_server.workbench.decisions import LabelsFile, pair_of

REVIEW = """\
Left ID,Right ID,probability,Label,note
2,1,0.50,,"call, then decide"
3,4,0.45,no,
5,6,0.41,,
"""


def pair(left, right, tenant=""):
    return pair_of(RecordKey(tenant, left), RecordKey(tenant, right))


def test_a_review_file_keeps_its_rows_and_columns(tmp_path):
    (path := tmp_path / "review.csv").write_text(REVIEW)
    labels = LabelsFile(path)
    labels.write(pair("1", "2"), "same")
    assert path.read_text() == REVIEW.replace("0.50,,", "0.50,same,")
    labels.write(pair("1", "2"), None)
    labels.write(pair("007", "8"), "different")
    assert path.read_text() == f"{REVIEW}007,8,,different,\n"
    assert list(tmp_path.iterdir()) == [path]


def test_an_edit_made_meanwhile_is_kept(tmp_path):
    labels = LabelsFile(path := tmp_path / "labels.csv")
    labels.write(pair("1", "2"), "same")
    path.write_text(path.read_text() + "3,4,different\n")
    labels.write(pair("5", "6"), "same")
    assert list(LabelsFile(path).read().same.values()) == [True, False, True]


def test_a_file_in_another_dialect_is_copied_before_it_is_rewritten(tmp_path):
    original = "left_id;right_id;label;note\r\n1;2;;Grüße aus Köln\r\n".encode("utf-16")
    (path := tmp_path / "labels.csv").write_bytes(original)
    LabelsFile(path).write(pair("1", "2"), "same")
    assert path.read_text(encoding="utf-8").endswith("1,2,same,Grüße aus Köln\n")
    assert (tmp_path / "labels.csv.original").read_bytes() == original


def test_a_single_tenant_column_is_used_as_it_is(tmp_path):
    (path := tmp_path / "labels.csv").write_text("tenant,left_id,right_id,label\nA,1,2,same\n")
    LabelsFile(path).write(pair("1", "2", "B"), "different")
    assert LabelsFile(path).read().same == {pair("1", "2", "A"): True, pair("1", "2", "B"): False}


def test_a_pair_that_follows_from_other_decisions_is_settled(tmp_path):
    (path := tmp_path / "labels.csv").write_text(
        "left_id,right_id,label\na,b,same\nb,c,same\nc,d,no\nd,e,no\n"
    )
    decisions = LabelsFile(path).read()
    assert [ids for ids in ("ac", "ad", "ce", "ax") if decisions.settle(pair(*ids))] == ["ac", "ad"]
