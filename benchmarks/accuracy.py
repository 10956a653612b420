"""Accuracy on labelled data, with no labels given to the product and no options.

Any folder under `--labelled` may hold:

- records.csv and truth.csv, for `dedupe`. A best_peer.csv beside such folders gives each `set` an `f1`.
- pairs.csv, for `compare`: the columns left_FIELD, right_FIELD and `label`, which is 1 for a match.
"""

from pathlib import Path

from rapidfuzz import fuzz, process, utils

from benchmarks import batch
from benchmarks.bench import Bench
from benchmarks.companies import company_lists
from benchmarks.datasets import Accuracy, Dataset, Record, invented, read_text
from benchmarks.report import Findings, Table, Target
from matcher_server import Matcher

BACKGROUND_ROWS = 20_000
"""`compare` weighs a value by how rare it is among the stored records, so it needs some."""


def run(bench: Bench) -> Findings:
    if not bench.labelled:
        yield "Left out: it needs `--labelled FOLDER`."
        return
    folders = {path.parent for path in bench.labelled.rglob("truth.csv")}
    sets = [Dataset(folder) for folder in sorted(folders - company_lists(bench.labelled).keys())]
    pairs = sorted(bench.labelled.rglob("pairs.csv"))
    if not sets and not pairs:
        yield f"Left out: {bench.labelled} holds no truth.csv of partners, and no pairs.csv."
    if sets:
        yield from _clusters(sets, bench.scratch)
    for path in pairs:
        yield from _pairs(path, invented(BACKGROUND_ROWS, bench.seed))


def _clusters(sets: list[Dataset], scratch: Path) -> Findings:
    rows, errors, peer_errors = [], 0.0, 0.0
    for data in sets:
        (usage, accuracy), peer = batch.dedupe(data, scratch), _best_peer(data)
        rows.append((data.folder.name, data.rows, *usage, *accuracy, peer))
        if peer is not None:
            errors, peer_errors = errors + 1 - accuracy.f1, peer_errors + 1 - peer
            yield Target(f"F1 on {data.folder.name}", accuracy.f1, "at least", peer - 0.002)
    yield "The best peer's F1 is quoted from best_peer.csv, and not measured in this run."
    yield Table(["`dedupe`", "Rows", *batch.COLUMNS, "Best peer's F1"], rows)
    if peer_errors:
        yield f"The summed error (1 - F1) is {errors:.3f}, and the best peers' {peer_errors:.3f}."
        yield Target("Summed error (1 - F1) ÷ the best peers'", errors / peer_errors, "at most", 0.5)


def _best_peer(data: Dataset) -> float | None:
    path = data.folder.with_name("best_peer.csv")
    scores = dict(read_text(path).select("set", "f1").iter_rows()) if path.exists() else {}
    return float(scores[data.folder.name]) if data.folder.name in scores else None


def _pairs(path: Path, background: Dataset) -> Findings:
    pairs = read_text(path).fill_null("").to_dicts()
    with Matcher(background.records) as matcher:
        found = [
            matcher.compare(_side(pair, "left_"), _side(pair, "right_")).outcome != "fail" for pair in pairs
        ]
    true = [pair["label"] == "1" for pair in pairs]
    accuracy = Accuracy.of(sum(map(all, zip(found, true, strict=True))), sum(found), sum(true))
    columns = ["`compare`, pass or suspect", "Pairs", "Precision", "Recall", "F1", "Best cut on names"]
    yield Table(columns, [(path.parent.name, len(pairs), *accuracy, _best_cut_on_names(pairs, true))])
    yield Target(f"F1 on {path.parent.name}", accuracy.f1, "at least", 0.87)


def _best_cut_on_names(pairs: list[Record], true: list[bool]) -> float:
    """The F1 of rapidfuzz's WRatio on the companies' names, at the cut that suits the truth best."""
    names = ([pair.get(side, "") for pair in pairs] for side in ("left_company", "right_company"))
    scores = process.cpdist(*names, scorer=fuzz.WRatio, processor=utils.default_process)
    above = (scores >= cut for cut in set(scores))
    return max(Accuracy.of(int((found & true).sum()), int(found.sum()), sum(true)).f1 for found in above)


def _side(pair: Record, prefix: str) -> Record:
    return {name.removeprefix(prefix): value for name, value in pair.items() if name.startswith(prefix)}
