"""The server answers the requests that the ABAP examples build."""

import re
from contextlib import closing

import pytest

from tests import test_docs
from tests.server.harness import Server, ids, matcher

CLIENT = test_docs.read("examples/abap/zcl_matcher_client.clas.abap")
FIELDS, OTHERS = (
    re.findall(r"^ +([a-z]\w+) +TYPE", re.search(rf"BEGIN OF {name},(.*?)END OF", CLIENT, re.S)[1], re.M)
    for name in ("ty_fields", "ty_record")
)
PLACE = {"STREET": "Frachtweg", "HOUSE_NUM1": "2", "POST_CODE1": "20457", "CITY1": "Hamburg", "COUNTRY": "DE"}
COMPANY = {"NAME1": "Nordwerk Logistik GmbH", **PLACE}
IDA, OLE = (
    {**COMPANY, "NAME_FIRST": first, "NAME_LAST": last} for first, last in [("Ida", "Kranz"), ("Ole", "Voss")]
)


def test_the_rules_know_every_field_that_the_abap_sends(shipped):
    asked_for = re.findall(
        r"fieldname = '(\w+)'", test_docs.read("examples/abap/zcl_matcher_address_search.clas.abap")
    )
    assert asked_for and set(asked_for) <= set(map(str.upper, FIELDS))
    assert not shipped.mapping.unmapped(tuple(FIELDS))


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sap")
    matcher("load", "-", "--store", folder / "sap.db", input=b"MANDT,ADDRNUMBER,NAME1\n")
    blank = dict.fromkeys(map(str.upper, OTHERS + FIELDS), "")
    vendor = blank | {"ADDRNUMBER": "0000004711", "IN_LFA1": "X"}
    records = [
        vendor | COMPANY | {"ADDR_TYPE": "1"},
        vendor | IDA | {"ADDR_TYPE": "3", "PERSNUMBER": "0000000031"},
        vendor | OLE | {"ADDR_TYPE": "3", "PERSNUMBER": "0000000032"},
        blank | COMPANY | {"ADDR_TYPE": "1", "ADDRNUMBER": "0000004712", "IN_KNA1": "X"},
    ]
    with closing(Server(folder, folder / "sap.db")) as server:
        http = server.http()
        assert http.post("upsert", {"MANDT": "100", "RECORDS": records})[0] == 200
        yield lambda op, **request: http.post(op, {"MANDT": "100", "LIMIT": 50, **request})[1]


@pytest.mark.parametrize(
    ("record", "filter", "expected"),
    [
        (COMPANY, {"ADDR_TYPE": ["1"]}, ["0000004711", "0000004712"]),
        (COMPANY, {"ADDR_TYPE": ["1"], "IN_KNA1": "X"}, ["0000004712"]),
        (COMPANY, {"ADDR_TYPE": ["1"], "IN_BUT000": "X"}, []),
        (COMPANY | {"ADDRNUMBER": "0000004711"}, {"ADDR_TYPE": ["1"]}, ["0000004712"]),
        (IDA, {"ADDR_TYPE": ["2", "3"]}, ["0000004711/0000000031"]),
        (IDA | {"ADDRNUMBER": "0000004711", "PERSNUMBER": "0000000031"}, {"ADDR_TYPE": ["3"]}, []),
    ],
)
def test_a_check_keeps_to_the_address_types_and_objects(ask, record, filter, expected):
    assert ids(ask("check", RECORD=record, FILTER=filter, THRESHOLD=0.8)) == expected
