"""A store, or several tables with columns of their own, become one set of clusters."""

from pathlib import Path

import polars as pl
import pytest

from matcher_server import InputError, dedupe, tune
from matcher_server.model.decisions import Decision
from matcher_server.model.records import RecordKey
from matcher_server.store import open_store
from matcher_server.tables import read_table, write_table
from tests.cli.running import run
from tests.invented import partners
from tests.store.databases import location  # noqa: F401

VELORA = {"NAME1": "Velora Optics GmbH", "STRAS": "Amselweg 5", "PSTLZ": "10115", "ORT01": "Berlin"}
PALLAS = {"NAME1": "Pallas Druck AG", "STRAS": "Kaistr. 2", "PSTLZ": "24103", "ORT01": "Kiel"}
VENDORS = [{"LIFNR": "7", **VELORA}, {"LIFNR": "8", **PALLAS}]
CUSTOMERS = [{"KUNNR": "7", "LIFNR": "8", **PALLAS}]
ACCOUNTS = [
    {"id": "7", "Name": "Velora Optics", "Name 2": "GmbH", "Billing Street": "Amselweg 5", "Zip": "10115"}
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in {"lfa1": VENDORS, "kna1": CUSTOMERS, "crm": ACCOUNTS}.items():
        write_table(pl.DataFrame(rows), f"{name}.csv")


def groups(table):
    ids = table.select(
        "cluster", name=table.to_series(0) + ":" + table.to_series(1).str.strip_chars_start("0")
    )
    return sorted(map(sorted, ids.group_by("cluster").agg("name")["name"].to_list()))


def test_each_file_is_a_source_and_equal_numbers_stay_apart():
    assert run("dedupe", "lfa1.csv", "kna1.csv", "crm.csv", "-o", "out.csv", "--mapping", "map.csv").code == 0
    result = read_table("out.csv")
    assert groups(result) == [["crm:7", "vendor:7"], ["customer:7", "vendor:8"]]
    assert result.select(list(VENDORS[0])).head(2).to_dicts() == VENDORS
    assert read_table("map.csv").columns == ["source", "id", "survivor_source", "survivor_id", "cluster"]


def test_two_systems_of_one_layout_go_by_their_files_or_the_names_given():
    Path("us").mkdir()
    write_table(pl.DataFrame([{"LIFNR": "7", **PALLAS}]), "us/lfa1.csv")
    here = Path.cwd().name
    assert groups(dedupe(["lfa1.csv", "us/lfa1.csv"]).table) == [
        [f"{here}-lfa1:7"],
        [f"{here}-lfa1:8", "us-lfa1:7"],
    ]
    assert run("dedupe", "eu=lfa1.csv", "us=us/lfa1.csv", "-o", "out.csv").code == 0
    assert groups(read_table("out.csv")) == [["eu:7"], ["eu:8", "us:7"]]


def test_tables_with_other_headings_give_the_clusters_of_one_table():
    people = partners(900).drop("entity")
    german = {
        "id": "Kundennr",
        "company": "Firma",
        "first_name": "Vorname",
        "last_name": "Name",
        "city": "Ort",
    }
    parts = {
        "a": people[:300],
        "b": people[300:600].rename(german),
        "c": people[600:].rename({"company": "Name"}),
    }
    whole, several = dedupe(people), dedupe(parts)
    assert several.summary.sources == dict.fromkeys("abc", 300)
    both = pl.DataFrame([whole.table["cluster"].alias("whole"), several.table["cluster"]])
    assert both.n_unique() <= 1.01 * min(both["whole"].n_unique(), both["cluster"].n_unique()) < 800


def test_the_review_file_sets_the_same_fields_side_by_side_and_comes_back_as_labels():
    tables = {"erp": VENDORS, "crm": [ACCOUNTS[0] | {"Name 2": "AG"}]}
    review = dedupe(tables).review
    assert sorted(review.select("left_name", "right_name").row(0)) == [
        "Velora Optics AG",
        "Velora Optics GmbH",
    ]
    decided = dedupe(tables, labels=review.with_columns(label=pl.lit("same")))
    assert groups(decided.table) == [["crm:7", "erp:7"], ["erp:8"]]


def test_a_golden_record_has_its_survivors_key_and_one_name():
    accounts = [ACCOUNTS[0] | {"Phone": "030 5550123"}]
    golden = dedupe({"erp": VENDORS, "crm": accounts}, survivors={"*": "source:source=erp"}).survivors
    record = golden.filter(cluster_size=2).row(0, named=True)
    assert (record["source"], record["LIFNR"], record["id"]) == ("erp", "7", None)
    assert (record["NAME1"], record["Name"], record["Phone"]) == (VELORA["NAME1"], None, "030 5550123")


def test_sheets_of_one_workbook_are_sources():
    import xlsxwriter

    with xlsxwriter.Workbook("all.xlsx") as book:
        for name, rows in {"V": VENDORS, "C": CUSTOMERS, "A": ACCOUNTS}.items():
            pl.DataFrame(rows).write_excel(book, name)
    sheets = [f"--sheet={name}" for name in "VCA"]
    assert run("dedupe", "v=all.xlsx", "c=all.xlsx", "a=all.xlsx", *sheets, "-o", "out.csv").code == 0
    assert groups(read_table("out.csv")) == [["a:7", "v:7"], ["c:7", "v:8"]]


def stored(store, *decisions):
    for arguments in (["lfa1.csv"], ["kna1.csv"], ["crm.csv", "--source", "crm"]):
        assert run("load", *arguments, "--store", store).code == 0
    with open_store(store) as opened, opened.writing() as writer:
        writer.decide([Decision(*each) for each in decisions])
    return store


def test_a_stores_decisions_hold_for_whole_partners_and_labels_overrule_them(location):  # noqa: F811
    seven, eight = (RecordKey("", f"{id:010}", "vendor") for id in (7, 8))
    account, customer = RecordKey("", "7", "crm"), RecordKey("", f"{7:010}", "customer")
    store = stored(
        location, (account, eight, "same"), (account, customer, "different"), (seven, eight, "different")
    )
    assert "Labels used: 3 of 3." in run("dedupe", store).stderr
    result = dedupe(store)
    assert groups(result.table) == [["crm:7", "vendor:8"], ["customer:7"], ["vendor:7"]]
    assert (result.summary.labels_used, result.review.height) == (3, 0)
    assert tune(store).summary.labels_used == 3
    labels = [{"left_id": "crm:7", "right_id": "customer:7", "label": "same"}]
    assert groups(dedupe(store, labels=labels).table) == [["crm:7", "customer:7", "vendor:8"], ["vendor:7"]]


def test_a_store_and_a_new_file_meet():
    result = dedupe(
        [stored("partners.db"), [{"Company": "Pallas Druck", "Street": "Kaistraße 2", "City": "Kiel"}]]
    )
    assert groups(result.table) == [["crm:7", "vendor:7"], ["customer:7", "table-2:1", "vendor:8"]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (["lfa1.csv", "lfa1.csv"], "two inputs would both be the source"),
        ({"erp": "partners.db"}, "takes no name"),
        ([], "a table has no columns"),
        ({"a": []}, "a has no records"),
        ({"": VENDORS}, "each source needs a name"),
        ({"a": VENDORS, "b": [{"id": "1", "amount": ""}]}, "b: no column has anything to match"),
        ({"a": VENDORS, "b": [{"id": "1", **VELORA}, {"id": "1", **PALLAS}]}, "b: repeated ids: 1"),
        ({each: [{"MANDT": each, **VENDORS[0]}] for each in ("100", "200")}, "100 shares no tenant"),
    ],
)
def test_tables_that_cannot_be_combined_are_refused_by_name(data, message):
    with pytest.raises(InputError, match=message):
        dedupe(data)


def test_none_in_the_labels_takes_a_stores_decision_back():
    store = stored(
        "partners.db", (RecordKey("", "7", "crm"), RecordKey("", f"{7:010}", "vendor"), "different")
    )
    assert ["crm:7"] in groups(dedupe(store).table)
    result = dedupe(store, labels=[{"left_id": "vendor:7", "right_id": "crm:7", "label": "none"}])
    assert ["crm:7", "vendor:7"] in groups(result.table)
    assert (result.summary.labels_used, result.summary.labels) == (0, 0)


@pytest.mark.parametrize("prefix", ["", "urn:"])
def test_a_label_of_a_renamed_file_is_not_skipped_but_one_of_a_record_that_is_gone_is(prefix):
    accounts = [ACCOUNTS[0] | {"id": f"{prefix}A7"}]
    pairs = [("erp:7", "erp:8"), ("erp:7", f"may:{prefix}A7"), ("erp:7", f"{prefix}gone")]
    labels = [{"left_id": left, "right_id": right, "label": "different"} for left, right in pairs]
    assert dedupe({"erp": VENDORS, "may": accounts}, labels=labels).summary.labels_used == 2
    with pytest.raises(InputError, match=r"the source 'may', but .* write may=FILE"):
        dedupe({"erp": VENDORS, "june": accounts}, labels=labels)
