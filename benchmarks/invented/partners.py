"""Writes a file of partners with duplicates and near misses, its truth, and queries for it."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.invented.countries import GERMANY, US, Country
from benchmarks.invented.mistakes import entered_again
from benchmarks.invented.words import chance, digits, pick, zipf

FIELDS = "company first_name last_name street house_number postcode city country phone email".split()  # noqa: SIM905
DUPLICATE_SHARE = 0.2
MOST_QUERIES = 2_000


def write_partners(folder: Path, rows: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    records, queries = [], []
    for customs in (US, GERMANY):
        country = Country(random, customs)
        own_rows = round(rows * customs.share)
        partners = _distinct_partners(country, round(own_rows * (1 - DUPLICATE_SHARE)))
        # Only a quarter of the partners are entered again, so some of those are entered many times.
        repeated = 4 * random.integers(len(partners) // 4, size=own_rows - len(partners))
        asked = random.integers(len(partners), size=round(min(rows, MOST_QUERIES) * customs.share))
        records += [partners, entered_again(partners[repeated], country)]
        queries.append(entered_again(partners[asked], country))

    shuffled = pl.concat(records).sample(fraction=1, shuffle=True, seed=seed)
    numbered = shuffled.with_columns(id=pl.int_range(pl.len()).cast(pl.String).str.zfill(10))
    numbered.select("id", *FIELDS).write_csv(folder / "records.csv")
    numbered.select("id", "entity").write_csv(folder / "truth.csv")
    pl.concat(queries).sample(fraction=1, shuffle=True, seed=seed).write_csv(folder / "queries.csv")


def _distinct_partners(country: Country, count: int) -> pl.DataFrame:
    """About `count` partners. Those of one household are relatives, or sister companies."""
    random, customs = country.random, country.customs
    household = np.cumsum(random.random(count) > 0.12)
    shared = country.addresses(count + 1).with_columns(
        surname=zipf(random, country.surnames, count + 1),
        is_company=chance(random, 0.3, count + 1),
        landline=country.phones(count + 1),
    )
    members = shared[household].with_columns(
        household=household, given_name=zipf(random, country.given_names, count), trade=country.trades(count)
    )

    long_name = pl.format(
        customs.long_name_format,
        "surname",
        zipf(random, country.surnames, count),
        "trade",
        country.trades(count),
        "city",
    )
    name = (
        pl.when(chance(random, 0.1, count)).then(long_name).otherwise(pl.format("{} {}", "surname", "trade"))
    )
    is_company = pl.col("is_company")
    named = members.with_columns(
        company=pl.when(is_company).then(name + " " + pick(random, customs.legal_forms, count)),
        first_name=pl.when(~is_company).then("given_name"),
        last_name=pl.when(~is_company).then("surname"),
        own_part=pl.when(is_company).then("trade").otherwise("given_name"),
    )

    phone = pl.when(chance(random, 0.5, count)).then("landline").otherwise(country.phones(count))
    mailbox = pl.format("{}.{}{}", "own_part", "surname", digits(random, 1, 1000, count))
    email = mailbox.str.to_lowercase().str.replace_all("[äöü]", "e") + "@example.org"
    placeholder = pl.when(chance(random, 0.01, count))
    reachable = named.with_columns(
        phone=placeholder.then(pl.lit("0000000000")).when(chance(random, 0.6, count)).then(phone),
        email=placeholder.then(pl.lit("none@example.com")).when(chance(random, 0.5, count)).then(email),
        country=pl.lit(customs.code),
        entity=pl.format(customs.code + "{}", pl.int_range(count)),
    )
    # Namesakes under one roof could be told apart by nobody.
    return reachable.filter(pl.struct("household", "own_part").is_first_distinct()).select("entity", *FIELDS)
