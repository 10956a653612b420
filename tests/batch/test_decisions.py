"""Every table of decisions is read alike, and a decision holds for whole partners."""

import polars as pl
import pytest

from matcher_server import InputError, dedupe, tune
from matcher_server.batch.decisions import read_decisions
from matcher_server.columns.files import EVIDENCE, read_partners
from matcher_server.columns.sources import SourceMappings
from matcher_server.model.decisions import Decision
from matcher_server.model.records import RecordKey
from matcher_server.tables import as_table
from tests.invented import partners

VELORA = {"NAME1": "Velora Optics GmbH", "STRAS": "Amselweg 5", "PSTLZ": "10115", "ORT01": "Berlin"}
PALLAS = {"NAME1": "Pallas Druck AG", "STRAS": "Kaistr. 2", "PSTLZ": "24103", "ORT01": "Kiel"}
TANNE = {"NAME1": "Tanne Holz KG", "STRAS": "Am Hang 9", "PSTLZ": "95028", "ORT01": "Hof"}
VENDORS = [{"MANDT": "100", "LIFNR": str(id), **each} for id, each in enumerate([VELORA, PALLAS, VELORA], 1)]
ONE, TWO, THREE = (RecordKey("100", f"{id:010}", "vendor") for id in (1, 2, 3))


def label(left, right, decision, column="label", **more):
    return {"left_id": str(left), "right_id": str(right), column: decision, **more}


@pytest.fixture
def read(shipped):
    file = read_partners(as_table(VENDORS), shipped.vocabulary)
    mappings = SourceMappings(shipped.mapping, file.readings_by_source)
    return lambda table: read_decisions(table, file.records, mappings, shipped)


def test_labels_become_decisions_between_keys_and_the_later_one_holds(read):
    labels = [label(1, 2, "same"), label(1, 3, ""), label("vendor:2", ONE.id, "no", by="MK")]
    assert read(labels) == [Decision(TWO, ONE, "different", "MK")]


def test_an_exported_history_gives_what_stands_and_what_was_taken_back(read):
    at = "2026-03-01T09:30:00.000Z"
    history = [
        label(1, 2, "same", "decision"),
        label(1, 9, "same", "decision"),
        label(1, 3, "different", "decision", by="MK", reason="'=two plants", at=at),
        label(9, 1, "deleted", "decision"),
        label(2, 1, "none", "decision"),
        label(2, 3, "saved", "decision"),
    ]
    assert read(history) == [
        Decision(TWO, ONE, "none"),
        Decision(ONE, THREE, "different", "MK", "=two plants"),
    ]
    result = dedupe(VENDORS, labels=history)
    assert (result.summary.counts["partners"], result.summary.labels) == (3, 1)


def test_a_result_and_its_mapping_say_same_within_each_cluster(read):
    result = dedupe(VENDORS)
    assert read(result.table) == read(result.mapping) == [Decision(ONE, THREE, "same")]
    assert dedupe(VENDORS, labels=result.mapping).table["pattern"].to_list() == ["label", None, "label"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([label(1, 2, "same"), label(1, 9, "same")], "data row 2: no record has the id '9'"),
        ([label(1, "01", "same")], "data row 1: '1' and '01' are one record"),
        ([label(1, 2, "same", tenant="200")], "in the tenant '200'"),
        ([label(1, 2, "same", left_NAME1="Orbit Bau KG")], "not those of the record '1'"),
        (
            [{"id": id, "Company": "Orbit Bau KG", **dict.fromkeys(EVIDENCE, "1")} for id in "12"],
            "not those of the record '1'",
        ),
        (VENDORS, "labels need the columns"),
    ],
)
def test_a_row_that_does_not_fit_the_records_is_named(read, labels, message):
    with pytest.raises(InputError, match=message):
        read(labels)


def test_a_contradiction_names_its_chain():
    labels = [label(1, 2, "same"), label(3, 2, "same"), label(1, 3, "different")]
    with pytest.raises(
        InputError, match=r"1' and '0+3' are different, but '0+1' is the same as '0+2', which"
    ):
        dedupe(VENDORS, labels=labels)


def test_different_holds_for_a_record_decided_to_be_the_same_and_is_not_asked_again():
    result = dedupe(VENDORS, labels=[label(1, 2, "same"), label(2, 3, "different")])
    assert (result.table["cluster_size"].to_list(), result.review.height) == ([2, 2, 1], 0)


def test_different_holds_for_a_partners_other_addresses():
    rows = [(1, "7", VELORA), (2, "7", PALLAS), (3, "8", VELORA)]
    records = [{"id": id, "partner_id": partner, **each} for id, partner, each in rows]
    assert dedupe(records).summary.counts["partners"] == 2
    result = dedupe(records, labels=[label(2, 3, "different")])
    assert (result.summary.counts["partners"], result.review.height) == (3, 0)
    assert (result.summary.labels_used, result.summary.labels) == (1, 1)


def moved_companies(count):
    """Each is there three times: twice at one address, and once in another street of its town."""
    firms = partners(12 * count, duplicates=0).drop_nulls("company").unique("company", maintain_order=True)
    here = firms.select("company", "street", "postcode", "city").head(count)
    there = here.with_columns(pl.col("street").reverse())
    return pl.concat([here, here.with_columns(pl.col("street").str.to_uppercase()), there])


def test_same_removes_a_guard_only_if_it_was_said_of_many_of_its_pairs_themselves():
    count = 150
    records = pl.concat([moved_companies(count), partners(2000, seed=5).drop("id", "entity")], how="diagonal")

    def dropped(*labels):
        return set(tune(records, labels=labels or None).notes.dropped_patterns)

    moves = [label(row, row + 2 * count, "same") for row in range(1, count + 1)]
    copies = [label(row, row + count, "same") for row in range(1, count + 1)]
    assert dropped(*moves) > dropped() == dropped(*moves[:4]) == dropped(*moves, *copies)


def addresses(**towns):
    """Of one company, under the partner numbers that the ids start with."""
    return [
        {"id": id, "partner_id": id[0], **(VELORA, PALLAS, TANNE)[town], "NAME1": VELORA["NAME1"]}
        for id, town in towns.items()
    ]


@pytest.mark.parametrize("level", ["partner", "organisation"])
@pytest.mark.parametrize("between", [{"a1": 0, "a2": 2}, {"a1": 0, "a2": 1, "d1": 1, "d2": 2}])
def test_no_chain_of_clusters_and_addresses_joins_different_partners(level, between):
    records, labels = addresses(b1=0, c1=2, **between), [label("b1", "c1", "different")]
    assert dedupe(records).table["cluster_size"].min() == 2
    result = dedupe(records, labels=labels, level=level)
    partners = [set(each) for each in result.table.group_by("cluster").agg("partner_id")["partner_id"]]
    reached = {"b"}
    for _ in partners:
        reached = reached.union(*(each for each in partners if each & reached))
    assert "c" not in reached
    assert result.review.height and result.table["cluster_size"].max() > 1
    assert dedupe(records[::-1], labels=labels, level=level).table.reverse().equals(result.table)


def test_labels_that_contradict_each_other_through_a_partner_number_are_refused():
    records = addresses(a1=0, a2=1, b1=0, c1=1)
    labels = [label("a1", "b1", "same"), label("a2", "c1", "same"), label("a1", "a2", "different")]
    assert dedupe(records, labels=labels).summary.labels_used == 3
    with pytest.raises(
        InputError, match="'a1', which has the partner number of 'a2', which is the same as 'c1'"
    ):
        dedupe(records, labels=[*labels, label("b1", "c1", "different")])
