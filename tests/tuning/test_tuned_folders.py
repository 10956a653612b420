"""A tuned folder works as it is, can be edited, and is never overwritten once it has been."""

import random
import shutil

import polars as pl
import pytest

from matcher_server import InputError, Matcher, dedupe, tune
from matcher_server.rules.folder import read_rules
from tests.cli.running import run
from tests.invented import pairs_sharing, partners, with_slip, word

PARTNERS = partners(500)
RECORDS = PARTNERS.drop("entity")


def products(count):
    dice, rows = random.Random(1), []
    for number in range(count):
        title, ean = f"{word(dice)} {dice.choice(['drill', 'lamp'])}", str(dice.randrange(10**12, 10**13))
        rows.append({"Titel": title, "EAN": ean, "Größe": dice.choice("SML"), "entity": str(number)})
        if dice.random() < 0.3:
            rows.append(rows[-1] | {"Titel": with_slip(dice, title)})
    return pl.DataFrame(rows).with_columns(id=pl.int_range(pl.len()).cast(pl.String))


@pytest.fixture(scope="module")
def tuning():
    return tune(RECORDS)


@pytest.fixture
def folder(tuning, tmp_path):
    tuning.save(tmp_path / "rules")
    return tmp_path / "rules"


def pin_all(folder):
    path = folder / "duplicate/patterns.toml"
    before, title, rest = path.read_text("utf-8").partition("marks.\n")
    path.write_text(before + title + rest.replace("#: ", ""), "utf-8")


@pytest.mark.parametrize(
    "table",
    [
        PARTNERS.rename({"last_name": "col 1", "city": 'the "place"', "phone": "電話"}),
        PARTNERS.select("id", "entity", Lieferant="company").drop_nulls(),
        PARTNERS.select("id", "entity", "first_name", "last_name").drop_nulls(),
        products(40),
        products(400),
    ],
    ids=["odd headings", "company names", "names only", "few products", "products"],
)
def test_the_saved_rules_give_the_self_tuned_result(table, tmp_path):
    records = table.drop("entity")
    tuned = dedupe(records)
    found, true = pairs_sharing(tuned.table, "cluster"), pairs_sharing(table, "entity")
    assert len(found & true) >= 0.9 * max(len(found), len(true))
    tuned.tuning.save(tmp_path)
    assert run("validate", tmp_path).code == 0
    again = dedupe(records, config=tmp_path)
    assert again.table.equals(tuned.table)
    assert again.review.equals(tuned.review)
    matcher, row = Matcher(records, tmp_path), tuned.table.filter(cluster_size=2).row(0, named=True)
    assert row["matched_id"] in [hit.id for hit in matcher.check(matcher.get(row["id"])).matches]


def test_the_commonest_patterns_can_be_pinned_but_outrank_no_veto(folder):
    pin_all(folder)
    patterns = read_rules(folder).patterns["duplicate"].pattern
    first_pinned = [pattern.id for pattern in patterns].index("t1")
    assert [pattern.id for pattern in patterns[first_pinned:] if pattern.veto] == []
    assert "t1" in dedupe(RECORDS, config=folder).table["pattern"]


def test_tuning_from_a_folder_keeps_its_patterns_and_needs_it_no_longer(folder, tmp_path):
    pin_all(folder)
    patterns = read_rules(folder).patterns["duplicate"].pattern
    tune(RECORDS, config=folder).save(tmp_path / "next")
    shutil.rmtree(folder)
    assert read_rules(tmp_path / "next").patterns["duplicate"].pattern == patterns
    assert (tmp_path / "next/matcher.toml").read_text("utf-8").count("How tuning read") == 1
    assert run("validate", tmp_path / "next").code == 0


def test_a_column_that_the_steward_ignored_stays_ignored(tmp_path):
    tune(RECORDS, columns={"phone": "ignore"}).save(tmp_path)
    assert [each.column for each in tune(RECORDS, config=tmp_path).readings if not each.field] == ["phone"]


def test_only_an_unedited_folder_is_replaced(tuning, folder):
    tuning.save(folder)
    pin_all(folder)
    edited = read_rules(folder).digest()
    with pytest.raises(InputError, match="choose a new folder"):
        tuning.save(folder)
    assert read_rules(folder).digest() == edited


def test_labels_propose_a_patterns_probability():
    people = PARTNERS.drop_nulls("last_name")
    labels = [
        {"left_id": left, "right_id": right, "label": "same"}
        for left, right in pairs_sharing(people, "entity")
    ]
    (proposal,) = (each for each in tune(RECORDS, labels=labels).notes.proposals if each.pattern == "110")
    assert proposal.same == proposal.labelled > 20
    assert proposal.probability > 0.99
