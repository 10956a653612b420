"""Real lists of companies, with no labels given to the product, beside TF-IDF.

Any folder under `--labelled` may hold a baseline.csv, which names each `set` beside it and its `level`.
A set has records.csv and truth.csv for `dedupe`, or left.csv, right.csv and links.csv for `link`.
"""

from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.datasets import Accuracy, Dataset, read_text
from benchmarks.peers import tfidf
from benchmarks.report import Findings, Table, Target
from benchmarks.timing import time_matcher

MOST_BEHIND = 0.06


def run(bench: Bench) -> Findings:
    if not (lists := company_lists(bench.labelled) if bench.labelled else {}):
        yield "Left out: it needs `--labelled FOLDER`, with a baseline.csv."
        return
    rows, errors, baseline_errors = [], 0.0, 0.0
    for folder, level in lists.items():
        job, measure = ("link", _link) if (folder / "links.csv").exists() else ("dedupe", _dedupe)
        options = ["--level", level] if level else []
        ours, baseline = measure(folder, bench.scratch / "companies.csv", options)
        rows.append((folder.name, f"`{' '.join([job, *options])}`", *ours, baseline.f1))
        errors, baseline_errors = errors + 1 - ours.f1, baseline_errors + 1 - baseline.f1
        yield Target(f"F1 on {folder.name}", ours.f1, "at least", baseline.f1 - MOST_BEHIND)
    yield Table(["List", "Job", "Precision", "Recall", "F1", "TF-IDF's F1"], rows)
    yield f"The summed error (1 - F1) is {errors:.3f}, and TF-IDF's {baseline_errors:.3f}."
    if baseline_errors:
        yield Target("Summed error (1 - F1) ÷ TF-IDF's", errors / baseline_errors, "at most", 0.9)


def company_lists(labelled: Path) -> dict[Path, str | None]:
    """Each list's folder, and the level at which its truth holds."""
    return {
        path.with_name(name): level
        for path in sorted(labelled.rglob("baseline.csv"))
        for name, level in read_text(path).select("set", "level").iter_rows()
    }


def _dedupe(folder: Path, output: Path, options: list[str]) -> tuple[Accuracy, Accuracy]:
    data = Dataset(folder)
    time_matcher("dedupe", data.records, "-o", output, *options)
    return data.accuracy(output), tfidf.best_dedupe(read_text(data.records), read_text(data.truth))


def _link(folder: Path, output: Path, options: list[str]) -> tuple[Accuracy, Accuracy]:
    left, right = folder / "left.csv", folder / "right.csv"
    time_matcher("link", left, right, "-o", output, *options)
    found, true = (
        set(read_text(path).select("left_id", "right_id").drop_nulls().iter_rows())
        for path in (output, folder / "links.csv")
    )
    ours = Accuracy.of(len(found & true), len(found), len(true))
    return ours, tfidf.best_link(read_text(left), read_text(right), true)
