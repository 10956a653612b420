"""Spark gives what one machine gives. A run takes seconds however small it is, so each covers many cases."""

import re
from dataclasses import replace
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import matcher_server
from matcher_server.rules.folder import copy_shipped_rules
from matcher_server.windows import pairs
from tests.batch.test_decisions import addresses
from tests.company_lists import company_list, firms, reworded
from tests.invented import crowded, pairs_sharing, partners
from tests.spark.sessions import QUICK, require_spark

require_spark()

from matcher_server.batch import spark as engine  # noqa: E402
from matcher_server.batch.spark import candidates, components, frames, tuning  # noqa: E402
from matcher_server.batch.spark.files import session  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")

ROOT = Path(__file__).parents[2]
EXIT = """
from pathlib import Path

from matcher_server.plugins import hookimpl

FLAG = Path(__file__).with_name("flag.txt").read_text()


@hookimpl
def before_window_key_generation(entry, settings):
    if entry.record.get("status") == "broken":
        raise ValueError(f"run from {'the driver' if settings['folder'] in __file__ else 'a copy'}")
    entry.searchable = entry.record.get("status") != FLAG
"""


@pytest.fixture(scope="module")
def spark():
    with session(QUICK) as running:
        yield running


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    """The shipped rules, with few parts to narrow by, and an exit that reads a file beside it."""
    folder = tmp_path_factory.mktemp("spark") / "rules"
    copy_shipped_rules(folder)
    (folder / "exits/flagged.py").write_text(EXIT)
    (folder / "exits/flag.txt").write_text("deleted")
    with (folder / "matcher.toml").open("a") as file:
        file.write(f"\n[[exit]]\nfile = 'exits/flagged.py'\nsettings = {{ folder = '{folder}' }}\n")
    keys = folder / "window_keys.toml"
    narrow_by = 'narrow_by = [{ field = "postcode" }, { field = "first_name", length = 1 }]'
    keys.write_text(re.sub(r"(?ms)^narrow_by = \[.*?^\]", narrow_by, keys.read_text()))
    return folder


def sent(spark, table):
    return spark.createDataFrame(table.to_arrow())


def assert_same(ours, theirs, *tables):
    for name in tables:
        assert_frame_equal(frames.fetched(getattr(ours, name)), getattr(theirs, name), check_dtypes=False)
    assert comparable(ours.summary) == comparable(theirs.summary)


def comparable(summary):
    """Of equally large windows, either engine may show any."""
    return replace(summary, keys={name: replace(key, largest_value="") for name, key in summary.keys.items()})


def awkward_records():
    people = partners(1800).drop("entity")
    persons = people.drop_nulls("last_name")
    whole_names = persons.head(40).select(
        "street", "postcode", "city", name=pl.concat_str("first_name", "last_name", separator=" ")
    )
    crowd = persons.tail(130).with_columns(
        first_name=pl.lit("Ann"), phone=pl.lit("503-555-0110"), postcode=pl.lit("97301")
    )
    parts = [
        people,
        whole_names,
        whole_names.with_columns(city=None),
        crowd,  # a window that no part narrows
        persons.tail(90).with_columns(email=pl.lit("office@example.com")),  # one that the first part narrows
        people[[7] * 300],
        people[[8, 8, 9, 9, 9]].select(
            "last_name", "first_name", "city"
        ),  # identical, but with little to go by
        people[[10] * 4].select("city"),
        people.head(30).with_columns(status=pl.lit("deleted")),
        people[list(range(100, 130)) * 2].with_columns(partner_id=pl.col("id")),
    ]
    first = pl.concat(parts, how="diagonal_relaxed").with_columns(id=pl.format("{}", pl.row_index() + 1))
    both = pl.concat(
        [first.with_columns(tenant=pl.lit("100")), first.head(400).with_columns(tenant=pl.lit("200"))]
    )
    return both.sample(fraction=1, shuffle=True, seed=1)


def test_dedupe_gives_what_one_machine_gives(spark, config, monkeypatch):
    monkeypatch.setattr(candidates, "LARGEST_GROUP", 40)
    monkeypatch.setattr(pairs, "_PAIRS_PER_KEY", 0)
    monkeypatch.setattr(pairs, "_PAIRS_PER_RECORD", 2)
    records = awkward_records()
    first = (
        matcher_server.dedupe(records, config=config)
        .table.filter(tenant="100", cluster_size=2)
        .row(0, named=True)
    )
    address = records.filter(tenant="100").drop_nulls("partner_id").row(0, named=True)
    original = records.filter(pl.col("partner_id").is_null(), tenant="100", street=address["street"])
    labels = [
        {"tenant": "100", "left_id": address["id"], "right_id": original["id"][0], "label": "different"},
        {"tenant": "100", "left_id": "0001", "right_id": "2", "label": "same"},
        {"tenant": "100", "left_id": first["id"], "right_id": first["matched_id"], "label": "different"},
        {"tenant": "100", "left_id": "3", "right_id": "gone", "label": "same"},
    ]
    options = {"config": config, "labels": labels, "survivors": {}}
    expected = matcher_server.dedupe(records, **options)
    assert any(key.crowded for key in expected.summary.keys.values())
    assert expected.review.height and expected.summary.labels_used == 3
    result = engine.dedupe(sent(spark, records), **options)
    assert_same(result, expected, "table", "review", "survivors", "mapping")


def test_a_chain_of_addresses_joins_no_different_partners_on_spark_either(spark, config):
    records = pl.DataFrame(addresses(b1=0, a1=0, a2=1, d1=1, d2=2, c1=2))
    labels = [{"left_id": "b1", "right_id": "c1", "label": "different"}]
    options = {"config": config, "labels": labels}
    expected = matcher_server.dedupe(records, **options)
    assert_same(engine.dedupe(sent(spark, records), **options), expected, "table", "review")
    with pytest.raises(matcher_server.InputError, match="name the source 'crm'"):
        engine.dedupe(sent(spark, records), config=config, labels=[labels[0] | {"left_id": "crm:b1"}])


def test_sources_joined_rows_and_several_values_give_what_one_machine_gives(spark, config):
    records = crowded(300, seed=4).with_columns(
        source=pl.when(pl.row_index() % 2 == 0).then(pl.lit("erp")).otherwise(pl.lit("crm")),
        id=(pl.row_index() // 2).cast(pl.String),
    )
    again = records.head(60).with_columns(records["iban"].tail(60))
    records = pl.concat([records, again]).sample(fraction=1, shuffle=True, seed=1)
    labels = [{"left_id": "erp:007", "right_id": "crm:7", "label": "same"}]
    options = {"config": config, "labels": labels, "survivors": {"*": "source:source=erp", "city": "longest"}}
    expected = matcher_server.dedupe(records, **options)
    assert expected.summary.records == 300 and expected.summary.labels_used == 1
    result = engine.dedupe(sent(spark, records), **options)
    assert_same(result, expected, "table", "review", "survivors", "mapping")
    left, right = (
        records.filter(source="erp").with_columns(tenant=pl.lit("100")),
        records.filter(source="crm"),
    )
    linked = engine.link(sent(spark, left), sent(spark, right), config=config)
    tables = "table", "review", "unmatched_left", "unmatched_right"
    assert_same(linked, matcher_server.link(left, right, config=config), *tables)


@pytest.mark.parametrize("mode", ["one-to-one", "all"])
def test_link_gives_what_one_machine_gives(spark, config, mode):
    people = partners(600, duplicates=0.5).drop("entity", "id")
    left = pl.concat([people.head(300), people.head(20), people.head(5)])
    right = pl.concat([people.tail(300), people.head(10), people.head(3)]).rename({"last_name": "Surname"})
    labels = [
        {"left_id": "30", "right_id": "1", "label": "same"},
        {"left_id": "9", "right_id": "309", "label": "no"},
    ]
    options = {"config": config, "mode": mode, "labels": labels}
    expected = matcher_server.link(left, right, **options)
    assert expected.table.height > 50 and expected.review.height
    result = engine.link(sent(spark, left), sent(spark, right), **options)
    assert_same(result, expected, "table", "review", "unmatched_left", "unmatched_right")


@pytest.mark.parametrize("level", ["partner", "organisation"])
def test_company_lists_are_linked_as_on_one_machine(spark, level):
    names = firms(300, 1)
    left, right = company_list(reworded(names[:80]) + firms(40, 2) + [f"{names[90]} II"]), company_list(names)
    expected = matcher_server.link(left, right, level=level)
    assert ("120" in expected.table["left_id"]) == (level == "organisation")
    assert (expected.table["pattern"] == "likeness").sum() > 20
    assert_same(engine.link(sent(spark, left), sent(spark, right), level=level), expected, "table", "review")


def test_organisations_are_joined_as_on_one_machine(spark, config):
    names = firms(100, 3)
    branches = company_list(names + reworded(names) + names[:5] * 3).with_columns(id="b" + pl.col("id"))
    records = pl.concat([partners(400).drop("entity"), branches], how="diagonal")
    records = records.with_columns(
        tenant=pl.when(pl.col("id").str.ends_with("7")).then(pl.lit("200")).otherwise(pl.lit("100"))
    )
    expected = matcher_server.dedupe(records, level="organisation", config=config)
    assert (expected.table["pattern"] == "likeness").sum() > 100
    assert_same(
        engine.dedupe(sent(spark, records), level="organisation", config=config), expected, "table", "review"
    )


def f1(table, truth):
    found, true = pairs_sharing(table, "cluster"), pairs_sharing(truth, "entity")
    return 2 * len(found & true) / (len(found) + len(true))


def test_rules_tuned_on_a_sample_suit_the_whole(spark, monkeypatch, tmp_path):
    monkeypatch.setattr(tuning, "SAMPLED_MEMBERS", 700)
    monkeypatch.setattr(tuning, "SAMPLED_PAIRS", 2500)
    truth = partners(3000)
    records = truth.drop("entity").with_columns(pl.lit(date(2024, 1, 31)).alias("as `of`.day"))
    result = engine.dedupe(sent(spark, records), columns={"as `of`.day": "ignore"})
    table = frames.fetched(result.table)
    assert_frame_equal(table[records.columns], records)
    local = matcher_server.dedupe(records)
    assert f1(table, truth) > f1(local.table, truth) - 0.05
    sampled, whole = (each.tuning.rulebook.rules.patterns["duplicate"].weights for each in (result, local))
    assert sampled.prior == pytest.approx(whole.prior, abs=0.7)
    result.tuning.save(tmp_path / "rules")
    assert matcher_server.dedupe(records, config=tmp_path / "rules").table["cluster"].equals(table["cluster"])


def test_small_tenants_are_tuned_together_as_on_one_machine(spark):
    tenant = (pl.col("entity").rank("dense") % 12).cast(pl.String)
    records = partners(900).with_columns(tenant=tenant).drop("entity")
    one, other = records.filter(tenant="3")["id"][:2]
    labels = [{"tenant": "3", "left_id": one, "right_id": other, "label": "different"}]
    expected = matcher_server.dedupe(records, labels=labels)
    assert "1 of them labelled" in expected.summary.tuning.method
    assert_same(engine.dedupe(sent(spark, records), labels=labels), expected, "table", "review")


def test_long_chains_are_contracted_until_one_task_can_connect_them(spark, monkeypatch):
    monkeypatch.setattr(components, "MOST_EDGES", 60)
    edges = spark.range(300).where("id % 100 != 99 and id != 1").selectExpr("id as left", "id + 1 as right")
    found = frames.fetched(components.components(edges)).group_by("component").agg(pl.col("member").sort())
    assert sorted(found["member"].to_list()) == [
        [0, 1],
        *(list(range(*r)) for r in [(2, 100), (100, 200), (200, 300)]),
    ]


def test_a_group_is_never_split_between_batches(monkeypatch):
    monkeypatch.setattr(frames, "_BATCH", 4)
    rows = pl.DataFrame({"group": [*[1] * 11, 2, 2, 3, 3, 3, 3, 4, 5, 5, 5, 6]})
    batches = list(frames._rebatched(rows.iter_slices(3), ["group"]))
    assert len(batches) > 2 and pl.concat(batches).equals(rows)
    assert sum(batch["group"].n_unique() for batch in batches) == 6


@pytest.mark.parametrize(
    ("column", "last", "kind", "message"),
    [
        ("id", [None, None], matcher_server.InputError, "no id in data row 3, 4"),
        ("id", ["9", "p00000"], matcher_server.InputError, "repeated ids: p00000"),
        ("tenant", [None, None], matcher_server.InputError, "no tenant in data row 3,"),
        ("city", ["Salem", "x" * 2000], matcher_server.InputError, "column 'city', data row 4: longer than"),
        (
            "status",
            ["new", "broken"],
            matcher_server.ExitError,
            'record p00003: the exit "flagged".*from a copy',
        ),
    ],
)
def test_a_fault_in_a_later_partition_is_named_and_placed(spark, config, column, last, kind, message):
    records = partners(4).with_columns(tenant=pl.lit("100"), status=pl.lit("new"))
    parts = records.head(2), records.tail(2).with_columns(pl.Series(column, last, pl.String))
    with pytest.raises(kind, match=message):
        engine.dedupe(
            sent(spark, parts[0]).coalesce(1).union(sent(spark, parts[1]).coalesce(1)), config=config
        )


def test_only_spark_frames_that_end_are_taken(spark):
    with pytest.raises(matcher_server.InputError, match="neither a streaming DataFrame"):
        engine.dedupe(spark.readStream.format("rate").load())
    with pytest.raises(matcher_server.InputError, match="takes a Spark DataFrame, not str"):
        engine.dedupe("partners.csv")


def test_the_manual_searches_synonyms_per_partition(spark, monkeypatch):
    monkeypatch.chdir(ROOT)
    section = (ROOT / "docs/spark.md").read_text(encoding="utf-8").partition("## Synonym search")[2]
    variables = {"spark": spark}
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], variables)
    expected = variables["search"](pl.read_csv("examples/jobs/guests.csv"))
    assert expected["matched_FirstName"].count()
    assert_frame_equal(
        frames.fetched(variables["found"]), expected, check_dtypes=False, check_row_order=False
    )
