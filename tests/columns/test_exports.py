"""The usual exports are read rightly, and alike by every command."""

import polars as pl
import pytest

from matcher_server import Matcher, dedupe
from matcher_server.columns.sampling import sample_rows
from matcher_server.runtime.digests import digest
from tests.cli.running import run
from tests.invented import partners

VALUES = {
    "tenant": ["100", "100", "100"],
    "id": ["700011", "700012", "700013"],
    "names": ["Velora Optics GmbH", "Velora Optics", "Orbit Dental Inc."],
    "street": ["Amselweg 5", "Amselweg 5", "3 Dock Road"],
    "postcode": ["10115", "10115", "97301"],
    "city": ["Berlin", "Berlin", "Salem"],
    "phone": ["030 5550123", "030 5550123", "503 555 0177"],
    "constant": ["Kranz Holding Co"] * 3,
    "parent": ["Kranz Holding Co", "Kranz Holding Co", "Ostwerk Trading Ltd"],
    "number": ["3", "1", "2"],
}
EXPORTS = {
    "SAP, English": "Client=tenant|Supplier=id|Name=names|Name 2=blank|Street=street|"
    "Postal Code=postcode|City=city",
    "SAP, German": "Mandant=tenant|Kreditor=id|Name 1=names|Straße=street|"
    "PLZ=postcode|Ort=city|Telefon-1=phone",
    "SAP, OData": "BusinessPartner=id|Supplier=number|OrganizationBPName1=names|StreetName=street|"
    "PostalCode=postcode|CityName=city",
    "SAP, BUT000": "CLIENT=tenant|PARTNER=id|NAME_ORG1=names|STREET=street|POST_CODE1=postcode|CITY1=city",
    "own headings": "Kundennr.=id|Kunde=names|Anschrift=street|PLZ=postcode|Ort=city|Telefon=phone",
    "Salesforce": "Account Name=names|Parent Account=parent|Billing Street=street|Billing City=city|"
    "Billing Zip/Postal Code=postcode|Account ID=id",
    "Dynamics 365": "Company=constant|Vendor account=id|Name=names|Street=street|"
    "ZIP/postal code=postcode|City=city",
    "Business Central": "No.=id|Name=names|Address=street|Post Code=postcode|City=city|Phone No.=phone",
    "NetSuite": "Internal ID=id|Name=names|Primary Subsidiary=constant|"
    "Billing Address 1=street|Billing Zip=postcode",
    "QuickBooks": "Vendor=names|Main Phone=phone|Street Address=street|City=city|Zip=postcode",
}


@pytest.mark.parametrize("export", EXPORTS)
def test_every_command_takes_the_same_id_tenant_and_fields(export, tmp_path):
    holds = dict(each.split("=") for each in EXPORTS[export].split("|"))
    table = pl.DataFrame({column: VALUES.get(kind, [""] * 3) for column, kind in holds.items()})
    table.write_csv(file := tmp_path / "export.csv")
    ids = VALUES["id"] if "id" in holds.values() else ["1", "2", "3"]
    tenant = "100" if "tenant" in holds.values() else None
    result, matchers = dedupe(file), [Matcher(file)]
    assert [(id or "").lstrip("0") for id in result.table["matched_id"]] == [ids[1], ids[0], ""]
    if "id" in holds.values():
        assert run("load", file, "--store", tmp_path / "store.db").code == 0
        matchers.append(Matcher(tmp_path / "store.db"))
    for matcher in matchers:
        assert matcher.columns == result.summary.columns
        hits = matcher.search({"name": "Velora Optics", "street": "Amselweg 5"}, tenant=tenant).matches
        assert [(hit.id.lstrip("0"), hit.probability) for hit in hits] == [(ids[0], 1), (ids[1], 1)]


def test_a_command_shows_the_columns_and_takes_a_correction(tmp_path):
    (file := tmp_path / "file.csv").write_text("Nr,Wer\n7,Quillfeather\n")
    done = run("search", file, "name=Quillfeather", "--column", "Wer=name", "--show-columns")
    assert done.stdout.splitlines()[2].startswith("7 ")
    assert ["Wer", "name", "as", "you", "said"] in [line.split() for line in done.stderr.splitlines()]


def test_a_customer_number_that_several_contacts_share_is_no_id():
    rows = [{"Customer No": "700011", "last_name": name} for name in ("Hale", "Roe")]
    assert Matcher(rows).get("2") == rows[1]


def test_digests_and_samples_are_the_same_under_any_version_of_any_library():
    assert digest(["velora"]) == 0x1EE405FAD1AAE548
    table = partners(3000).drop("entity")
    for count in (50, 2000):
        assert sample_rows(table, count).equals(sample_rows(table.reverse(), count))
