"""The ways in which a second clerk enters the same partner differently."""

import numpy as np
import polars as pl
from nicknames import NickNamer

from benchmarks.invented.countries import Country
from benchmarks.invented.words import Random, chance, pick

SPELLINGS = {
    "straße": "str.",
    "ä": "ae",
    "ö": "oe",
    "ü": "ue",
    " Street": " St",
    " Avenue": " Ave.",
    " Road": " Rd",
    " Lane": " Ln",
    " Boulevard": " Blvd",
    " International": " Intl",
    " Inc.": ", Incorporated",
    " Corp.": " Corporation",
    " Ltd.": "",
    " GmbH & Co. KG": " KG",
    " & ": " + ",
}
LEFT_BLANK = {
    "first_name": 0.05,
    "street": 0.05,
    "house_number": 0.07,
    "postcode": 0.07,
    "city": 0.05,
    "phone": 0.35,
    "email": 0.35,
}
TYPED = ["company", "last_name", *LEFT_BLANK]


def entered_again(partners: pl.DataFrame, country: Country) -> pl.DataFrame:
    random, count = country.random, len(partners)

    def sometimes(share: float, **changes: pl.Expr | pl.Series | None) -> list[pl.Expr]:
        """All of the changes, in the same rows."""
        chosen = pl.when(chance(random, share, count))
        return [chosen.then(new).otherwise(name).alias(name) for name, new in changes.items()]

    first, last = pl.col("first_name"), pl.col("last_name")
    steps = [
        sometimes(0.07, **country.addresses(count).to_dict()),
        sometimes(0.15, first_name=first.replace(_nicknames(random))),
        sometimes(0.04, first_name=first.str.head(1)),
        sometimes(0.03, first_name=last, last_name=first),
        sometimes(0.4, phone=pl.col("phone").str.replace_all(r"\D", "")),
        *(
            sometimes(0.4, **{name: pl.col(name).str.replace_many(SPELLINGS, leftmost=True)})
            for name in TYPED
        ),
        *(sometimes(0.11, **{name: mistyped(random, pl.col(name), count)}) for name in TYPED),
        *(sometimes(share, **{name: None}) for name, share in LEFT_BLANK.items()),
        sometimes(0.15, **{name: pl.col(name).str.to_uppercase() for name in TYPED}),
    ]
    for step in steps:
        partners = partners.with_columns(step)
    return partners


def mistyped(random: Random, text: pl.Expr, count: int) -> pl.Expr:
    """One character is dropped, replaced, added or swapped with the next."""
    length = text.str.len_chars().cast(pl.Int64)
    place = ((length - 1) * pl.Series(random.random(count))).cast(pl.Int64)
    this, following = text.str.slice(place, 1), text.str.slice(place + 1, 1)
    stray = (
        pl.when(this.str.contains(r"\d"))
        .then(pick(random, list("0123456789"), count))
        .otherwise(pick(random, list("adehilmnorstu"), count))
    )
    slip = pl.Series(random.integers(4, size=count, dtype=np.int8))
    pair = (
        pl.when(slip == 0)
        .then(following)
        .when(slip == 1)
        .then(stray + following)
        .when(slip == 2)
        .then(this + stray + following)
        .otherwise(following + this)
    )
    return pl.when(length > 2).then(text.str.head(place) + pair + text.str.slice(place + 2)).otherwise(text)


def _nicknames(random: Random) -> dict[str, str]:
    lookup = sorted(NickNamer().nickname_lookup.items())
    return {name.title(): str(random.choice(sorted(nicknames))).title() for name, nicknames in lookup}
