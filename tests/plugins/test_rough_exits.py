"""Exits see a rough search's words and a request's context, and may filter before the cap."""

import json

import pytest

from matcher_server import ExitError, InsufficientInput, Matcher
from matcher_server.rules.contents import SHIPPED
from matcher_server.testing import MatcherWithExit
from tests.cli.running import run
from tests.live.partners import rules
from tests.small_rules import ids

HALE = {
    "first_name": "Ida",
    "last_name": "Hale",
    "street": "4 Cedar St",
    "postcode": "97301",
    "city": "Salem",
}
NAMESAKES = [{"id": f"{at:03}", **HALE, "EKORG": "1000"} for at in range(120)]
OURS = {"id": "ours", **HALE, "EKORG": '["2000", "3000"]'}


@pytest.fixture
def matcher_with(tmp_path):
    def make(line, records=(*NAMESAKES, OURS)):
        source = f"from matcher_server.plugins import *\ndef after_window_key_generation(query):\n    {line}"
        return Matcher(list(records), rules(tmp_path / "rules", source))

    return make


@pytest.mark.parametrize("query", ["Hale", {"last_name": "Hale"}, HALE], ids=["box", "form", "whole"])
def test_an_exit_filters_by_the_context_before_the_cap(query):
    settings = {"context": "organisation", "column": "EKORG"}
    matcher = MatcherWithExit(SHIPPED / "exits/filter_by_context.py", [*NAMESAKES, OURS], settings=settings)
    assert ids(matcher.search(query, context={"organisation": "3000"})) == ["ours"]
    assert ids(matcher.search(query, context={"organisation": ["2000", "9"]})) == ["ours"]
    assert ids(matcher.search(query, context={"organisation": "3000"}, filter={"EKORG": "1000"})) == []
    assert "ours" not in ids(matcher.search(query))
    assert len(matcher.check(HALE, context={"organisation": "3000"}).matches) == 10


def test_an_exit_may_filter_a_check(matcher_with):
    matcher = matcher_with("query.filter['EKORG'] = query.context['EKORG']")
    assert ids(matcher.check(HALE, context={"EKORG": "2000"})) == ["ours"]


def test_the_command_line_carries_a_context(matcher_with, tmp_path):
    matcher_with("query.filter['id'] = query.context['only']")
    (data := tmp_path / "data.csv").write_text("id,last_name\n1,Hale\n2,Hale\n")
    done = run("search", data, "Hale", "--context", "only=2", "--config", tmp_path / "rules", "--json")
    assert [(hit["id"], hit["words"]) for hit in json.loads(done.stdout)["matches"]] == [
        ("2", {"Hale": "last_name"})
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("query.filter['EKOG'] = '1'", "added a filter that cannot be used: unknown filter column 'EKOG'"),
        ("query.filter['EKORG'] = 1", "of the wrong type"),
        ("query.keys.append(WindowKey('word:phone', ('1',)))", "under an unknown name"),
    ],
)
def test_an_unusable_filter_or_word_names_its_exit(matcher_with, line, message):
    with pytest.raises(ExitError, match=f'the exit "own".*{message}'):
        matcher_with(line).search("Hale")


def test_an_exit_sees_the_words_beside_the_other_keys(matcher_with, capsys):
    matcher = matcher_with("print(query.text, *(f'{key.name}={key}' for key in query.keys))")
    matcher.search({"first_name": "Ida", "last_name": "Hale"}, text="Salem")
    assert {"Salem", "word:last_name=HALE", "word:*=SALEM", "05=HLI"} <= set(capsys.readouterr().out.split())


def test_an_exit_may_change_the_words(matcher_with):
    assert matcher_with("query.keys[:] = [WindowKey('word:*', ('hale',))]").search("Quezada").matches


def test_a_search_whose_words_an_exit_drops_is_insufficient(matcher_with):
    with pytest.raises(InsufficientInput):
        matcher_with("query.keys.clear()").search("Hale")


def test_an_exit_may_leave_only_a_classic_key(matcher_with):
    matcher = matcher_with("query.keys[:] = [key for key in query.keys if key.name == '05']")
    assert matcher.search({"first_name": "Ida", "last_name": "Hale"}).matches


@pytest.mark.parametrize("query", ["Hale", {"last_name": "Hale"}])
def test_without_a_cap_every_namesake_is_retrieved(matcher_with, query):
    result = matcher_with("query.cap = None").search(query, limit=200)
    assert (result.candidates, len(result.matches), result.truncated) == (121, 121, False)


def test_a_record_that_is_kept_out_of_the_index_is_found_by_no_word_or_id():
    records = [{"id": "4711", **HALE, "LOEVM": "X"}, {"id": "4712", **HALE}]
    matcher = MatcherWithExit(SHIPPED / "exits/skip_flagged.py", records)
    assert (ids(matcher.search("Hale")), ids(matcher.search("4711"))) == (["4712"], [])
