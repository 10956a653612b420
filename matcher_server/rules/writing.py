"""Writes rules into their files, changing only what differs, so that the steward's comments stay."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import BaseModel
from tomlkit.items import AoT, Table

from matcher_server.rules.folder import SHIPPED, Rules, copy_shipped_exits, read_text
from matcher_server.rules.models import PROFILES, RuleFile

_WIDEST = 100


def write_rules(rules: Rules, folder: Path) -> None:
    """Write changed rules to a new folder, on the model of the files that they were read from."""
    settings = rules.settings
    if rules.folder == SHIPPED / "config":
        copy_shipped_exits(folder)
    else:  # a steward's exits may need the files beside them, so they stay where they are
        exits = [
            exit.model_copy(update={"file": str((rules.folder / exit.file).resolve())}) if exit.file else exit
            for exit in settings.exit
        ]
        settings = settings.model_copy(update={"exit": exits})
    files: dict[str, RuleFile] = {"matcher.toml": settings, "window_keys.toml": rules.windows}
    for profile in PROFILES:
        files |= {
            f"{profile}/fields.toml": rules.fields[profile],
            f"{profile}/patterns.toml": rules.patterns[profile],
        }
    texts = {name: rewritten(read_text(rules.folder / name), file) for name, file in files.items()}
    if rules.folder == SHIPPED / "config":
        texts["matcher.toml"] = texts["matcher.toml"].replace('"../exits/', '"exits/')
    for name, text in (texts | {f"words/{name}.txt": text for name, text in rules.words.items()}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def rewritten(text: str, file: RuleFile) -> str:
    """A rule file's text, changed to say what `file` says."""
    document = tomlkit.parse(text)
    _update(document, file)
    return tomlkit.dumps(document)


def _update(table: Any, wanted: BaseModel | Mapping[str, Any]) -> None:
    if isinstance(wanted, BaseModel):
        said = wanted.model_dump(exclude_defaults=True)
        wanted = {
            name: value for name, value in wanted if value is not None and (name in said or name in table)
        }
    for name in [name for name in table if name not in wanted]:
        del table[name]
    for name, value in wanted.items():
        old = table.get(name)
        if isinstance(old, AoT) and value:
            _update_entries(old, value)
        elif isinstance(old, Mapping) and not isinstance(old, tomlkit.items.InlineTable):
            _update(old, value)
        elif old is None or _unwrapped(old) != _plain(value):
            table[name] = _section(value) if isinstance(value, BaseModel) else _item(_plain(value))


def _update_entries(tables: AoT, entries: list[BaseModel]) -> None:
    """Entries keep their order; those that are new go last."""

    def identity(entry: Any) -> object:
        return entry.get("id", entry.get("name"))

    wanted = {identity(entry.model_dump()) or place: entry for place, entry in enumerate(entries)}
    for place, table in reversed(list(enumerate(tables))):
        if entry := wanted.pop(identity(table) or place, None):
            _update(table, entry)
        else:
            del tables[place]
    for entry in wanted.values():
        tables.append(_section(entry))


def _section(model: BaseModel) -> Table:
    table = tomlkit.table()
    for name, value in model:
        if isinstance(value, dict) and any(isinstance(each, BaseModel) for each in value.values()):
            table[name] = tomlkit.table(is_super_table=True)
    _update(table, model)
    return table.add(tomlkit.nl())


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(exclude_defaults=True)
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, list) else value


def _unwrapped(item: Any) -> Any:
    return item.unwrap() if hasattr(item, "unwrap") else item


def _item(value: Any) -> Any:
    if isinstance(value, dict):
        inline = tomlkit.inline_table()
        inline.update({name: _item(each) for name, each in value.items()})
        return inline
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_item, value))
        return array.multiline(len(array.as_string()) > _WIDEST)
    return value
