import tempfile
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matcher_server.jobs import uniq, uniq_on_disk
from matcher_server.model.errors import InputError
from matcher_server.tables import decoding, read_table, write_table
from tests.jobs.properties import seeded, text_table


def kept(values, key="v", **options):
    return uniq([{"v": value} for value in values], key, **options).table["v"].to_list()


def test_case_is_ignored_unless_a_key_says_otherwise():
    assert kept(["Über", "über", "ÜBER"]) == ["Über"]
    assert kept(["Über", "über", "über"], "v:case") == ["Über", "über"]


def test_nothing_is_trimmed_and_blanks_are_equal():
    assert kept(["a", "a ", "", None, " "]) == ["a", "a ", "", " "]


def test_trailing_zeros_count_unless_told_otherwise():
    values = ["1.0", "1.00", "1", "10", "1.50", "1.5", "2,50", "2,5", "1,000", "v1.0", "v1"]
    assert kept(values) == values
    assert kept(values, ignore_trailing_zeros=True) == ["1.0", "10", "1.50", "2,50", "1,000", "v1.0", "v1"]


def test_without_keys_whole_rows_are_compared_cell_by_cell():
    table = text_table([("ab", "c"), ("a", "bc"), ("AB", "c")], "*", "^b$")
    assert uniq(table).rejects.rows() == [("AB", "c")]


cells = st.sampled_from([None, "a", "A", "b", "a,\nb"])


@settings(seeded, max_examples=30)
@given(st.lists(st.tuples(cells, cells), max_size=30), st.booleans(), st.sampled_from([1, 4, "S"]))
def test_memory_and_disk_both_equal_a_plain_loop(pairs, only_once, buffer_size):
    rows = [(str(number), *pair) for number, pair in enumerate(pairs)]
    seen, unique, duplicates = Counter(), [], []
    for row in rows:
        key = ((row[1] or "").lower(), row[2])
        seen[key] += 1
        if seen[key] <= 2 or not only_once:
            (unique if seen[key] == 1 else duplicates).append(row)

    table = text_table(rows, "n", "a", "b")
    result = uniq(table, ["a", "b:case"], only_once=only_once)
    assert (result.table.rows(), result.rejects.rows()) == (unique, duplicates)

    with tempfile.TemporaryDirectory() as folder:
        source, first, later = (Path(folder, name) for name in ("in.csv", "first.csv", "later.parquet"))
        write_table(table, source)
        options = {"output": first, "duplicates": later, "only_once": only_once, "buffer_size": buffer_size}
        with patch.object(decoding, "BLOCK_BYTES", 64):
            assert uniq_on_disk(source, ["a", "b:case"], **options) == result.counts
        assert (read_table(first).rows(), read_table(later).rows()) == (unique, duplicates)


def test_keys_with_the_same_hash_stay_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(
        pl.DataFrame, "hash_rows", lambda table: pl.zeros(table.height, pl.UInt64, eager=True)
    )
    (tmp_path / "in.csv").write_text("v\na\nb\na\nc\n")
    uniq_on_disk(tmp_path / "in.csv", output=tmp_path / "out.csv", buffer_size=1)
    assert (tmp_path / "out.csv").read_text() == "v\na\nb\nc\n"


def test_a_failure_on_disk_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 64)
    source = tmp_path / "in.csv"
    source.write_text("a,b\n" + "1,2\n" * 100 + "1,2,3\n")
    with pytest.raises(InputError, match="line 102"):
        uniq_on_disk(source, output=tmp_path / "out.csv", temp_dir=tmp_path)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("size", ["XL", 0, -5, "1.5"])
def test_a_bad_buffer_size_is_explained(size):
    with pytest.raises(InputError, match="S, M, B or a number of rows"):
        uniq_on_disk("in.csv", output=None, buffer_size=size)
