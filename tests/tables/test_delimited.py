import csv
import io
import tempfile
from pathlib import Path
from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matcher_server.model.errors import InputError
from matcher_server.tables import decoding, read_chunks, read_table

CLEAN = "id,name,city\n01067,Jürgen Weiß,Köln\nNA,José Peña,\n1234567890123456789,null,São Paulo\n"
RECORDS = [
    {"id": "01067", "name": "Jürgen Weiß", "city": "Köln"},
    {"id": "NA", "name": "José Peña", "city": None},
    {"id": "1234567890123456789", "name": "null", "city": "São Paulo"},
]


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "in.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = read_table(path)
        assert pl.concat(read_chunks(path)).equals(table)
        return table

    return read


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "space after separator": CLEAN.replace(",", ", "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line break": CLEAN.rstrip(),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "title": "Customers\n" + CLEAN,
    "title and a gap": "Customers, March 2024\n\n" + CLEAN,
    "title from a sheet": "Customers,,\n,,\n" + CLEAN,
    "title with commas over semicolons": "Customers, March\n" + CLEAN.replace(",", ";"),
    "export details": "Exported:,2024-03-01\nBy:,SAP\n" + CLEAN,
    "remarks": "# Exported: 2024-03-01\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "padded headings": CLEAN.replace("id,name", "id ,name "),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "separator after each row": CLEAN.replace("\n", ",\n").replace("city,", "city"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252", "cp850")},
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(read, way):
    assert read(SAVED[way]).to_dicts() == RECORDS


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("utf-8", "Müller"),
        ("cp1252", "Müller"),
        ("cp1250", "Wałęsa"),
        ("cp1251", "Иванов"),
        ("cp932", "山田さくら"),
    ],
)
def test_the_only_word_that_shows_the_encoding_may_come_late(read, monkeypatch, encoding, name):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 4096)
    content = "id,name\n" + "1,Smith\n" * 2000 + f"2,{name}\n"
    assert read(content.encode(encoding))["name"][-1] == name


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Joe’s Café"]),
        ("cp1252", ["Sean O’Brien", "Birch – West"]),
        ("cp1252", ["FRANÇOIS LEFÈVRE", "SOCIÉTÉ GÉNÉRALE DU BÂTIMENT"]),
        ("cp1250", ["JIŘÍ DVOŘÁK", "ZDENĚK ŠŤASTNÝ", "LUDMILA ČERNÁ"]),
        ("cp1254", ["AYŞE YILDIRIM", "İBRAHİM DOĞAN", "ÇAĞLAR ŞAHİN"]),
        ("cp932", ["アイウエ商事", "山田さくら"]),
    ],
)
def test_a_few_names_show_their_code_page_even_in_capitals(read, encoding, names):
    content = "id,name\n" + "".join(f"{number},{name}\n" for number, name in enumerate(names))
    assert read(content.encode(encoding))["name"].to_list() == names


@pytest.mark.parametrize(
    "values",
    [
        ["Acme, Inc.", "Birch, Ltd."],
        ["Acme", "Birch, Ltd.", "Cedar"],
        ["Acme,Inc.", "Birch", "Cedar"],
        ["Acme", "Birch", "Cedar,Ltd."],
        ["Acme, Inc.", "", "Birch; Cedar"],
        ["1,5", "2,75"],
    ],
)
@pytest.mark.parametrize("quote", ["", '"'])
def test_one_column_keeps_its_commas(read, values, quote):
    table = read("company\n" + "".join(f"{quote}{value}{quote}\n" for value in values))
    assert table.to_dict(as_series=False) == {"company": list(filter(None, values))}


@pytest.mark.parametrize(
    ("content", "columns", "rows"),
    [
        ("a,b\n", ["a", "b"], []),
        ("a,a,\n1,2,3\n", ["a", "a_2", "column_3"], [("1", "2", "3")]),
        (",name\n0,Ann\n", ["column_1", "name"], [("0", "Ann")]),
        ("id,\n1,Ann\n2,Bo\n", ["id", "column_2"], [("1", "Ann"), ("2", "Bo")]),
        ("# of orders,name\n1,Ann\n", ["# of orders", "name"], [("1", "Ann")]),
        ('"a\nb",c\n1,2\n', ["a\nb", "c"], [("1", "2")]),
        ('a,b\n5" pipe, x \n6" pipe,y\n', ["a", "b"], [('5" pipe', " x "), ('6" pipe', "y")]),
        ("a;b\nLee, Ann;1,5\nRay, Bo;2,5\n", ["a", "b"], [("Lee, Ann", "1,5"), ("Ray, Bo", "2,5")]),
        ("Sales, March\na;b\nx;1,5\ny;2,5\nz;3,5\n", ["a", "b"], [("x", "1,5"), ("y", "2,5"), ("z", "3,5")]),
        (
            "Index\n\nword,synonyms\nA,b|c|d\nE,f|g|h\n",
            ["word", "synonyms"],
            [("A", "b|c|d"), ("E", "f|g|h")],
        ),
        ("word,synonyms\nA,b|c|d\nE,f|g|h\n", ["word", "synonyms"], [("A", "b|c|d"), ("E", "f|g|h")]),
    ],
)
def test_unusual_but_sound_tables(read, content, columns, rows):
    table = read(content)
    assert (table.columns, table.rows()) == (columns, rows)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n3,4,5\n", "line 3: the header has 2 columns but this row has 3"),
        ("a,b\n1,2\n3,4,\n", "line 3: the header has 2 columns but this row has 3"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2: the header has 2 columns but this row has 3"),
        ("a,b\n1\n2\n", "line 2: the header has 2 columns but this row has 1"),
        ('Title\n\na,b,c\n"x\ny",2,3\n4,5\n', "line 6: the header has 3 columns but this row has 2"),
        ('a,b\n1,2\n3,"4\n5,6\n', "line 3: a quote is opened and never closed"),
        ('a,b\n1,"2\n3,"4"\n', "line 2: a quote is not closed where its value ends"),
        ('a,b\n"x"y"z",2\n', "line 2: a quote is not closed where its value ends"),
        (" \n\n", "the file is empty"),
        (b"", "the file is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not a table"),
    ],
)
def test_a_broken_file_is_named_with_its_line(read, content, message):
    with pytest.raises(InputError, match=f"in.csv: {message}"):
        read(content)


def test_a_change_of_encoding_is_named_with_its_line(read, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 64)
    with pytest.raises(InputError, match="line 42: not utf-8"):
        read(("a,b\n" + "1,ü\n" * 40).encode() + "2,ü\n".encode("cp1252"))


def test_a_letter_across_two_blocks_does_not_hide_utf_8(read, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", len("id,name\n1,Ren") + 1)
    assert read("id,name\n1,René\n")["name"][0] == "René"


@pytest.mark.parametrize("lines", [4, 100])
def test_the_commas_of_a_long_note_are_no_separators(read, lines):
    note = "Called, no answer\n" * lines
    assert read(f'id;name;note\n1;Acme;"{note}"\n').rows() == [("1", "Acme", note)]


def test_a_value_may_be_longer_than_python_allows_by_default(read):
    note = "x" * (csv.field_size_limit() + 1)
    assert read(f"id, note\n1, {note}\n")["note"].to_list() == [note]


def test_thousands_of_columns(read):
    wide = ",".join(f"heading number {number}" for number in range(5000))
    assert read(f"{wide}\n{wide}\n").shape == (1, 5000)


cells = st.text(alphabet='ab1 ,;"\n\r\té', max_size=6)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.just("x"), cells, cells), max_size=25),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([40, 67, 1 << 20]),
)
def test_whatever_csv_writes_comes_back_wherever_the_blocks_are_cut(rows, separator, newline, block_bytes):
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if newline == "\n" else csv.QUOTE_MINIMAL
    writer = csv.writer(text, delimiter=separator, lineterminator=newline, quoting=quoting)
    writer.writerows([("id", "name", "note"), *rows])
    with tempfile.TemporaryDirectory() as folder, patch.object(decoding, "BLOCK_BYTES", block_bytes):
        Path(folder, "in.csv").write_bytes(text.getvalue().encode())
        assert read_table(Path(folder, "in.csv")).fill_null("").rows() == rows
