"""Saves tuned rules as a folder for a steward to read, edit and serve."""

import json
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from matcher_server.model.errors import InputError
from matcher_server.rules.folder import Rules, read_text, short_digest
from matcher_server.rules.writing import write_rules
from matcher_server.tuning.columns import Reading
from matcher_server.tuning.tuner import Notes

_SEAL = ".as-tuned"
"""A digest of the folder as it was written. While it holds, tuning again may replace the folder."""


def is_replaceable(folder: Path) -> bool:
    """Whether nobody's work is lost if tuned rules are saved there."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return True
    return (folder / _SEAL).is_file() and (folder / _SEAL).read_text(encoding="utf-8") == _digest(folder)


def check_replaceable(folder: Path) -> None:
    if not is_replaceable(folder):
        raise InputError(f"{folder} holds something other than unedited tuned rules; choose a new folder")


@contextmanager
def saving_rules(rules: Rules, readings: Sequence[Reading], notes: Notes, folder: Path) -> Iterator[None]:
    """The folder appears whole, and only if the body succeeds too."""
    check_replaceable(folder)
    folder = folder.resolve()
    draft = folder.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        write_rules(rules, draft)
        _annotate(draft / "matcher.toml", _columns_note(readings))
        _annotate(draft / "duplicate/patterns.toml", _patterns_note(rules, notes))
        (draft / _SEAL).write_text(_digest(draft), encoding="utf-8")
        yield
        check_replaceable(folder)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _digest(folder: Path) -> str:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != _SEAL)
    return short_digest(*(f"{path.relative_to(folder).as_posix()}{path.read_bytes()!r}" for path in files))


def _annotate(path: Path, lines: list[str]) -> None:
    """Put a comment after the file's plain settings, where an uncommented table comes first."""
    old = [line for line in read_text(path).split("\n") if not line.startswith("#:")]
    place = next((at for at, line in enumerate(old) if line.startswith("[")), len(old))
    while place and (not old[place - 1].strip() or old[place - 1].startswith("#")):
        place -= 1
    new = [*old[:place], "", *(f"#: {line}".rstrip() for line in lines), *old[place:]]
    path.write_text("\n".join(new), encoding="utf-8")


def _columns_note(readings: Sequence[Reading]) -> list[str]:
    return [
        "How tuning read the columns. Correct a reading below, or tune again with --column NAME=KIND.",
        *(f"  {_quoted(each.column)}: {each.kind}, {each.reason}" for each in readings),
    ]


def _patterns_note(rules: Rules, notes: Notes) -> list[str]:
    file = rules.patterns["duplicate"]
    lines = [f"The weights at the end of this file: {notes.method}."]
    if notes.dropped_patterns:
        lines += ["The file contradicts these shipped patterns, so they are left out:"]
        lines += [f"  {pattern}" for pattern in notes.dropped_patterns]
    for each in notes.proposals:
        lines += [
            f"Pattern {_quoted(each.pattern)}: {each.same} of its {each.labelled} labels say same, "
            f"which proposes the probability {each.probability}."
        ]
    if notes.common_patterns:
        lines += [
            "",
            "The commonest grades, with their estimated probability. To pin one, delete its `#: ` marks.",
        ]
    taken = {pattern.id for pattern in file.pattern}
    ids = (id for number in range(1, 1000) if (id := f"t{number}") not in taken)
    for common, id in zip(notes.common_patterns, ids, strict=False):
        grades = ", ".join(
            f'{_quoted(name) if not name.isascii() else name} = "{grade}"'
            for name, grade in common.grades.items()
        )
        lines += [
            "",
            f"[[pattern]]  # about {common.pairs:,} pairs",
            f'id = "{id}"',
            f"grades = {{ {grades} }}",
            f'outcome = "{file.outcome(common.probability)}"',
            f"probability = {common.probability}",
        ]
    return lines


def _quoted(text: str) -> str:
    """On one line, whatever it holds."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "")
