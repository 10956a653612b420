"""The options for a sheet, an encoding and a file without a header reach every command."""

import json
import subprocess
import sys

import openpyxl
import polars as pl
import pytest

from matcher_server.cli.main import matcher as group
from matcher_server.tables import write_table
from tests.cli.running import run
from tests.server.harness import Server, ids


@pytest.fixture
def book(tmp_path):
    book = openpyxl.Workbook()
    for name, rows in {"Vendors": [(1, "Tannhof"), (2, "Ried")], "Customers": [(7, "Tannhof")]}.items():
        sheet = book.create_sheet(name)
        for row in [("id", "company"), *rows]:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_only_commands_that_read_no_table_lack_them():
    lacking = {name for name, each in group.commands.items() if "sheet" not in [p.name for p in each.params]}
    assert lacking == {"backup", "decide", "decisions", "init", "validate"}


@pytest.mark.parametrize("sheet", ["customers", "3"])
def test_a_sheet_by_name_or_number(book, sheet):
    assert ids(json.loads(run("search", book, "company=Tannhof", "--json", "--sheet", sheet).stdout)) == ["7"]
    assert run("uniq", book).stdout == "id,company\n1,Tannhof\n2,Ried\n"


def test_an_unknown_sheet_names_the_others(book):
    assert "valid: Customers, Sheet, Vendors" in run("uniq", book, "--sheet", "Leads").stderr


def test_two_sheets_of_one_workbook(book):
    done = run("join", book, book, "--key", "company", "--sheet", "Customers", "--sheet", "Vendors")
    assert done.stdout.splitlines()[1].startswith("7,Tannhof,1")


def test_one_of_two_files_has_no_header(book, tmp_path):
    (bare := tmp_path / "bare.csv").write_text("9,Ried\n")
    done = run("join", bare, book, "--key", "column_2=company", "--no-header-in", bare)
    assert done.stdout.splitlines()[1].startswith("9,Ried,2")


def test_workers_and_their_reloads_read_in_the_same_way(book, tmp_path):
    server = Server(tmp_path, book, "--sheet", "Customers", workers=2)
    try:
        client = server.socket()
        assert client("status")["records"] == client("reload")["records"] == 1
    finally:
        server.close()


@pytest.mark.parametrize("command", [["dedupe"], ["uniq"], ["search", "name=Ried"]])
def test_a_bad_output_name_is_refused_before_the_input_is_read(tmp_path, command):
    done = run(command[0], tmp_path / "absent.csv", *command[1:], "-o", tmp_path / "out.xls")
    assert (done.code, "cannot write .xls files" in done.stderr) == (2, True)


WRITES_FOR_EVER = """
import sys, time, pathlib, click
from matcher_server.cli.main import main, matcher
from matcher_server.tables import whole_file

@matcher.command()
@click.argument("name")
def write(name):
    with whole_file(pathlib.Path(name)):
        print(flush=True)
        time.sleep(60)

main()
"""


@pytest.mark.parametrize("signal", [1, 9], ids=["SIGHUP", "SIGKILL"])
def test_no_partial_file_stays_for_ever_and_none_in_use_is_removed(tmp_path, signal):
    command = [sys.executable, "-c", WRITES_FOR_EVER, "write", tmp_path / "slow.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        write_table(pl.DataFrame({"a": [1]}), tmp_path / "quick.csv")
        in_use = len(list(tmp_path.glob(".*")))
        process.send_signal(signal)
    assert in_use == 1
    if signal == 9:
        write_table(pl.DataFrame({"a": [1]}), tmp_path / "quick.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["quick.csv"]
