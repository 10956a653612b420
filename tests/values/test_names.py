"""What the name routines promise in any script, how they name a likeness, and what the lists accept."""

from itertools import combinations

import polars as pl
import pytest

from matcher_server import RulesError
from matcher_server.columns.mapped_table import MappedTable
from matcher_server.rules.folder import read_word_lists
from matcher_server.values import names
from matcher_server.values.folding import fold
from matcher_server.values.functions import Frequencies
from matcher_server.values.several import singles
from matcher_server.values.word_lists import WordLists
from tests.live.name_cases import FIRMS, PERSONS, WHOLE_NAMES
from tests.values.test_routines import broken_promises

EAST = ["周/晓玲", "小玲/汪", "민준/박", "Min-jun/Park", "Wong/Wang", "عبد الله/آل سعيد", "Abdullah/Al Saeed"]
SPLIT = [name.split("/") for name in EAST + [name for row in PERSONS for name in row[1:3]]]


@pytest.mark.parametrize("kind", ["given_name", "surname"])
def test_the_promises_hold_in_every_script(shipped, kind):
    clean, routine = shipped.plugins.cleaners[kind], shipped.plugins.routines[kind]
    values = sorted({one for name in SPLIT for part in name for one in singles(clean(part))} - {""})
    assert [fault for pair in combinations(values, 2) for fault in broken_promises(routine, *pair)] == []


def test_a_table_is_sorted_as_its_records_are(shipped):
    sides = [side for row in FIRMS + WHOLE_NAMES for side in row[1:3]] + list(map(" ".join, SPLIT))
    records = [side for side in sides if isinstance(side, dict)] + [
        {column: side, **more}
        for side in sides
        if isinstance(side, str)
        for column in ("name", "company")
        for more in ({}, {"STKZN": "X"}, {"BU_TYPE": "2"}, {"ANRED": "Frau"}, {"last_name": "Hale"})
    ]
    table = shipped.cleaning.table(
        MappedTable.of(pl.DataFrame(records, infer_schema_length=None), shipped.mapping)
    )
    rows = zip(*(column.texts() for column in table.columns), strict=True)
    for record, row, searchable in zip(records, rows, table.searchable, strict=True):
        assert shipped.cleaning.record(record, shipped.mapping.fields(record)) == (list(row), searchable)


@pytest.mark.parametrize(
    ("other", "likeness"),
    [
        ("builders orvane", "same words"),
        ("orvane bldrs", "words abbreviated"),
        ("ob", "acronym"),
        ("orvane builders pension", "related company"),
        ("orvane bakery", "sister company"),
    ],
)
def test_a_likeness_has_a_name(shipped, other, likeness):
    assert shipped.plugins.routines["company"].likeness("orvane builders", other) == likeness


def test_two_syllables_alone_do_not_make_a_slip_another_name(shipped):
    score = shipped.plugins.routines["given_name"].score
    assert score("soren", "sorwen") == score("raiden", "raigen") > score("lianhua", "lianhui")


def test_a_word_that_many_names_have_counts_for_little(shipped):
    plain = shipped.plugins.routines["company"]
    counted = plain.with_frequencies(Frequencies({"parish": 900}, 10_000))
    assert plain.likeness("orvane", "orvane parish") == "rare words added"
    assert counted.likeness("orvane", "orvane parish") == "common words added"
    assert counted.score("heron parish", "orvane parish") < plain.score("heron parish", "orvane parish")


@pytest.mark.parametrize("word", ["joel", "michael", "manuela", "bauer", "rodriguez"])
def test_an_e_stays_where_german_has_no_umlaut(word):
    assert fold(word) == word


def test_a_phrase_in_a_list_works_or_is_refused():
    shipped = read_word_lists()
    lists = WordLists(shipped | {"sibling_words": "down under", "filler_words": "house of"})
    clean, routine = names.cleaners(lists)["company"], names.routines(lists)["company"]
    assert routine.likeness(clean("House of Orvane"), clean("Orvane Down Under")) == "related company"
    with pytest.raises(RulesError, match=r'words/particles\.txt: "van der" is a phrase'):
        names.routines(WordLists(shipped | {"particles": "van der"}))
