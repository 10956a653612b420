"""Seeded, invented partners with known duplicates, households and sister companies."""

import json
import random
from datetime import date, timedelta
from itertools import combinations

import polars as pl

GIVEN_NAMES = """Alice Bernard Carla Dennis Edith Frank Gloria Harold Irene Jacob Karen Louis Martha Norman
    Olivia Peter Rachel Samuel Teresa Victor Wendy Yvonne Walter Hannah Oscar Sylvia Gregory Monica Philip
    Ursula Kenneth Beatrice Douglas Nancy Russell Judith Timothy Laura Eugene Cynthia"""
TRADES = ["Logistics", "Foods", "Software", "Plumbing", "Holdings", "Motors", "Insurance", "Printing"]
SYLLABLES = [a + b + c for a in "bdfghklmnprstvw" for b in "aeiou" for c in ("", "l", "n", "r", "s")]
COLUMNS = ["company", "first_name", "last_name", "street", "postcode", "city", "phone", "email", "birth_date"]


def partners(count, duplicates=0.25, seed=1):
    """`count` rows in no order. `entity` is the truth; about that share of the rows repeat another."""
    dice = random.Random(seed)
    towns = [(f"{dice.randrange(10_000, 99_999)}", word(dice)) for _ in range(5 + count // 40)]
    rows = []
    while len(rows) < count:
        for partner in _neighbours(dice, towns):
            rows.append({**partner, "entity": f"e{len(rows)}"})
            while dice.random() < duplicates:
                rows.append(_entered_again(dice, {**partner, "entity": rows[-1]["entity"]}))
    rows = dice.sample(rows[:count], count)
    numbered = [{"id": f"p{number:05}", **row} for number, row in enumerate(rows)]
    return pl.DataFrame(numbered, dict.fromkeys(["id", *COLUMNS, "entity"], pl.String))


def word(dice):
    return "".join(dice.choices(SYLLABLES, k=3)).capitalize()


def with_slip(dice, text):
    at = dice.randrange(2, len(text) - 1)
    return dice.choice([text[:at] + text[at + 1 :], text[:at] + text[at] + text[at:]])


def pairs_sharing(table, column):
    """The pairs of ids that have the same value in this column."""
    groups = table.group_by(column).agg(pl.col("id").sort())["id"]
    return {pair for ids in groups.to_list() for pair in combinations(ids, 2)}


def _neighbours(dice, towns):
    """One to three relatives, or sister companies, who share a name, an address and a phone."""
    postcode, city = dice.choice(towns)
    name, size = word(dice), dice.choice([1, 1, 1, 2, 3])
    shared = {
        "street": f"{dice.randrange(1, 400)} {word(dice)} {dice.choice(['Street', 'Road', 'Avenue'])}",
        "postcode": postcode,
        "city": city,
        "phone": f"({dice.randrange(201, 989)}) {dice.randrange(200, 999)}-{dice.randrange(10_000):04}",
    }
    if dice.random() < 0.35:
        return [{**shared, "company": f"{name} {trade} Inc."} for trade in dice.sample(TRADES, size)]
    return [
        {
            **shared,
            "first_name": given,
            "last_name": name,
            "email": f"{given}.{name}@mailbox.example".lower() if dice.random() < 0.6 else None,
            "birth_date": str(date(1940, 1, 1) + timedelta(dice.randrange(65 * 365))),
        }
        for given in dice.sample(GIVEN_NAMES.split(), size)
    ]


def _entered_again(dice, row):
    for column in ("company", "last_name", "street", "city"):
        if row.get(column) and dice.random() < 0.2:
            row[column] = with_slip(dice, row[column])
    for column in ("postcode", "phone", "email", "birth_date"):
        if dice.random() < 0.2:
            row[column] = None
    return row


def crowded(count, seed):
    """Few names, addresses and identifiers, mixed at random: windows are large, and many fields lists."""
    dice = random.Random(seed)

    def some(values, blank=0.3, several=0.0):
        if dice.random() < several:
            return json.dumps(dice.sample(values, 2))
        value = dice.choice(values)
        at = dice.randrange(len(value))
        return (
            None if dice.random() < blank else value[:at] + value[at + 1 :] if dice.random() < 0.1 else value
        )

    def record(number):
        names = dice.choice(
            [
                {"company": some(["Velora Optics GmbH", "Velora Optics AG", "Nordwerk Logistik"], 0, 0.1)},
                {
                    "first_name": some(["Ida", "Robert", "Bob"], 0.1, 0.05),
                    "last_name": some(["Hale", "Roe"], 0),
                },
                {"name": some(["Ida Hale", "Velora Optics"], 0.2)},
            ]
        )
        return {
            "id": str(number),
            **dict.fromkeys(["company", "first_name", "last_name", "name"]),
            **names,
            "street": some(
                [f"{street} {house}" for street in ("Amselweg", "Dock Road") for house in range(1, 9)]
            ),
            "postcode": some(["10115", "20457", "97301", "02110", "50667"]),
            "city": some(["Berlin", "Hamburg", "Salem"]),
            "phone": some([f"0307{each * 7919:06}" for each in range(1, 9)], 0.5, 0.1),
            "email": some(
                [f"{each}@velora.example" for each in ("ida", "post", "einkauf", "b.roe")], 0.7, 0.1
            ),
            "STCEG": some(["DE204060801", "DE811907980", "FR83404833048"], 0.9),
            "STCD1": some(["22/815/08154", "40483304800022", "40483304800030"], 0.9),
            "iban": some([f"DE8937040044053201{each * 37:04}" for each in range(40)], 0.8, 0.05),
        }

    return pl.DataFrame(list(map(record, range(count))), infer_schema_length=None).cast(pl.String)
