"""Overview: the work in hand, how its columns are read, and how far it has come."""

import shlex
import subprocess

import numpy as np

from matcher_server.columns.readings import IGNORE, OTHER_KINDS, Reading
from matcher_server.rules.models import RECORD_FIELDS
from matcher_server.runtime.system import IS_POSIX, login_name
from matcher_server.tables.options import options_for
from matcher_server.tuning.saving import is_replaceable
from matcher_server.workbench.display import Json
from matcher_server.workbench.downloads import Format, Table
from matcher_server.workbench.session import ReviewSession
from matcher_server.workbench.work import Columns

_PROBABILITY_BARS = 20
_SIZE_BARS = (2, 3, 4, 5, 6, 11, 21, 101)  # the least size in each
_EXAMPLES, _SEARCHED_ROWS = 3, 1000  # of a column's values


def outline(session: ReviewSession) -> Json:
    """What the frame and the forms are made from."""
    records, profile = session.records, session.rulebook.profiles["search"]
    given = {each.field for each in records.columns if each.column in records.matched_columns}
    return {
        "name": session.work.name,
        "records": len(records),
        "tenants": records.tenants,
        "fields": [
            name
            for name in session.rulebook.settings.fields
            if name in given and (name in profile.key_fields or name in profile.model.names)
        ],
        "user": login_name(),
    }


def setup(session: ReviewSession) -> Json:
    work, records = session.work, session.records
    tuned = {each.column: each for each in work.notes().readings} if work.is_tuned else {}
    own = {each.field for each in tuned.values() if each.kind in OTHER_KINDS}
    fields = [name for name in session.rulebook.settings.fields if name not in own]

    def column(reading: Reading) -> Json:
        # The tuned rules know every column by its name, but tuning had its reasons.
        if (known := tuned.get(reading.column)) and known.field == reading.field:
            reading = known
        elif reading.kind in OTHER_KINDS:
            reading = Reading.of(reading.column, IGNORE, "not in the rules")
        values = records.table.get_column(reading.column, default=None)
        examples = [] if values is None else values.head(_SEARCHED_ROWS).unique(maintain_order=True)
        examples = [text for text in examples if text][:_EXAMPLES]
        return {"name": reading.column, "kind": reading.kind, "reason": reading.reason, "examples": examples}

    return {
        "data": work.name if "://" in work.data else work.data,
        "rules": str(work.rules),
        "is_tuned": work.is_tuned,
        "is_edited": work.is_tuned and not is_replaceable(work.rules),
        "is_store": work.is_store,
        "labels": str(work.labels),
        "command": _command(session),
        "columns": list(map(column, records.columns)),
        "kinds": [IGNORE, *RECORD_FIELDS, *fields, *(OTHER_KINDS if work.is_tuned else ())],
    }


def progress(session: ReviewSession) -> Json:
    clusters, file = session.clusters(rerun=True), session.patterns
    sizes = clusters.sizes[clusters.sizes > 1]
    judged = np.r_[clusters.run.reasons["probability"], clusters.run.doubts["probability"]]
    # A tiny step up, so that 0.9 falls into the bar that starts there.
    bars = np.minimum((judged * _PROBABILITY_BARS + 1e-6).astype(int), _PROBABILITY_BARS - 1)
    first = min(int(file.suspect_at * _PROBABILITY_BARS), bars.min(initial=_PROBABILITY_BARS - 1))
    by_size = np.bincount(np.searchsorted(_SIZE_BARS, sizes, "right") - 1, minlength=len(_SIZE_BARS))
    return {
        "records": len(session.records),
        "partners": int(np.count_nonzero(clusters.sizes)),
        "clusters": len(sizes),
        "to_review": len(session.doubts(clusters).open),
        "decisions": clusters.decided.standing.height,
        "is_final": clusters.is_final,
        "pass_at": file.pass_at,
        "probabilities": [
            {"from": (low := bar / _PROBABILITY_BARS), "count": count, "outcome": file.outcome(low)}
            for bar, count in enumerate(np.bincount(bars, minlength=_PROBABILITY_BARS).tolist())
            if bar >= first
        ],
        "sizes": [
            {"from": low, "below": high, "count": count}
            for low, high, count in zip(_SIZE_BARS, (*_SIZE_BARS[1:], None), by_size.tolist(), strict=True)
        ],
    }


def correct(session: ReviewSession, columns: Columns) -> Json:
    aside = session.correct(columns)
    return {"earlier_rules": aside and str(aside)}


def download(session: ReviewSession, ticket: str, table: Table, format: Format) -> Json:
    session.check_rules()
    session.downloads.order(ticket, table, format, session.ledger.current().as_labels())
    return {"name": session.downloads.file(ticket).name}


def _command(session: ReviewSession) -> str:
    """The one that gives what the downloads hold."""
    work = session.work
    words = ["matcher", "dedupe", "STORE" if "://" in work.data else work.data, "--config", str(work.rules)]
    if session.ledger.current().standing.height and not work.is_store:
        words += ["--labels", str(work.labels)]
    for column, kind in work.columns.items():
        words += ["--column", f"{column}={kind}"]
    sheet, encoding, has_header = options_for(work.data)
    words += [*(["--sheet", sheet] if sheet else ()), *(["--encoding", encoding] if encoding else ())]
    words += [] if has_header else ["--no-header"]
    words += ["-o", "cleaned.csv", "--survivors", "golden.csv", "--mapping", "mapping.csv"]
    return shlex.join(words) if IS_POSIX else subprocess.list2cmdline(words)
