"""Addresses and dates as files hold them, and the verdicts on them. The answers are model-labelled."""

import polars as pl
import pytest

from matcher_server import Matcher
from matcher_server.columns.files import read_partners

FIRM = {"company": "Velora Optics"}


@pytest.fixture(scope="module")
def partners():
    with Matcher([{"id": "1", **FIRM}]) as matcher:
        yield matcher


def firm(address):
    return FIRM | (address if isinstance(address, dict) else {"street": address})


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Amselweg 5, 26122 Oldenburg", {"street": "Amselweg", "house_number": "5", "zip": "26122"}),
        ("Amselweg 5, 26122 Oldenburg", {"street": "Amselweg 5", "PLZ/Ort": "26122 Oldenburg", "Land": "DE"}),
        (
            "Elm House, 7 Kiln Lane, Otley, LS21 1AB",
            {"Address 1": "Elm House", "Address 2": "7 Kiln Ln", "Address 3": "Otley", "zip": "LS21 1AB"},
        ),
        ("Apartado de Correos 31, 47080 Valladolid", {"po_box": "31", "city": "Valladolid"}),
        ("名古屋市中区栄2丁目4-6", {"street": "中区栄2-4-6", "city": "名古屋"}),
        ("3/80 Wattle St, Ultimo NSW 2007", "Unit 3, 80 Wattle Street, Ultimo, New South Wales, 2007"),
    ],
)
def test_one_address_passes_however_it_is_laid_out(partners, left, right):
    assert partners.compare(firm(left), firm(right)).outcome == "pass"


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Amselweg 5, 26122 Oldenburg", "Amselweg 5, 94032 Passau"),
        ("Amselweg 5, Oldenburg", "Amselweg 5 Passau"),
        ("Amselweg 5, 26122", "Amselweg 5, 94032"),
        ("48 Cedar St, Salem, OR 97301", "48 Cedar St, Salem, MA 01970"),
        ("1200 Cedar Ave, Salem, OR 97301", "1800 Cedar Ave, Salem, OR 97301"),
        ("B.P. 31, 21000 Dijon", "B.P. 31, 59000 Lille"),
        ("B.P. 31, 21000 Dijon", "B.P. 407, 59000 Lille"),
        ("9 Alder Rd, Perth, UK", "9 Alder Rd, Perth, Australia"),
        ("Amselweg 5, 67433 Neustadt", "Amselweg 5, 23730 Neustadt"),
        ("杭州市文三路90号", "南京市文三路90号"),
    ],
)
def test_a_name_at_another_address_does_not_pass(partners, left, right):
    assert partners.compare(firm(left), firm(right)).outcome != "pass"


def test_a_shared_phone_outweighs_another_house_number(partners):
    left, right = (firm(f"{number} Cedar Ave, Salem") | {"phone": "503 555 0177"} for number in (120, 126))
    assert partners.compare(left, right).outcome == "pass"


@pytest.mark.parametrize(
    ("other", "country", "expected"),
    [
        ("23/11/1975", "US", "1981-09-04"),
        ("11/23/1975", "GB", "1981-04-09"),
        ("01/02/1975", "GB", "1981-09-04"),
        ("01/02/1975", "US", "1981-04-09"),
    ],
)
def test_a_column_of_dates_shows_its_order_before_the_country_does(shipped, other, country, expected):
    table = pl.DataFrame({"name": ["Ida Hale", "Uwe Roth"], "dob": ["04/09/1981", other], "country": country})
    file, place = read_partners(table, shipped.vocabulary), shipped.cleaning.positions["birth_date"]
    record = table.row(0, named=True)
    assert shipped.cleaning.table(file.records).columns[place].texts()[0] == expected
    assert shipped.cleaning.record(record, file.mapping.fields(record))[0][place] == expected


@pytest.mark.parametrize(
    ("heading", "values", "kind"),
    [
        ("Born", ["29685", "31002", "25110"], "birth_date"),
        ("extra", ["29685", "31002", "25110"], "postcode"),
        ("Sitz", ["Peru", "Magyarország", "Kenia"], "country"),
        ("extra", ["Rua dos Ipês 14", "ul. Polna 8", "Calle Olmos 4"], "street"),
    ],
)
def test_values_say_what_a_column_is(shipped, heading, values, kind):
    table = pl.DataFrame({"name": ["Ida Hale", "Uwe Roth", "Eva Lund"], heading: values})
    assert read_partners(table, shipped.vocabulary).readings[1].kind == kind


@pytest.mark.parametrize(("line", "kind"), [("Suite {}", "street"), ("{} House", "text")])
def test_a_second_line_that_only_names_buildings_is_evidence_of_its_own(shipped, line, kind):
    labels = range(30) if kind == "street" else ("Elm" + "a" * length for length in range(30))
    lines = {"address 1": "7 Kiln Lane", "address 2": [line.format(label) for label in labels]}
    table = pl.DataFrame({**FIRM, **lines, "city": "Otley"})
    assert read_partners(table, shipped.vocabulary).readings[2].kind == kind
