"""What names, addresses and phone numbers look like in each country."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from nicknames import NickNamer

from benchmarks.invented.words import VOWELS, Random, digits, pick, vocabulary, zipf, zipf_ranks

POSTCODES = 12_000


@dataclass(frozen=True)
class Customs:
    code: str
    share: float
    """Of all partners."""
    vowels: list[str]
    surname_endings: list[str]
    city_endings: list[str]
    street_types: list[str]
    mean_house_number: int
    phone_format: str
    trades: list[str]
    long_name_format: str
    """Takes the owner, a second owner, two trades and a city."""
    legal_forms: list[str]


US = Customs(
    code="US",
    share=0.6,
    vowels=VOWELS,
    surname_endings=["", "", "", "", "son", "er", "ley", "ez", "s"],
    city_endings=["", "", "ville", "ton", " Falls", "field"],
    street_types=[" Street", " Avenue", " Road", " Lane", " Boulevard", " Court"],
    mean_house_number=800,
    phone_format="({}) {}-{}",
    trades=["Roofing", "Freight", "Bakery", "Insurance", "Realty", "Medical", "Software", "Tools", "Farms"],
    long_name_format="{} & {} International {} and {} Services of {}",
    legal_forms=["Inc.", "LLC", "Corp.", "Ltd."],
)
GERMANY = Customs(
    code="DE",
    share=0.4,
    vowels=[*VOWELS, "ei", "ä", "ö", "ü"],
    surname_endings=["", "", "", "", "er", "mann", "ke", "berg"],
    city_endings=["", "", "hausen", "heim", "dorf", "burg"],
    street_types=["straße", "straße", "straße", "weg", "allee", "platz"],
    mean_house_number=30,
    phone_format="0{} {}{}",
    trades=["Spedition", "Bäckerei", "Metallbau", "Software", "Sanitär", "Verlag", "Autohaus", "Tiefbau"],
    long_name_format="{} & {} Gesellschaft für {} und {} Niederlassung {}",
    legal_forms=["GmbH", "GmbH", "AG", "OHG", "GmbH & Co. KG"],
)


class Country:
    """One country's stock of names and places."""

    def __init__(self, random: Random, customs: Customs) -> None:
        self.random, self.customs = random, customs
        self.surnames = vocabulary(random, 80_000, customs.surname_endings, customs.vowels)
        # Real given names, so that their nicknames are real too.
        given = random.permutation(sorted(NickNamer().nickname_lookup))
        self.given_names = pl.Series(given).str.to_titlecase()
        self._streets = vocabulary(random, 20_000, customs.street_types, customs.vowels)
        # A large city has many postcodes, and they lie next to each other.
        cities = vocabulary(random, 5_000, customs.city_endings, customs.vowels)
        cities = cities.gather(np.sort(zipf_ranks(random, len(cities), POSTCODES)))
        postcodes = np.sort(random.choice(np.arange(1_000, 100_000), size=POSTCODES, replace=False))
        self._places = pl.DataFrame(
            {"postcode": pl.Series(postcodes).cast(pl.String).str.zfill(5), "city": cities}
        )

    def addresses(self, count: int) -> pl.DataFrame:
        numbers = self.random.geometric(1 / self.customs.mean_house_number, size=count)
        return self._places[self.random.integers(POSTCODES, size=count)].with_columns(
            street=zipf(self.random, self._streets, count), house_number=pl.Series(numbers).cast(pl.String)
        )

    def phones(self, count: int) -> pl.Expr:
        groups = (digits(self.random, *bounds, count) for bounds in ((201, 990), (200, 1000), (1000, 10_000)))
        return pl.format(self.customs.phone_format, *groups)

    def trades(self, count: int) -> pl.Series:
        return pick(self.random, self.customs.trades, count)
