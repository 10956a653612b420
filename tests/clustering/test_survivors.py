"""Each rule for a golden record's values."""

from functools import partial

import numpy as np
import polars as pl
import pytest

from matcher_server import InputError
from matcher_server.clustering.survivors import Survivors
from matcher_server.tables import find_column
from matcher_server.values.dates import Dates


@pytest.fixture
def survivor(shipped):
    def choose(rule, values, other=None):
        table = pl.DataFrame({"value": values, "other": other or values})
        rules = Survivors(
            table, {"*": rule}, partial(find_column, table.columns), Dates(shipped.vocabulary.lists)
        )
        return rules.of(np.zeros(len(values), np.int64), np.arange(len(values)), [])["value"].item()

    return choose


@pytest.mark.parametrize(
    ("rule", "other", "expected"),
    [
        ("most-common", None, "Bob"),
        ("longest", None, "Robert"),
        ("source:other=CRM,erp", ["web", "ERP", "web", "crm", "crm"], "Robert"),
        ("latest:other", ["2024-05-01", "2023-01-01", "", "2022-01-01", "2025-01-01"], "Rob"),
    ],
)
def test_each_rule_picks_its_value_and_never_a_blank(survivor, rule, other, expected):
    assert survivor(rule, ["Rob", "Bob", "Bob", "Robert", " " * 9], other) == expected


def test_ties_go_to_the_lowest_id(survivor):
    assert survivor("longest", ["Tom", "Tim"]) == "Tom"


@pytest.mark.parametrize(
    "dates",
    [
        ["13/01/2024", "01/02/2024"],
        ["01/13/2024", "02/01/2024"],
        ["31.12.2023", "1.1.2024"],
        ["00000000", "20240101"],
        ["20240101090000", "20240101100000"],
        ["2024-01-01 9:30", "2024-01-01 10:05"],
        ["2024-01-01 12:30 AM", "2024-01-01 1:05 AM"],
        ["2024-01-01 11:30 am", "2024-01-01 1:05 pm"],
    ],
)
def test_latest_goes_by_time_not_by_spelling(survivor, dates):
    assert survivor("latest:other", ["old", "new"], dates) == "new"


@pytest.mark.parametrize(
    ("rule", "other", "message"),
    [
        ("newest", None, "unknown survivor rule 'newest'"),
        ("latest:changed", None, "unknown column 'changed'"),
        ("latest:other", ["03/04/2024", "04/03/2024"], "cannot tell day from month"),
        ("latest:other", ["2024-01-01", "yesterday"], "data row 2: 'yesterday' is not a date"),
        ("source:other=cmr", ["crm", "erp"], "none of the sources cmr"),
    ],
)
def test_a_rule_that_cannot_be_followed_is_refused(survivor, rule, other, message):
    with pytest.raises(InputError, match=message):
        survivor(rule, ["a", "b"], other)
