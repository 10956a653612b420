import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples" / "jobs"
JOBS = {
    "join": "join orders.csv customers.csv --key Customer=Name:levenshtein:0-2",
    "synonyms": "synonyms guests.csv --search FirstName=first_names.csv --mode all-fuzzy --threshold 0.9",
    "interval": "interval orders.csv discounts.csv --search Amount --min From --max To --value Discount",
    "uniq": "uniq orders.csv --key Customer Email",
}


@pytest.fixture
def matcher(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)

    def run(arguments, stdin=None):
        command = [Path(sys.executable).with_name("matcher"), *arguments.split()]
        return subprocess.run(command, cwd=tmp_path, input=stdin, capture_output=True, encoding="utf-8")

    return run


@pytest.mark.parametrize(
    ("job", "counts"),
    [
        ("join", {"rows": 5, "matched": 4, "unmatched": 1, "written": 5}),
        ("synonyms", {"rows": 4, "matched": 3, "unmatched": 1, "written": 5}),
        ("interval", {"rows": 5, "matched": 5, "unmatched": 0, "unreadable": 0, "written": 5}),
        ("uniq", {"rows": 5, "unique": 4, "duplicates": 1, "duplicates_kept": 1}),
    ],
)
def test_each_job_reports_its_counts(matcher, tmp_path, job, counts):
    done = matcher(f"{JOBS[job]} --stats stats.json --label nightly")
    stats = json.loads((tmp_path / "stats.json").read_text())
    assert (stats["job"], stats["label"], stats["counts"]) == (job, "nightly", counts)
    assert stats.keys() >= {"started", "seconds"}
    assert len(done.stdout.splitlines()) == 1 + counts.get("written", 4)
    assert done.stderr.startswith(f"nightly: rows {counts['rows']}, ")


def test_rejects_make_an_inner_join(matcher, tmp_path):
    done = matcher(f"{JOBS['join']} --column City --rejects rejects.csv")
    assert "Priya" not in done.stdout
    assert done.stdout.splitlines()[1].endswith(",Boston,2")
    assert (tmp_path / "rejects.csv").read_text().splitlines()[1:] == [
        "1004,Priya Raman,priya@example.com,18.25,2024-07-20"
    ]


@pytest.mark.parametrize("on_disk", ["", "--buffer-size 1"])
def test_uniq_works_in_a_pipe(matcher, tmp_path, on_disk):
    done = matcher(
        f"uniq - --key a --duplicates later.csv --only-once {on_disk}", "a;b\nx;1\nX;2\nx;3\ny;4\n"
    )
    assert (done.stdout, (tmp_path / "later.csv").read_text()) == ("a,b\nx,1\ny,4\n", "a,b\nX,2\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"{JOBS['join']} -o customers.csv", "customers.csv is also an input"),
        (f"{JOBS['synonyms']} --stats first_names.csv", "first_names.csv is also an input"),
        (f"{JOBS['uniq']} -o out.csv --duplicates ./out.csv", "two outputs would both go to out.csv"),
        (
            f"{JOBS['interval']} --type date -o out.csv --stats stats.json",
            "discounts.csv: row 2, column 'From'",
        ),
        ("join - - --key a", "only one table can come from standard input"),
        ("synonyms guests.csv --search FirstName", "COLUMN=INDEX"),
    ],
)
def test_bad_input_exits_with_2_and_changes_no_file(matcher, tmp_path, arguments, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = matcher(arguments, "")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_what_an_exit_prints_stays_out_of_a_join(matcher, small_rules):
    source = """
        @hookimpl
        def register_routines():
            print("chatter")
            return {}
    """
    small_rules.add_exit("chatty", source)
    done = matcher(
        f"join orders.csv customers.csv --key Customer=Name:spelling:80 --config {small_rules.path}"
    )
    assert (done.returncode, "chatter" in done.stdout, "chatter" in done.stderr) == (0, False, True)
