"""The benchmarks keep running as the product changes. Only its side is run, on very little data."""

import shutil
import sys

import polars as pl
import pytest
from click.testing import CliRunner

from benchmarks import __main__ as benchmarks
from benchmarks import accuracy, batch, clerk, datasets, decisions, formats, load_test, protocol, timing
from benchmarks.invented.partners import write_partners
from benchmarks.peers import postgres, tfidf
from benchmarks.report import Target, targets_table
from matcher_server.cli.main import matcher

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks read /proc")


def in_this_process(_program, *arguments):
    """Thirty commands would spend most of the test's time on starting Python."""
    result = CliRunner().invoke(matcher, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return timing.Usage(1.0, 1)


def test_every_part_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(datasets, "CACHE", tmp_path / "cache")
    monkeypatch.setattr(timing, "time_process", in_this_process)
    monkeypatch.setattr(postgres, "programs", lambda: None)
    monkeypatch.setattr(batch, "find_spec", lambda _name: None)
    monkeypatch.setattr(clerk, "EACH", 2)
    monkeypatch.setattr(decisions, "DECIDED_ONE_BY_ONE", 2)
    monkeypatch.setattr(protocol, "REQUESTS", 5)
    monkeypatch.setattr(load_test, "WORKERS", [1])
    monkeypatch.setattr(accuracy, "BACKGROUND_ROWS", 200)
    monkeypatch.setattr(formats, "SUFFIXES", ["parquet", "xlsx"])
    labelled = tmp_path / "labelled"
    shutil.copytree(datasets.invented(200, seed=1).folder, labelled / "partners")
    (labelled / "best_peer.csv").write_text("set,f1\npartners,0.5\n")
    (labelled / "pairs.csv").write_text("left_company,right_company,label\nAcme Tools,Acme Tools Inc,1\n")
    shutil.copytree(labelled / "partners", labelled / "firms")
    (labelled / "baseline.csv").write_text("set,level\nfirms,organisation\n")

    assert benchmarks.main(["--size", "200", "--labelled", str(labelled)]) == 0

    report = capsys.readouterr().out
    assert "| Errors under load | 0 | at most 0 | met |" in report
    assert "| F1 on partners |" in report
    assert report.count("| F1 on firms |") == 1
    assert "200 decisions" in report
    assert "| Box: in the first ten |" in report
    assert "Splink is not installed" in report


def test_the_seed_decides_the_partners(tmp_path):
    def files(seed):
        write_partners(tmp_path, 300, seed)
        return [path.read_text() for path in sorted(tmp_path.iterdir())]

    assert files(1) == files(1) != files(2)


def test_accuracy_counts_pairs(tmp_path):
    (tmp_path / "records.csv").write_text("id\n1\n2\n3\n4\n")
    (tmp_path / "truth.csv").write_text("id,entity\n1,a\n2,a\n3,a\n4,b\n")
    (tmp_path / "found.csv").write_text("id,cluster\n1,x\n2,x\n3,y\n4,y\n")
    assert datasets.Dataset(tmp_path).accuracy(tmp_path / "found.csv") == pytest.approx((1 / 2, 1 / 3, 0.4))


def test_the_baseline_takes_the_cut_and_the_columns_that_suit_it_best():
    names = ["Birchwood Tools", "Birchwood Tool Co", "Cedar Mills", "Cédar Mill", "Alder Foods"]
    notes = ["paid late in march", "prefers e-mail", "prefers e-mail", "paid late in march", "prefers e-mail"]
    records = pl.DataFrame({"id": list("12345"), "name": names, "note": notes})
    assert tfidf.best_dedupe(records, records.select("id", entity=pl.Series(list("aabbc")))).f1 == 1
    assert tfidf.best_link(records[[0, 2, 4]], records[[1, 3]], {("1", "2"), ("3", "4")}).f1 == 1


def test_a_process_is_measured_apart_from_the_benchmark():
    assert 30 <= timing.time_process(sys.executable, "-c", "b'x' * 30 * 2**20").peak_mb < 60
    with pytest.raises(RuntimeError, match="no luck"):
        timing.time_process(sys.executable, "-c", "raise SystemExit('no luck')")


def test_a_missed_target_is_called_missed():
    table = targets_table([Target("time", 3, "at most", 2), Target("F1", 3, "at least", 2)])
    assert [row[-1] for row in table.rows] == ["**missed**", "met"]
