"""The fit finds what is in the data, and nothing else sways it."""

import random

import polars as pl
import pytest

from matcher_server import Matcher, dedupe, evaluate, tune
from matcher_server.model.errors import InputError
from tests.invented import GIVEN_NAMES, pairs_sharing, partners, with_slip, word

PARTNERS = partners(3000)
RECORDS = PARTNERS.drop("entity")
TRUE = pairs_sharing(PARTNERS, "entity")


def weights_of(tuning):
    return tuning.rulebook.rules.patterns["duplicate"].weights


def found_among_the_originals(table):
    return pairs_sharing(dedupe(table).table.filter(pl.col("id").is_in(RECORDS["id"].implode())), "cluster")


@pytest.fixture(scope="module")
def plain():
    return found_among_the_originals(RECORDS)


@pytest.mark.parametrize("changed", [0.05, 0.3])
def test_the_fit_recovers_how_often_a_field_changes(changed):
    dice = random.Random(2)
    rows = []
    for _ in range(800):
        row = {"company": f"{word(dice)} {word(dice)}", "street": f"{word(dice)} Road", "city": word(dice)}
        for _ in range(2):
            rows.append({**row, "phone": f"030 {dice.randrange(10**7, 10**8)}"})
        if dice.random() > changed:
            rows[-1]["phone"] = rows[-2]["phone"]
    weights = weights_of(tune(pl.DataFrame(rows)))
    # Strangers' phones all but always differ, so the weight of F is the log of its share among duplicates.
    assert 2 ** weights.fields["phone"].same["F"] == pytest.approx(changed, rel=0.25)


@pytest.mark.parametrize("duplicates", [0.03, 0.3])
def test_the_prior_is_the_share_of_pairs_that_are_duplicates(duplicates):
    table = partners(3000, duplicates)
    share = len(pairs_sharing(table, "entity")) / (table.height * (table.height - 1) / 2)
    assert 2 ** weights_of(tune(table.drop("entity"))).prior == pytest.approx(share, rel=0.35)


def test_stated_probabilities_come_true():
    sparse = PARTNERS.drop("email", "birth_date", "phone")
    bands = evaluate(sparse.drop("entity"), sparse.select("id", "entity")).calibration
    large = bands.filter(pl.col("pairs") >= 100, pl.col("from") >= 0.5)
    assert large.height
    assert (large["stated"] - large["came true"]).abs().max() < 0.05


def test_columns_of_noise_change_nothing(plain):
    dice = random.Random(3)
    noise = {f"x{at}": [str(dice.randrange(50_000)) for _ in range(RECORDS.height)] for at in range(8)}
    noisy = RECORDS.hstack(pl.DataFrame(noise))
    assert set(noise) <= set(tune(noisy).notes.idle_fields)
    assert len(found_among_the_originals(noisy) ^ plain) <= 0.01 * len(plain)


def test_an_unknown_column_earns_its_weight_by_agreeing():
    dice = random.Random(4)
    codes = {entity: f"K{dice.randrange(900)}" for entity in PARTNERS["entity"]}
    tuning = tune(RECORDS.with_columns(route=PARTNERS["entity"].replace_strict(codes)))
    assert weights_of(tuning).fields["route"].same["A"] > 8


def test_a_long_text_earns_its_weight_by_its_words_and_tells_namesakes_apart(tmp_path):
    dice = random.Random(10)
    rows = []
    for number in range(150):
        goods = [word(dice) for _ in range(250)]
        name = rows[-1]["company"] if number % 10 == 1 else f"{word(dice)} {word(dice)} Ltd"
        for _ in range(2):
            noise = " ".join(word(dice) for _ in range(150))
            rows.append(
                {"company": name, "goods": " ".join(dice.sample(goods, 150)), "log": noise, "entity": number}
            )
    table = pl.DataFrame(rows).with_row_index("id").cast(pl.String)
    result = dedupe(table.drop("entity"))
    assert result.tuning.notes.idle_fields == ["log"]
    assert pairs_sharing(result.table, "cluster") == pairs_sharing(table, "entity")
    result.tuning.save(tmp_path)
    served = Matcher(table.drop("entity"), config=tmp_path)
    assert served.check({"company": rows[0]["company"], "goods": rows[0]["goods"]}).matches[0].id == "0"
    with pytest.raises(InputError, match="company is longer"):
        served.check({"company": rows[0]["goods"]})


def test_a_column_that_echoes_the_name_is_ignored():
    name = pl.coalesce("company", pl.concat_str("first_name", "last_name", separator=" "))
    readings = tune(RECORDS.with_columns(lookup=name.str.to_uppercase().str.head(10))).readings
    assert [each.kind for each in readings if each.column == "lookup"] == ["ignore"]


def test_a_large_cluster_counts_as_one_partner():
    dice = random.Random(5)
    crowd = [
        {
            **row,
            "id": f"{row['id']}-{at}",
            "street": with_slip(dice, row["street"]),
            "city": with_slip(dice, row["city"]),
        }
        for row in RECORDS.head(3).to_dicts()
        for at in range(150)
    ]
    crowded = pl.concat([RECORDS, pl.DataFrame(crowd, RECORDS.schema)])
    assert weights_of(tune(crowded)).prior == pytest.approx(weights_of(tune(RECORDS)).prior, abs=1)


def test_equal_names_with_only_a_country_beside_them_are_found():
    dice = random.Random(6)
    names = [f"{word(dice)} {word(dice)} Ltd" for _ in range(1500)]
    table = pl.DataFrame({"company": names + names[:40], "country": ["GB"] * 1540})
    assert (dedupe(table).table["cluster_size"] == 2).sum() == 80


def test_records_that_cannot_be_judged_are_refused():
    dice = random.Random(7)
    table = pl.DataFrame({name: [dice.choice("abcd") * 3 for _ in range(40)] for name in ("colour", "shape")})
    with pytest.raises(InputError, match="cannot be judged"):
        dedupe(table)


def planted(*pairs):
    rows = [{"id": f"x{at}{side}", **row} for at, pair in enumerate(pairs) for side, row in enumerate(pair)]
    result = dedupe(pl.concat([RECORDS, pl.DataFrame(rows)], how="diagonal"))
    return result.table.filter(pl.col("id").str.starts_with("x"))["cluster_size"].to_list(), result.tuning


def test_a_few_tenants_or_odd_tax_ids_lift_no_guard():
    dice = random.Random(8)
    houses = [
        {"street": f"{at} {word(dice)} Road", "postcode": f"1{at}731", "city": word(dice)} for at in range(10)
    ]
    tenants = [[{**house, "company": f"{word(dice)} {word(dice)}"} for _ in range(2)] for house in houses[:5]]
    taxed = [
        [
            {**house, "company": house["city"] + " Ltd", "tax_id": f"DE{dice.randrange(10**8, 10**9)}"}
            for _ in range(2)
        ]
        for house in houses[5:]
    ]
    sizes, tuning = planted(*tenants, *taxed)
    assert set(sizes) == {1}
    assert {"040", "060"} <= {each.id for each in tuning.rulebook.rules.patterns["duplicate"].pattern}


def test_given_names_garbled_wholesale_yield_only_to_a_persons_own_evidence():
    dice = random.Random(9)
    repeats = PARTNERS.select(
        ~pl.col("entity").is_first_distinct() & pl.col("first_name").is_not_null()
    ).to_series()
    names = [
        dice.choice(GIVEN_NAMES.split()) if is_repeat and dice.random() < 0.3 else name
        for name, is_repeat in zip(RECORDS["first_name"], repeats, strict=True)
    ]
    result = dedupe(RECORDS.with_columns(first_name=pl.Series(names)))
    found = pairs_sharing(result.table, "cluster")
    assert ("050", "birth_date") in {(each.pattern, each.field) for each in result.tuning.notes.exceptions}
    assert len(found & TRUE) > 0.88 * len(TRUE)
    assert len(found - TRUE) <= 2  # though the file has hundreds of relatives
