"""No file and no request replaces a record of another kind, or leaves a record without its name."""

import pytest

from matcher_server import InputError, Matcher
from tests.cli.running import run


@pytest.fixture
def load(tmp_path):
    def load(lines, *options):
        (tmp_path / "file.csv").write_text(lines.replace(" / ", "\n"))
        return run("load", tmp_path / "file.csv", "--store", load.store, *options)

    def accepted(*files):
        for lines in files:
            assert (result := load(lines)).code == 0, result.stderr

    load.store, load.all = tmp_path / "store.db", accepted
    return load


def sources(store, query):
    with Matcher(store) as matcher:
        return [hit.source for hit in matcher.search(query).matches]


VENDOR = "Vendor,Name 1 / 70001,Velora AG"
ADDRESS = "BusinessPartner,AddressID,FullName / 1000001,22001,Velora AG"


@pytest.mark.parametrize(
    ("company", "contact", "source"),
    [
        (ADDRESS, "AddressID,Person,FirstName,LastName / 22001,33001,Ida,Brandt", "contact"),
        (VENDOR, "Contact ID,Vendor,First name,Last name / K0012,70001,Ida,Brandt", "vendor-contact"),
        (VENDOR, "Vendor,Contact person,First name,Last name / 70001,12,Ida,Brandt", "vendor-contact"),
        (VENDOR, "Kreditor;Ansprechpartner;Vorname;Nachname / 70001;12;Ida;Brandt", "vendor-contact"),
    ],
)
def test_a_contact_is_stored_beside_its_company(load, company, contact, source):
    load.all(company, contact, contact, company)
    assert len(sources(load.store, {"name": "Velora"})) == 1
    assert sources(load.store, {"last_name": "Brandt"}) == [source]


@pytest.mark.parametrize(
    ("lines", "source"),
    [
        ("Vendor,Name 1,Contact person / 70001,Velora AG,Ida Brandt", "vendor"),
        ("Vendor,Name 1,Contact ID / 70001,Velora AG,K0012", "vendor"),
        ("Customer,Person,First name,Last name / 501,1,Ida,Velora / 502,0,Otto,Kern", "customer"),
        ("Contact ID,First name,Last name / K0012,Ida,Velora", None),
    ],
)
def test_a_contacts_heading_alone_makes_no_contact(load, lines, source):
    load.all(lines)
    assert sources(load.store, {"name": "Velora"}) == [source]


@pytest.mark.parametrize(
    ("first", "second", "why"),
    [
        ("Vendor,Name 1 / 7,Brandt AG", "Vendor,Role,First name,Last name / 7,Buyer,Ida,Brandt", "a contact"),
        ("Vendor,First name,Last name / 7,Ida,Brandt", "Vendor,Name 1 / 7,Brandt AG", "a contact"),
        ("LIFNR,NAME1 / 7,Velora AG", "LIFNR,BANKS,BANKL,BANKN / 7,DE,37040044,532013000", "has no name"),
        ("LIFNR,NAME1 / 7,Velora AG", "Kreditor,Name 1 / 7,Velora AG", "stored twice"),
        ("Kreditor,Name 1 / 7,Velora AG", "LIFNR,NAME1 / 7,Velora AG", "stored twice"),
        (
            "No.,Name,Vendor Posting Group / 10000,Velora Ltd,DOM",
            "No.,Name,Customer Posting Group / 10000,Tanne Ltd,DOM",
            "another table",
        ),
        (
            "No.,Name / 1,Velora / 2,Orbit / 3,Quill",
            "No.,Name / 1,Tanne / 2,Nordwerk / 3,Kranz",
            "another table",
        ),
    ],
)
def test_a_file_that_would_lose_or_double_a_record_is_refused(load, first, second, why):
    load.all(first)
    refused = load(second)
    assert refused.code == 2 and why in refused.stderr
    assert "0 new or changed" in load(first).stderr + load(first).stdout


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Vendor,Name / 7,Dr. Ida Brandt", "Vendor,First name,Last name / 7,Ida,Brandt"),
        ("Vendor,Name 1 / 7,Velora AG", "Vendor,First name,Last name / 8,Ida,Brandt"),
        ("No.,Name / 1,Velora / 2,Orbit", "No.,Name / 1,Tanne"),
        ("No.,Name / 1,Velora / 2,Orbit", "No.,Name,City / 1,Velora Optics,Ulm / 2,Orbit,Bern"),
        ("LIFNR,KUNNR,NAME1 / 7,,Velora / ,8,Tanne", "KUNNR,NAME1 / 8,Tanne AG"),
        ("PARNR,KUNNR,NAMEV,NAME1 / 1,9,Ida,Brandt", "PARNR,LIFNR,NAMEV,NAME1 / 1,9,Otto,Kern"),
    ],
)
def test_updates_and_additions_are_accepted(load, first, second):
    load.all(first, second)


def test_a_stated_id_replaces_whatever_the_names_are(load):
    load.all("No.,Name / 1,Velora")
    assert load("No.,Name,City / 1,Tanne,Ulm", "--column", "No.=id").code == 0


def test_a_named_source_keeps_each_number_to_its_kind(load):
    assert load("LIFNR,KUNNR,NAME1,ORT01 / 7,,Velora Optics,Ulm / ,8,Tanne,Ulm", "--source", "erp").code == 0
    refused = load("LIFNR,KUNNR,NAME1 / ,7,Nordwerk / 8,,Zed", "--source", "erp")
    assert refused.code == 2 and "of the kind 'vendor'" in refused.stderr
    customer = {"KUNNR": "7", "NAME1": "Velora Optics", "ORT01": "Ulm"}
    with Matcher(load.store) as matcher:
        assert [hit.id for hit in matcher.check(customer, source="erp").matches] == ["0000000007"]
        with pytest.raises(InputError, match="of the kind 'vendor'"):
            matcher.upsert(customer, source="erp")
        matcher.upsert({"LIFNR": "8", "NAME1": "Zed"})
        assert matcher.get("8", source="erp")["NAME1"] == "Tanne"


def test_contacts_of_different_kinds_of_record_stay_apart(load):
    load.all("PARNR,KUNNR,NAMEV,NAME1 / 1,9,Ida,Brandt")
    with Matcher(load.store) as matcher:
        matcher.upsert({"ADDRNUMBER": "9", "PERSNUMBER": "1", "NAME_LAST": "Kern"})
        matcher.upsert({"LIFNR": "9", "PARNR": "1", "NAME_LAST": "Roe"})
        assert len(matcher) == 3
        with pytest.raises(InputError, match="of the kind 'address'"):
            matcher.upsert({"PARTNER": "9", "PERSNUMBER": "1", "NAME_LAST": "Hale"})


def test_a_request_may_not_store_a_number_with_other_zeros(load):
    load.all("LIFNR,NAME1,ORT01 / 7,Velora Optics,Ulm")
    same = {"Kreditor": "7", "NAME1": "Velora Optics", "ORT01": "Ulm"}
    with Matcher(load.store) as matcher:
        assert matcher.check(same).matches == []
        with pytest.raises(InputError, match="spelt '0000000007'"):
            matcher.upsert(same)


def test_a_file_that_passes_over_a_number_does_not_change_how_requests_are_keyed(load):
    load.all(
        "Customer,CustomerName,Supplier / 501,Kunde A, / 502,Kunde B,7",
        "BusinessPartner,Customer,Supplier,OrganizationBPName1 / 1000001,501,,Velora / 1000002,,7,Tanne",
    )
    with Matcher(load.store) as matcher:
        matcher.upsert({"Supplier": "9", "Customer": "501", "SupplierName": "Zed"}, {"Supplier": "7"})
        matcher.upsert({"Supplier": "7", "BusinessPartner": "1000002", "OrganizationBPName1": "Tanne SA"})
        assert (len(matcher), matcher.get("501")["CustomerName"]) == (6, "Kunde A")
