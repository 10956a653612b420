"""`--engine spark` from the command line."""

import subprocess
import sys

import pytest

from tests.cli.running import run
from tests.invented import partners
from tests.spark.sessions import QUICK, require_spark

MAIN = "from matcher_server.cli.main import main; main()"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people = partners(500, duplicates=0.5).drop("entity").rename({"city": "Ort.`"})
    text = people[[*range(250), 0, 0, 1]].drop("id").write_csv(separator=";")
    (tmp_path / "left.csv").write_bytes(text.replace("Street", "Straße").encode("cp1252"))
    people.tail(250).write_parquet("right.parquet")


def in_a_process(*arguments, first="pass"):
    return subprocess.run(
        [sys.executable, "-c", f"{first}; {MAIN}", *arguments], capture_output=True, text=True
    )


def test_link_writes_what_one_machine_writes(tmp_path):
    require_spark()
    command = ["link", "left.csv", "right.parquet"]
    code, expected, _ = run(*command, "--unmatched-left", "local.csv")
    settings = [f"--spark={name}={value}" for name, value in QUICK.items()]
    done = in_a_process(*command, "--unmatched-left", "spark.csv", "--engine", "spark", *settings)
    assert (code, done.returncode) == (0, 0), done.stderr
    assert done.stdout == expected and expected.count("\n") > 50
    assert (tmp_path / "spark.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()


def test_dedupe_writes_the_golden_records_and_mapping_that_one_machine_writes(tmp_path):
    require_spark()
    local, spark = (
        [f"--{name}={engine}-{name}.csv" for name in ("survivors", "mapping", "review")]
        for engine in ("local", "spark")
    )
    settings = [f"--spark={name}={value}" for name, value in QUICK.items()]
    assert run("dedupe", "left.csv", *local).code == 0
    done = in_a_process("dedupe", "left.csv", *spark, "--engine", "spark", *settings)
    assert done.returncode == 0, done.stderr
    assert [path.read_bytes() for path in sorted(tmp_path.glob("spark-*"))] == [
        path.read_bytes() for path in sorted(tmp_path.glob("local-*"))
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            ["--engine", "spark", "--previous", "earlier.csv"],
            "takes one table file",
        ),
        (["--spark", "spark.master=local"], "--spark needs --engine spark"),
    ],
)
def test_options_that_cannot_be_honoured_are_refused(options, message):
    code, _, errors = run("dedupe", "left.csv", *options)
    assert code == 2 and message in errors


def test_a_missing_extra_is_named():
    done = in_a_process(
        "dedupe", "left.csv", "--engine", "spark", first="import sys; sys.modules['pyspark'] = None"
    )
    assert done.returncode == 1 and "install matcher-server[spark]" in done.stderr


def test_missing_java_is_named(tmp_path, monkeypatch):
    require_spark()
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    code, _, errors = run("dedupe", "left.csv", "--engine", "spark", "-o", "out.csv")
    assert code == 1 and "needs Java" in errors and not (tmp_path / "out.csv").exists()
