import threading
from datetime import date, datetime, time
from decimal import Decimal

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from matcher_server.model.errors import InputError
from matcher_server.tables import as_table, decoding, find_column, free_name, read_chunks, read_table
from matcher_server.tables.ahead import reading_ahead

TYPED = {
    "id": [1234567890123456789, 2],
    "postcode": [1067, None],
    "price": [1.5, 2.0],
    "born": [date(1980, 1, 31), None],
    "seen": [datetime(2024, 1, 31), datetime(2024, 1, 31, 8, 30)],
    "active": [True, False],
    "credit": [Decimal("1.10"), None],
}
AS_TEXT = [
    ("1234567890123456789", "1067", "1.5", "1980-01-31", "2024-01-31", "true", "1.10"),
    ("2", None, "2", None, "2024-01-31 08:30:00", "false", None),
]


@pytest.mark.parametrize(
    "make", [pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.table, lambda typed: pl.DataFrame(typed).to_dicts()]
)
def test_typed_tables_become_text_as_a_person_would_type_it(make):
    table = as_table(make(TYPED))
    assert (table.columns, table.rows()) == (list(TYPED), AS_TEXT)


def test_parquet_is_told_by_its_content(tmp_path):
    pl.DataFrame(TYPED).write_parquet(tmp_path / "export [1]")
    assert read_table(tmp_path / "export [1]").rows() == AS_TEXT
    assert pl.concat(read_chunks(tmp_path / "export [1]")).rows() == AS_TEXT


@pytest.mark.parametrize(
    ("value", "text"),
    [
        *((same, same) for same in ("0", "-12", "true", "1.10", "1e3", "12345678901234567890123", "[1,2.0]")),
        ("null", None),
        ('""', ""),
        (r'"\u00e9\"\n"', 'é"\n'),
        (r'"\ud83d\ude00"', "😀"),
        ('"first", "a.b": "last"', "last"),
    ],
)
def test_a_json_value_reads_the_same_among_lines_that_are_alike_and_that_differ(tmp_path, value, text):
    for other in ('{"id": "1", "a.b": "x"}', '{"a.b": "x"}'):
        (path := tmp_path / "in.jsonl").write_text(f'{other}\n{{"id": "2", "a.b": {value}}}\n')
        assert read_table(path)["a.b"].to_list() == ["x", text]


def test_json_lines_keep_their_spelling_and_may_add_columns_late(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 30)
    path = tmp_path / "in.jsonl"
    path.write_text('{"id": 12345678901234567890, "price": 1.10}\n\n{}\n{"id": "01", "tags": [1.0, true]}')
    expected = [("12345678901234567890", "1.10", None), ("01", None, "[1.0,true]")]
    assert read_table(path).rows() == pl.concat(read_chunks(path)).rows() == expected


def test_a_workbook_as_people_lay_it_out(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "Monthly export"
    sheet = book.create_sheet("Data")
    for row in [
        [None, "Customers"],
        [],
        [None, "id", "postcode", "born", "price"],
        [None, 123456789012345, "01067", date(1980, 1, 31), 0.1 + 0.2],
        [],
        [None, 2, 10115, datetime(2024, 1, 31, 8, 30), "NA"],
    ]:
        sheet.append(row)
    book.save(tmp_path / "in.xlsx")
    assert read_table(tmp_path / "in.xlsx").to_dicts() == [
        {"id": "123456789012345", "postcode": "01067", "born": "1980-01-31", "price": "0.3"},
        {"id": "2", "postcode": "10115", "born": "2024-01-31 08:30:00", "price": "NA"},
    ]


def test_cells_read_as_the_sheet_shows_them(tmp_path):
    cells = {0.123456789012: "0.123456789012", 1e-10: "1e-10", 98765432.1: "98765432.1", True: "true"}
    cells |= {time(8, 30): "08:30:00", "#N/A": "#N/A", " 1.50 ": " 1.50 "}
    book = openpyxl.Workbook()
    for cell in ["value", *cells]:
        book.active.append([cell])
    book.save(tmp_path / "in.xlsx")
    assert read_table(tmp_path / "in.xlsx")["value"].to_list() == list(cells.values())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"a": 1}\n{"a": \n', "line 2: Expecting value"),
        (b'{"a": 1}\n[1]\n', "line 2: not an object"),
        (b"PK\x03\x04 cut short", "not a readable workbook"),
        (b"PAR1 cut short", "not a readable Parquet file"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, content, message):
    (tmp_path / "in").write_bytes(content)
    with pytest.raises(InputError, match=f"in: {message}"):
        read_table(tmp_path / "in")


def test_what_is_no_table_is_refused(tmp_path):
    with pytest.raises(InputError, match="absent: cannot be read: No such file"):
        as_table(tmp_path / "absent")
    with pytest.raises(InputError, match="cannot be read: Is a directory"):
        as_table(tmp_path)
    with pytest.raises(InputError, match="not dict"):
        as_table({"a": [1]})


def test_columns_are_found_however_they_are_spelt():
    assert find_column(["First Name", "id"], "first_name") == "First Name"
    assert find_column(["name", "Name"], "Name") == "Name"
    with pytest.raises(InputError, match="could mean 'name' or 'Name'"):
        find_column(["name", "Name"], "NAME")
    with pytest.raises(InputError, match="unknown column 'zip'; valid: city, id"):
        find_column(["id", "city"], "zip")


def test_a_new_column_gets_the_first_free_name():
    assert [free_name("id", taken) for taken in ([], ["id"], ["id", "id_2"])] == ["id", "id_2", "id_3"]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "ndjson", None])
def test_a_heading_that_polars_would_take_for_a_pattern_is_a_plain_name(suffix, tmp_path):
    data = pl.DataFrame({"^a.*$": [" x"], "*": ["y"], "ab": ["z"]})
    if suffix:
        getattr(data, f"write_{suffix}")(tmp_path / "table")
    table = as_table(tmp_path / "table" if suffix else data)
    assert (table.columns, table.rows()) == (["^a.*$_", "*", "ab"], [(" x", "y", "z")])
    assert table[find_column(table.columns, "^a.*$")].str.strip_chars().to_list() == ["x"]


def test_a_file_that_is_read_ahead_gives_its_table_or_its_fault_and_leaves_no_thread(tmp_path, monkeypatch):
    monkeypatch.setattr("matcher_server.tables.ahead._LARGE", 0)
    path, threads = tmp_path / "partners.csv", threading.active_count()
    path.write_text("id,name\n1,Ida Hale\n")
    with reading_ahead(path, lambda own: read_table(own).with_columns(ahead=pl.lit("yes"))):
        assert as_table(str(path)).rows() == [("1", "Ida Hale", "yes")]
        assert threading.active_count() == threads
    path.write_text('id,name\n1,"Ida Hale\n')
    with reading_ahead(path, read_table), pytest.raises(InputError, match="quote"):
        as_table(path)
