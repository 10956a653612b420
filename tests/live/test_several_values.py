"""Fields with several values, identifiers of several kinds, the record's country, and fields of a kind."""

import pytest

from matcher_server import InputError, Matcher, dedupe, link
from matcher_server.rules.folder import copy_shipped_rules
from matcher_server.testing import MatcherWithExit
from matcher_server.values.several import values_in_cell
from tests.small_rules import ids

VELORA = {"company": "Velora Optics GmbH", "street": "Amselweg 5", "postcode": "10115"}
IBAN, OTHER_IBAN = "DE89 3704 0044 0532 0130 00", "FR14 2004 1010 0505 0001 3M02 606"


@pytest.fixture(scope="module")
def compare():
    return Matcher().compare


@pytest.mark.parametrize(
    ("cell", "count"),
    [
        ("030 5550 123; 0171 5550 456", 2),
        ("030 5550 123 / 0171 5550 456", 2),
        ("(617) 555-0100 or (617) 555-0199, 617 555 0142", 3),
        ("+49 30 5550123 +49 171 5550456", 2),
        ("ida@b.example post@b.example", 2),
        ("ida@b.example,post@b.example", 2),
        ("+49 (0) 7121 / 5550123", 1),
        ("617-555-0100, ext. 4", 1),
        ("Hale, Ida <ida@b.example>", 1),
        ("12.345.678/0001-95", 1),
    ],
)
def test_a_cell_is_split_only_between_whole_values(cell, count):
    assert len(values_in_cell(cell)) == count


@pytest.mark.parametrize(
    "rows",
    [
        [{"phone": ["030 5550 123", "0171 5550 456"]}],
        [{"phone": "030 5550 123 | 0171 5550 456"}],
        [{"TELF1": "030 5550 123", "TELF2": "0171 5550 456"}],
        [{"Phone 1 - Value": "030 5550 123", "Phone 2 - Value": "0171 5550 456"}],
        [{"phone": "030 5550 123"}, {"phone": "0171 5550 456"}, {"phone": None}],
    ],
)
def test_every_phone_finds_its_record_however_they_are_given(rows):
    matcher = Matcher([{"id": "1", **VELORA, **row} for row in rows])
    for phone in ("0305550123", "+49 171 5550456", ["089 7770 999", "0171/5550456"]):
        assert [hit.grades["phone"] for hit in matcher.search({"phone": phone}).matches] == ["A"]
    assert ids(matcher.search(VELORA, filter={"phone": "0171 5550 456"})) == ["1"]


def test_a_switchboard_does_not_hide_the_number_beside_it():
    staff = [{"id": str(at), "phone": ["030 5550 100", f"0171 77{at * 3571:06}"]} for at in range(1, 40)]
    compare = Matcher(staff).compare
    assert compare(staff[0], {"phone": "030 5550 100"}).grades["phone"] == "-"
    assert compare(staff[0], staff[0]).grades["phone"] == "A"
    assert compare(staff[0], staff[20]).grades["phone"] == "F"


@pytest.mark.parametrize("column", ["company", "name"])
def test_another_name_finds_its_partner(column):
    matcher = Matcher([{"id": "1", column: "Velora Optics GmbH", "Trading name": "Brillenhaus Kranz"}])
    for name in ("Velora Optics", "Brillenhaus Kranz"):
        assert [hit.probability for hit in matcher.search({"company": name}).matches] == [1]


def test_international_versions_are_one_record_and_other_rows_under_one_id_are_refused():
    rows = [
        {"ADDRNUMBER": "9", "NATION": "", "NAME1": "Aoba", "NAME2": "Precision", "CITY1": "Tokyo"},
        {"ADDRNUMBER": "9", "NATION": "K", "NAME1": "青葉精機", "NAME2": None, "CITY1": "東京都"},
    ]
    matcher = Matcher(rows)
    assert len(matcher) == 1
    for name in ("Aoba Precision", "青葉精機"):
        assert [hit.grades for hit in matcher.search({"company": name}).matches] == [{"company": "A"}]
    with pytest.raises(InputError, match="repeated ids: 0000000009; their rows differ in company"):
        Matcher([row | {"NATION": ""} for row in rows])


def test_a_joined_export_comes_back_row_for_row():
    bank = {"LIFNR": "1", **VELORA, "BANKL": "37040044"}
    rows = [bank | {"BANKN": "532013000"}, {"LIFNR": "2", **VELORA}, bank | {"BANKN": "8877665"}]
    result = dedupe(rows)
    assert result.table.select("BANKN", "cluster", "cluster_size").rows() == [
        (row.get("BANKN"), "0000000001", 2) for row in rows
    ]
    assert link(rows, [{"id": "x", "company": "Orbit Dental"}]).unmatched_left.height == 3


@pytest.mark.parametrize(
    ("left", "right", "grade"),
    [
        ({"STCD1": "21/815/08150"}, {"STCEG": "DE204060801"}, "?"),
        ({"tax_id": "21/815/08150"}, {"tax_id": "DE204060801"}, "?"),
        ({"STCD1": "512-44-7788"}, {"STCD2": "04-3771920"}, "?"),
        ({"STCEG": "ATU13585627"}, {"STCEG": "DE204060801"}, "?"),
        ({"STCD2": "04-3771920"}, {"tax_id": "043771920"}, "A"),
        ({"STCD2": "04-3771920"}, {"tax_id": "86-1153344"}, "F"),
        ({"STCD1": "21/815/08150"}, {"TAXTYPE": "DE1", "TAXNUM": "143/260/70311"}, "F"),
        ({"STCEG": "DE204060801"}, {"tax_id": "811907980"}, "F"),
        ({"STCD1": "732 829 320 00074"}, {"STCEG": "FR44732829320"}, "A"),
        ({"STCD1": "732 829 320 00074"}, {"STCD2": "732829320"}, "A"),
        ({"STCD1": "732 829 320 00074"}, {"STCD1": "732 829 320 00413"}, "F"),
        ({"STCD1": "552 100 554 00013"}, {"STCEG": "FR44732829320"}, "F"),
        ({"STCD3": "27AAPFU0939F1ZV"}, {"tax_id": "AAPFU0939F"}, "A"),
        ({"STCEG": "NL004495445B01"}, {"tax_id": "004495445"}, "A"),
        ({"STCEG": "CHE-116.281.710 MWST"}, {"tax_id": "CHE116281710"}, "A"),
        ({"STCD1": "21/815/08150", "STCEG": "DE204060801"}, {"tax_id": ["DE 204 060 801"]}, "A"),
    ],
)
def test_tax_numbers_conflict_only_with_their_own_kind(compare, left, right, grade):
    assert compare(left, right).grades["tax_id"] == compare(right, left).grades["tax_id"] == grade
    if grade == "A":
        assert ids(Matcher([{"id": "1", **left}]).search(right)) == ["1"]


@pytest.mark.parametrize(
    "account", [{"IBAN": [OTHER_IBAN, f"IBAN {IBAN}"]}, {"BANKL": "37040044", "BANKN": "0532013000"}]
)
def test_a_shared_bank_account_is_a_suspect_whatever_else_differs_and_merges_nobody(account):
    records = [
        {"id": "1", **VELORA, "tax_id": "DE204060801", "iban": IBAN},
        {"id": "2", "first_name": "Ida", "last_name": "Hale", "tax_id": "DE811907980", **account},
    ]
    (hit,) = Matcher(records).check(records[1]).matches
    assert (hit.outcome, hit.label) == ("suspect", "Same bank account")
    result = dedupe(records)
    assert (result.summary.counts["partners"], result.review["pattern"].to_list()) == (2, [hit.pattern])


def test_the_same_account_number_at_another_bank_is_another_account(compare):
    assert compare({"iban": IBAN}, {"BANKL": "10070000", "BANKN": "532013000"}).grades["iban"] == "F"


def test_too_many_values_are_refused():
    with pytest.raises(InputError, match="21 values for city, and may have 20"):
        Matcher().check({"city": [f"town {at}" for at in range(21)]})


def test_a_cleaner_may_see_the_country_and_runs_once_per_value_and_country(tmp_path):
    copy_shipped_rules(config := tmp_path / "rules")
    (tmp_path / "plate.py").write_text(
        "from matcher_server.plugins import ByCountry, hookimpl\n"
        "@hookimpl\n"
        "def register_cleaners(settings):\n"
        "    def clean(text, country):\n"
        "        settings['calls'].append((text, country))\n"
        "        return country + text.lower()\n"
        "    return {'plate': ByCountry(clean)}\n"
    )
    with (config / "matcher.toml").open("a") as file:
        file.write('[fields.plate]\nkind = "code"\ncleaner = "plate"\n')
    records = [{"plate": "K7", "country": country} for country in ("Germany", "DE", "AT", "", "AT")]
    matcher = MatcherWithExit(
        tmp_path / "plate.py", records, settings={"calls": (calls := [])}, config=config
    )
    assert sorted(calls) == [("K7", ""), ("K7", "at"), ("K7", "de")]
    assert ids(matcher.search({"plate": "K7", "country": "Austria"})) == ["3", "5"]


@pytest.mark.parametrize(
    ("country", "date"), [("GB", "1981-09-04"), ("US", "1981-04-09"), ("", "1981-04-09")]
)
def test_a_date_is_read_as_its_country_writes_it(compare, country, date):
    record = {"birth_date": "04/09/1981", "country": country}
    assert compare(record, record).fields["birth_date"].left == date


def test_one_short_block_adds_a_field_to_search_check_and_dedupe(tmp_path):
    copy_shipped_rules(config := tmp_path / "rules")
    with (config / "matcher.toml").open("a") as file:
        file.write('[fields.duns]\nkind = "identifier"\ncolumns = ["D-U-N-S Number"]\n')
    records = [
        {"id": "1", "name": "Velora Optics", "city": "Berlin", "D-U-N-S Number": "15-048-3782"},
        {"id": "2", "name": "Velora Optiks", "city": "Ulm", "D-U-N-S Number": "150483782"},
        {"id": "3", "name": "Orbit Dental", "city": "Ulm", "D-U-N-S Number": "804735132"},
    ]
    matcher = Matcher(records, config)
    assert ids(matcher.search({"duns": "150483782"})) == ["1", "2"]
    assert [(hit.id, hit.outcome) for hit in matcher.check(records[0]).matches] == [("2", "pass")]
    assert dedupe(records, config=config).table["cluster"].to_list() == ["1", "1", "3"]
