"""search, check and explain, run as a user runs them."""

import json
import os
import subprocess
import sys

import pytest

from matcher_server.rules.contents import SHIPPED
from matcher_server.tables import read_table, write_table
from matcher_server.tables.values import from_records
from tests.cli.running import run
from tests.live.cases import WADE

PARTNERS = SHIPPED / "examples/partners.csv"
BOB = ["first_name=Bob", "last_name=Ashby", "street=77 Maple Av", "zip=97205"]


@pytest.fixture
def table(tmp_path):
    def of(records):
        write_table(from_records(records), tmp_path / "data.csv")
        return tmp_path / "data.csv"

    return of


def ids(done):
    return [hit["id"] for hit in json.loads(done.stdout)["matches"]]


def test_a_search_prints_a_row_per_match_and_the_summary_apart():
    done = run("search", PARTNERS, "last_name=Ashby")
    heading, _, *rows = done.stdout.splitlines()
    assert (done.code, heading.split()[:3]) == (0, ["id", "match", "record"])
    assert [row.split()[0] for row in rows] == ["0000004715", "0000004716"]
    assert "Robert, Ashby, Maple Avenue" in rows[0]
    assert done.stderr.startswith("2 matches among")


def test_json_is_the_servers_reply():
    reply = json.loads(run("check", PARTNERS, *BOB, "id=0000004716", "--json", "--explain").stdout)
    (hit,) = reply["matches"]
    assert (reply["status"], reply["truncated"], hit["id"]) == ("ok", False, "0000004715")
    assert hit["fields"]["first_name"]["right"] == "robert"


def test_explain_adds_the_cleaned_values_to_the_table():
    assert "maple ave" in run("check", PARTNERS, *BOB, "--explain").stdout


def test_no_match_is_a_success():
    done = run("search", PARTNERS, "last_name=Quezada")
    assert (done.code, done.stdout) == (0, "")
    assert done.stderr.startswith("No matches")


@pytest.mark.parametrize("command", ["search", "check"])
def test_too_little_input_never_looks_like_no_duplicates(command):
    plain, as_json = run(command, PARTNERS, "country=US"), run(command, PARTNERS, "country=US", "--json")
    assert (plain.code, plain.stdout, as_json.code) == (2, "", 2)
    assert "nothing was compared" in plain.stderr
    assert "No matches" not in plain.stderr
    assert json.loads(as_json.stdout).keys() == {"status", "error"}
    assert json.loads(as_json.stdout)["status"] == "insufficient_input"


def test_a_column_that_the_rules_do_not_know_is_named_when_nothing_is_found(table):
    done = run("check", table([{"Zahler": "Velora", "Firma": "Orbit"}]), "company=Velora")
    assert "no field for them: the columns zahler" in done.stderr


def test_a_truncated_search_says_so_if_a_better_match_may_be_missing(table):
    query = "last_name=Smith", "--limit", "60"
    assert "Truncated" in run("search", table([{"last_name": "Smith"}] * 51), *query).stderr
    assert "Truncated" not in run("search", table([{"last_name": "Smith"}] * 50), *query).stderr
    assert "Truncated" not in run("search", table([{"last_name": "Smith"}] * 51), "last_name=Smith").stderr


def test_words_go_into_the_one_box():
    for words in (["Smyth, Boston"], ["Smyth", "Boston"]):
        assert "last_name: Smyth; city: Boston" in run("search", PARTNERS, *words).stdout


def test_limit_threshold_filter_and_tenant_narrow_the_matches(table):
    roles = [
        ("1", "100", "a", "Hale"),
        ("2", "100", "b", "Hale"),
        ("3", "100", "c", "Haley"),
        ("4", "200", "a", "Hale"),
    ]
    data = table([dict(zip(["id", "MANDT", "role", "last_name"], row, strict=True)) for row in roles])
    search = "search", data, "last_name=Hale", "--json", "--tenant", "100"
    assert ids(run(*search)) == ["1", "2", "3"]
    assert ids(run(*search, "--limit", "1")) == ["1"]
    assert ids(run(*search, "--threshold", "1")) == ["1", "2"]
    assert ids(run(*search, "--filter", "role=a", "--filter", "role=c")) == ["1", "3"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["name=John", "Smith"], "'Smith' is not FIELD=VALUE"),
        (["surnam=Smith"], "unknown field 'surnam'"),
        (["name=M\udcfcller"], "is not UTF-8"),
        (["name=Smith", "--filter", "role"], "'role' is not COLUMN=VALUE"),
        (["name=Smith", "--threshold", "80"], "from 0 to 1"),
        (["name=Smith", "--threshold", "nan"], "from 0 to 1"),
        (["name=Smith", "--config", "nowhere"], "is not a rule folder"),
    ],
)
def test_bad_input_is_named_and_exits_with_2(arguments, message):
    done = run("search", PARTNERS, *arguments)
    assert (done.code, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_users_text_is_neither_markup_nor_a_terminal_command(table, options):
    record = {**WADE, "[b]note": "[/red] :smile: \x1b[2J\x9b2J\u202e"}
    data = table([{"id": "[i]1", **record}, {"id": "\x1b2", **record}])
    for command in (["search", data, "name=Calloway", "--explain"], ["explain", data, "[i]1", "\x1b2"]):
        shown = run(*command, *options).stdout
        assert "[/red] :smile:" in shown
        assert "[i]1" in shown
        assert shown.replace("\n", "").isprintable()


def test_matches_go_to_a_table_file_but_never_over_the_data(table, tmp_path):
    data = table([{"id": "1", **WADE, "outcome": "mine"}])
    assert run("search", data, "last_name=Calloway", "-o", tmp_path / "out.parquet").stdout == ""
    (row,) = read_table(tmp_path / "out.parquet").to_dicts()
    assert (row["postcode"], row["outcome"], row["probability"]) == ("05401", "mine", "1.0")
    assert "pass" in row.values()
    assert run("search", data, "last_name=Calloway", "-o", data).code == 2


def test_explain_shows_values_keys_grades_and_the_verdict():
    shown = run("explain", PARTNERS, "4717", "4718").stdout
    for expected in ("Dr. Juergen", "70173KRMR", "kramer", "pass by pattern", "Found: 4717 finds 4718."):
        assert expected in shown


def test_explain_names_the_step_at_which_a_pair_is_lost():
    assert "Lost: window keys" in run("explain", PARTNERS, "4711", "5010").stdout
    reply = json.loads(run("explain", PARTNERS, "4711", "4712", "--json", "--profile", "search").stdout)
    assert "05" in reply["left_keys"]


def test_what_an_exit_prints_stays_out_of_the_result(small_rules, table):
    source = """
        import os
        print("at import")
        @hookimpl
        def after_matcher_call():
            print("from Python")
            os.write(1, b"from below")
    """
    small_rules.add_exit("chatty", source)
    arguments = [
        "search",
        table([{"title": "Kettle"}]),
        "title=Kettle",
        "--json",
        "--config",
        small_rules.path,
    ]
    program = [sys.executable, "-c", "from matcher_server.cli.main import main; main()"]
    done = subprocess.run([*program, *map(os.fspath, arguments)], capture_output=True, text=True, check=True)
    assert ids(done) == ["1"]
    assert all(text in done.stderr for text in ("at import", "from Python", "from below"))


def test_the_commands_load_no_heavy_library_before_they_run():
    code = "import sys, matcher_server.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"numpy", "polars", "pydantic", "rich"}.isdisjoint(loaded.split())
