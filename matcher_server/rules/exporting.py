"""Writes changed rules as a new folder, on the model of the folder that they were read from."""

import shutil
from pathlib import Path

from matcher_server.rules.contents import Rules
from matcher_server.rules.folder import copy_shipped_rules, read_text
from matcher_server.rules.models import PROFILES, ExitRule, RuleFile
from matcher_server.rules.writing import rewritten


def write_rules(rules: Rules, folder: Path) -> None:
    model = rules.folder
    if is_shipped := rules.are_shipped:
        copy_shipped_rules(folder)
        model = folder
    exits = [
        _moved(exit, exit.file.removeprefix("../") if is_shipped else _take_along(exit.file, model, folder))
        if exit.file
        else exit
        for exit in rules.settings.exit
    ]
    files: dict[str, RuleFile] = {
        "matcher.toml": rules.settings.model_copy(update={"exit": exits}),
        "window_keys.toml": rules.windows,
        **{f"{profile}/fields.toml": rules.fields[profile] for profile in PROFILES},
        **{f"{profile}/patterns.toml": rules.patterns[profile] for profile in PROFILES},
    }
    texts = {name: rewritten(read_text(model / name), file) for name, file in files.items()}
    texts |= {f"words/{name}.txt": text for name, text in rules.words.items()}
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def _moved(exit: ExitRule, file: str) -> ExitRule:
    return exit.model_copy(update={"file": file})


def _take_along(file: str, old: Path, new: Path) -> str:
    """The exit's file name in the new folder.

    An exit may need the files beside it. So one in a subfolder is copied with it, and any other stays put.
    """
    path, old = (old / file).resolve(), old.resolve()
    if old not in path.parent.parents or path.parent in new.parents:
        return str(path)
    name = path.relative_to(old)
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(path.parent, new / name.parent, ignore=ignore, dirs_exist_ok=True)
    return name.as_posix()
