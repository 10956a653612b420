"""A column is cleaned as each of its values is alone, whatever shortcuts it takes."""

import random

import polars as pl
import pytest

from matcher_server.columns.mapped_table import MappedTable
from matcher_server.pipeline.rulebook import load_rulebook
from matcher_server.pipeline.typed_values import with_shortcut

PIECES = {
    "phone": [*"0123456789" * 3, *" ()/-+.,x", "00", "011", "1", "0000", "4444", "2345678", "98765", " / "],
    "email": [*"abX9" * 2, *" .-_+:;,é<", "@", "@", "@mail.org", "@Mail.ORG", "none", "No-Reply", "x", "n.a"],
}


@pytest.mark.parametrize(("field", "cleaner"), [("phone", "international_phone"), ("email", "email")])
def test_a_shortcut_gives_what_its_cleaner_gives(field, cleaner):
    dice, rulebook = random.Random(1), load_rulebook()
    most = 16 if field == "phone" else 4
    texts = ["".join(dice.choices(PIECES[field], k=dice.randint(1, most))).strip() for _ in range(30_000)]
    table = pl.DataFrame({field: [*texts, None]})
    position = rulebook.cleaning.positions[field]

    cleaned = rulebook.cleaning.table(MappedTable.of(table, rulebook.mapping)).columns[position].texts()

    alone = [rulebook.cleaning.record({}, {field: text})[0][position] for text in texts]
    assert cleaned == [*alone, ""]
    assert len(with_shortcut(table[field], rulebook.plugins.cleaners[cleaner], ["n/a"]).finished) > 1000
