"""Saves tuned rules as a folder for a steward to read, edit and serve."""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from textwrap import wrap

from matcher_server.columns.readings import Reading
from matcher_server.model.errors import InputError
from matcher_server.rules.contents import Rules, short_digest
from matcher_server.rules.exporting import write_rules
from matcher_server.rules.folder import read_text
from matcher_server.rules.models import PatternFile
from matcher_server.rules.writing import inline
from matcher_server.tables import whole_folder
from matcher_server.tuning.patterns import CommonPattern, Proposal
from matcher_server.tuning.tuner import Notes

_SEAL = ".as-tuned"
"""A digest of the folder as it was written. While it holds, tuning again may replace the folder."""
_MARK = "#:"
"""Starts each line of tuning's notes, by which the next tuning knows them."""
_OLD_NOTES = re.compile(rf"(?:^\n)?(?:^{_MARK}.*\n)+", re.MULTILINE)
_TABLES = re.compile(r"^(?:#.*\n|\n)*\[", re.MULTILINE)  # each with the comments and blank lines above it


def is_replaceable(folder: Path) -> bool:
    """Whether nobody's work is lost if tuned rules are saved there."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return True
    return (folder / _SEAL).is_file() and (folder / _SEAL).read_text(encoding="utf-8") == _digest(folder)


def check_replaceable(folder: Path) -> None:
    if not is_replaceable(folder):
        raise InputError(f"{folder} holds something other than unedited tuned rules; choose a new folder")
    if not folder.resolve().parent.is_dir():
        raise InputError(f"{folder}: cannot be written: there is no folder {folder.parent}")


@contextmanager
def saving_rules(rules: Rules, readings: Sequence[Reading], notes: Notes, folder: Path) -> Iterator[None]:
    """The folder appears whole, and only if the body succeeds too."""
    check_replaceable(folder)
    folder = folder.resolve()
    with whole_folder(folder) as draft:
        write_rules(rules, draft)
        _annotate(draft, rules, readings, notes)
        (draft / _SEAL).write_text(_digest(draft), encoding="utf-8")
        yield
        check_replaceable(folder)
        shutil.rmtree(folder, ignore_errors=True)


def _digest(folder: Path) -> str:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != _SEAL)
    return short_digest(*(f"{path.relative_to(folder).as_posix()}{path.read_bytes()!r}" for path in files))


def describe(notes: Notes) -> list[str]:
    """What tuning did beyond fitting weights, a sentence to a line."""
    lines = []
    if notes.idle_fields:
        lines.append(f"Fields that earned no weight: {', '.join(notes.idle_fields)}.")
    for each in notes.exceptions:
        change = f"does not apply where {each.field} agrees" if each.field else "sends its pairs to review"
        lines.append(f"Pattern {_quoted(each.pattern)} {change}: about {each.pairs:,} likely pairs break it.")
    for id, pairs in notes.trusted_initials.items():
        lines.append(
            f"Pattern {_quoted(id)} passes: about {pairs:,} initials fit, far more than relatives' would."
        )
    if notes.dropped_patterns:
        lines.append(f"Patterns that do not suit the file, left out: {', '.join(notes.dropped_patterns)}.")
    return lines + list(map(_describe_proposal, notes.proposals))


def _describe_proposal(proposal: Proposal) -> str:
    return (
        f"Pattern {_quoted(proposal.pattern)}: {proposal.same} of its {proposal.labelled} labels say same, "
        f"which proposes the probability {proposal.probability}."
    )


def _annotate(folder: Path, rules: Rules, readings: Sequence[Reading], notes: Notes) -> None:
    file = rules.patterns["duplicate"]
    # The first pattern that fits decides, so a pinned one goes before the others, but never before a veto.
    after_vetoes = max((place + 1 for place, each in enumerate(file.pattern) if each.veto), default=0)
    _write_notes(folder / "matcher.toml", [(0, _columns_note(readings))])
    _write_notes(folder / "window_keys.toml", [(0, _keys_note(rules))])
    _write_notes(
        folder / "duplicate/patterns.toml",
        [(0, _fit_note(notes)), (after_vetoes, _pins_note(file, notes.common_patterns))],
    )


def _write_notes(path: Path, notes: list[tuple[int, list[str]]]) -> None:
    """Each note goes above the file's table of that number and its comments, in place of any older notes."""
    text = _OLD_NOTES.sub("", read_text(path))
    places = [*(table.start() for table in _TABLES.finditer(text)), len(text)]
    for table, lines in reversed([note for note in notes if note[1]]):
        place = places[min(table, len(places) - 1)]
        note = "".join(f"{_MARK} {line}".rstrip() + "\n" for line in lines)
        text = f"{text[:place]}\n{note}{text[place:]}"
    path.write_text(text, encoding="utf-8")


def _columns_note(readings: Sequence[Reading]) -> list[str]:
    return [
        "How tuning read the columns. Correct a reading below, or tune again with --column NAME=KIND.",
        *(f"  {_quoted(each.column)}: {each.kind}, {each.reason}" for each in readings),
    ]


def _keys_note(rules: Rules) -> list[str]:
    used = [key.name for key in rules.windows.key if "duplicate" in key.profiles]
    return [
        "Tuning set max_window and narrow_by, and added its own keys at the end of this file.",
        "`dedupe`, `link` and the duplicate check use these keys:",
        *wrap(", ".join(map(_quoted, used)), 100, initial_indent="  ", subsequent_indent="  "),
    ]


def _fit_note(notes: Notes) -> list[str]:
    return [f"The weights at the end of this file: {notes.method}.", *describe(notes)]


def _pins_note(file: PatternFile, commonest: Sequence[CommonPattern]) -> list[str]:
    if not commonest:
        return []
    lines = [
        f"The commonest grades, with their estimated probability. To pin one, delete its `{_MARK} ` marks."
    ]
    taken = {pattern.id for pattern in file.pattern}
    ids = (id for number in count(1) if (id := f"t{number}") not in taken)
    for common, id in zip(commonest, ids, strict=False):
        lines += [
            "",
            f"[[pattern]]  # pairs: about {common.pairs:,}",
            f'id = "{id}"',
            f"grades = {inline(common.grades)}",
            f'outcome = "{file.outcome(common.probability)}"',
            f"probability = {common.probability}",
        ]
    return lines


def _quoted(text: str) -> str:
    """On one line, whatever it holds."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "")
