"""Shows matches and explanations to people, and writes them as JSON or table files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from matcher_server.cli.terminal import UNSAFE, plain, show, text_table, write_text
from matcher_server.columns.lists import with_lists
from matcher_server.model.decisions import Member, Partner, Reference
from matcher_server.model.errors import MatcherError
from matcher_server.model.records import ProfileName
from matcher_server.model.results import Comparison, Explanation, FieldComparison, Hit, Result
from matcher_server.server import replies
from matcher_server.tables import free_name, write_table

_COLOURS = {"pass": "green", "suspect": "yellow", "fail": "red"}
_LONGEST_UNWRAPPED_ID = 20  # characters; a longer one would leave the record too little room


def write_json(content: Result | Explanation | Partner | MatcherError, output: Path | None) -> None:
    for hit in content.matches if isinstance(content, Result) else ():
        hit.record = with_lists(hit.record)
    reply = replies.failure(content) if isinstance(content, MatcherError) else replies.success(content)
    line = UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", reply.line.decode().rstrip("\n"))
    write_text(f"{line}\n", output)


def write_matches(result: Result, output: Path | None) -> None:
    """A table to read or, to a file, one to work on."""
    if output:
        write_table(_data_frame(result.matches), output)
    elif result.matches:
        parts: list[RenderableType] = [_match_table(result.matches)]
        for hit in result.matches:
            if hit.fields:
                parts.append(_field_table(hit.fields, "given", hit.id))
        show(parts, None)


def summary(result: Result, profile: ProfileName, limit: int, other_columns: Sequence[str]) -> str:
    count = len(result.matches)
    found = f"{count or 'No'} match{'' if count == 1 else 'es'}"
    lines = [f"{found} among {result.candidates:,} candidate{'' if result.candidates == 1 else 's'}."]
    if other_columns and not result.candidates:  # the names may be in a column that the rules do not know
        names = plain(", ".join(other_columns)).plain
        lines.append(f"Not searched, since matcher.toml has no field for them: the columns {names}.")
    if count == limit and (limit < result.candidates or result.truncated):
        lines.append("There may be more: raise --limit.")
    if not result.best_are_in:
        risk = "a better match" if profile == "search" else "a duplicate"
        lines.append(
            f"Truncated: the cap left candidates unscored, so {risk} may be missing. Give more fields."
        )
    return "\n".join(lines)


def write_explanation(explanation: Explanation, left: str, right: str, output: Path | None) -> None:
    records = explanation.left, explanation.right
    as_given = [
        [column, *(record.get(column, "") for record in records)]
        for column in records[0] | records[1]
        if any(record.get(column) for record in records)
    ]
    keys = [
        [name, " ".join(lefts), " ".join(rights), "yes" if name in explanation.shared_keys else ""]
        for name, lefts in explanation.left_keys.items()
        if (rights := explanation.right_keys[name]) or lefts
    ]
    comparison = explanation.comparison
    fate = f"Lost: {explanation.lost_at}." if explanation.lost_at else f"Found: {left} finds {right}."
    parts: list[RenderableType] = [
        text_table(["as given", left, right], as_given),
        text_table(["window key", left, right, "shared"], keys),
        _field_table(comparison.fields, left, right),
        Text("\n").join(
            [Text.assemble(_verdict(comparison), " by ", plain(_reason(comparison))), plain(fate)]
        ),
    ]
    show(parts, output)


def write_partner(partner: Partner, output: Path | None) -> None:
    records = [partner.golden, *(member.record for member in partner.records)]
    columns = dict.fromkeys(column for record in records for column, cell in record.items() if cell.strip())
    cells = ([column, *(record.get(column, "") for record in records)] for column in columns)
    parts = [text_table(["column", "golden", *map(_name, partner.records)], cells)]
    if entries := [
        [each.at or "", each.decision, _name(each.left), _name(each.right), each.by or "", each.reason or ""]
        for each in partner.history
    ]:
        parts.append(text_table(["at", "decision", "left", "right", "by", "reason"], entries))
    show(parts, output)


def _name(record: Hit | Member | Reference) -> str:
    return f"{record.source}:{record.id}" if record.source else record.id


def _match_table(hits: Sequence[Hit]) -> Table:
    rows: list[list[str | Text]] = []
    has_several_sources = len({hit.source for hit in hits}) > 1
    for hit in hits:
        values = (value.strip() for value in hit.record.values() if value.strip() not in ("", hit.id))
        rows.append(
            [
                _name(hit) if has_several_sources else hit.id,
                _verdict(hit),
                ", ".join(values),
                _grades(hit),
                _words(hit) if hit.words else hit.pattern or "",
            ]
        )
    table = text_table(["id", "match", "record", "grades", "words" if hits[0].words else "pattern"], rows)
    for column in table.columns[:2]:
        column.no_wrap = max(len(hit.id) for hit in hits) <= _LONGEST_UNWRAPPED_ID
    return table


def _field_table(fields: Mapping[str, FieldComparison], left: str, right: str) -> Table:
    rows = [
        [
            name,
            field.left,
            field.right,
            "" if field.score is None else f"{field.score:.0f}",
            field.grade,
            f"{field.evidence:+.1f}" if field.evidence else "",
            field.likeness or "",
        ]
        for name, field in fields.items()
    ]
    table = text_table(["cleaned", left, right, "score", "grade", "bits", "likeness"], rows)
    table.columns[3].justify = table.columns[5].justify = "right"
    return table


def _data_frame(hits: Sequence[Hit]) -> pl.DataFrame:
    columns: dict[str, list[str | None]] = {
        name: [hit.record.get(name) for hit in hits] for hit in hits for name in hit.record
    }
    evidence: dict[str, list[str | None]] = {
        "match_id": [hit.id for hit in hits],
        "probability": [str(hit.probability) for hit in hits],
        "outcome": [hit.outcome for hit in hits],
        "pattern": [hit.pattern for hit in hits],
        "grades": [_grades(hit) for hit in hits],
    }
    if any(hit.source for hit in hits):
        evidence["match_source"] = [hit.source for hit in hits]
    if any(hit.words for hit in hits):
        evidence["words"] = [_words(hit) for hit in hits]
    for name, values in evidence.items():
        columns[free_name(name, columns)] = values
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))


def _grades(hit: Hit) -> str:
    """The fields that could be compared, by grade: "A: street city; B: last_name"."""
    fields: dict[str, list[str]] = {}
    for name, grade in hit.grades.items():
        if grade.isalpha():
            fields.setdefault(grade, []).append(name)
    return "; ".join(f"{grade}: {' '.join(names)}" for grade, names in sorted(fields.items()))


def _words(hit: Hit) -> str:
    """Where each word of the box was found: "last_name: Smyth; city: New York"."""
    words: dict[str, list[str]] = {}
    for word, field in (hit.words or {}).items():
        words.setdefault(field or "not found", []).append(word)
    return "; ".join(f"{field}: {' '.join(own)}" for field, own in words.items())


def _verdict(judged: Hit | Comparison) -> Text:
    # Rounded down, so that 1.00 is a perfect match and a suspect never shows the probability of a pass.
    shown = int(judged.probability * 100 + 1e-6) / 100
    return Text.assemble((f"{shown:.2f} {judged.outcome}", _COLOURS.get(judged.outcome, "")))


def _reason(comparison: Comparison) -> str:
    if comparison.pattern is None:
        return "the weights"
    return f"pattern {comparison.pattern}" + (f": {comparison.label}" if comparison.label else "")
