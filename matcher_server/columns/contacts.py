"""Whether a column such as "Contact person" makes a table's rows contacts."""

import polars as pl

from matcher_server.columns.feeds import NUMBER
from matcher_server.columns.mapping import Mapping
from matcher_server.columns.names import PERSON, WHOLE, name_fields


def numbers_contacts(column: str, sample: pl.DataFrame, mapping: Mapping) -> bool:
    """It may also name a company's main contact, be a flag, or be the id of a table of persons."""
    feeds = mapping.feeds(tuple(sample.columns))
    wholes, persons = (
        [feed.columns[0] for feed in feeds if feed.field in name_fields(mapping, roles) and not feed.shape]
        for roles in (WHOLE, PERSON)
    )
    if (wholes and not persons) or not any(feed.field == "id" and feed.source for feed in feeds):
        return False
    numbers = sample[column].str.strip_chars().replace("", None)
    rows = pl.DataFrame([numbers, *(sample[name] for name in persons)]).filter(numbers.is_not_null())
    numbers = rows[column]
    are_numbers = numbers.str.contains(NUMBER).all() and not numbers.is_in(["0", "1"]).all()
    return are_numbers and rows.n_unique() == numbers.n_unique()
