"""The review file is for people, and for their spreadsheets."""

import csv
import re

import polars as pl
import pytest

from matcher_server import dedupe
from matcher_server.tables import read_table, write_table
from tests.cli.running import run

PLACE = {"MANDT": "100", "street": "Amselweg 5", "postcode": "10115", "fax": "", "email": ""}
RECORDS = [
    {
        "id": "-1",
        "company": "=Velora Optics GmbH",
        **PLACE,
        "phone": "+49 30 5550123",
        "city": "@Berlin;=1+1",
    },
    {"id": "=2", "company": "Velora Optics AG", **PLACE, "phone": "", "city": " -Berlin"},
    {"id": "3", "company": "Pallas Druck", **PLACE, "street": "Kaistr. 2", "email": "post@pallas.example"},
]


def test_it_has_the_patterns_words_and_only_what_some_pair_has():
    review = dedupe(
        [each | {"Buyer": name} for each, name in zip(RECORDS, ["MK", "JS", "MK"], strict=True)]
    ).review
    assert review.columns[:7] == [
        "left_id",
        "right_id",
        "tenant",
        "probability",
        "pattern",
        "pattern_label",
        "label",
    ]
    assert [name.removeprefix("left_") for name in review.columns[7::2]] == [
        "company",
        "street",
        "postcode",
        "city",
        "phone",
    ]
    assert review["pattern_label"].to_list() == ["Another legal form"]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_no_cell_is_a_formula_and_the_labels_still_find_their_records(suffix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(pl.DataFrame(RECORDS), "in.csv")
    assert run("dedupe", "in.csv", "-o", f"out.{suffix}").code == 0
    review = read_table(path := tmp_path / f"out.review.{suffix}")
    if suffix == "xlsx":
        assert "+49 30 5550123" in review.row(0)
    else:
        lines = path.read_text().splitlines()
        cells = [
            cell for separator in ",;\t" for row in csv.reader(lines, delimiter=separator) for cell in row
        ]
        assert [cell for cell in cells if re.match(r"\s*[=+@-]", cell)] == []
    labelled = dedupe("in.csv", labels=review.with_columns(label=pl.lit("same")))
    assert labelled.table["cluster_size"].to_list() == [2, 2, 1]
