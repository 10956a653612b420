"""Every value that is typed into one cell counts, and keeps its bank."""

import pytest

from matcher_server import Matcher
from matcher_server.columns.files import read_partners
from matcher_server.pipeline.rulebook import load_rulebook
from matcher_server.tables import as_table

DE, GB, MD = "DE89 3704 0044 0532 0130 00", "GB29 NWBK 6016 1331 9268 19", "MD24 AG00 0225 1000 1310 4168"


def grade(field, stored, asked):
    return Matcher().compare(stored, asked).grades[field]


@pytest.mark.parametrize(
    "cell",
    [
        "Phone: (207) 555-0101 Fax: (207) 555-0199 Mobile: (207) 555-0151",
        "Tel. 207 555 0101 ext. 4 Cell 207 555 0151",
        "T: 207-555-0101 M: 207-555-0151",
    ],
)
def test_a_word_starts_another_phone_number(cell):
    for number in ("207 555 0101", "207 555 0151"):
        assert grade("phone", {"phone": cell}, {"phone": number}) == "A"


@pytest.mark.parametrize(
    "cell", [f"{DE} {GB} {MD}", " ".join(each.replace(" ", "") for each in (MD, DE, GB))]
)
def test_a_space_is_enough_between_ibans(cell):
    assert [grade("iban", {"iban": cell}, {"iban": each}) for each in (DE, GB, MD)] == ["A"] * 3


@pytest.mark.parametrize(("banks", "bank"), [("37040044", "37040044"), ("37040044; 20050550", "20050550")])
def test_every_account_in_a_cell_has_its_bank(banks, bank):
    stored = {"BANKL": banks, "BANKN": "532013000; 1234567"}
    assert grade("iban", stored, {"BANKL": bank, "BANKN": "1234567"}) == "A"
    assert grade("iban", stored, {"BANKL": "50010517", "BANKN": "1234567"}) == "F"


@pytest.mark.parametrize(("answer", "is_country"), [("No", False), ("NO", True)])
def test_a_column_of_answers_is_no_country(answer, is_country):
    records = [{"name": name, "Track 1099": answer} for name in ("Velora", "Orbit")]
    file = read_partners(as_table(records), load_rulebook().vocabulary)
    assert (file.readings[1].kind == "country") == is_country
