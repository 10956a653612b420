"""Changes a rule file's text only where its settings differ, so that the steward's comments stay."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import tomli
import tomlkit
from pydantic import BaseModel
from tomlkit.items import AoT, InlineTable, Table

from matcher_server.rules.models import RuleFile

_WIDEST = 100
_OWN_COMMENT = re.compile(r"(?:^[ \t]*#.*\n)*\Z", re.MULTILINE)  # with no blank line below it


def rewritten(text: str, file: RuleFile) -> str:
    """A rule file's text, changed to say what `file` says."""
    if tomli.loads(text) == file.model_dump(exclude_unset=True):  # tomlkit is many times slower
        return text
    document = tomlkit.parse(text)
    _update(document, file)
    return tomlkit.dumps(document)


def inline(value: Any) -> str:
    """A value as TOML on one line, spaced as in the shipped files."""
    if isinstance(value, dict):
        pairs = (f"{tomlkit.key(name).as_string()} = {inline(each)}" for name, each in value.items())
        return f"{{ {', '.join(pairs)} }}" if value else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(inline, value))}]"
    return str(tomlkit.item(value).as_string())


def _update(table: Any, wanted: BaseModel | Mapping[str, Any]) -> None:
    settings = _settings_to_write(wanted, table) if isinstance(wanted, BaseModel) else wanted
    for name in [name for name in table if name not in settings]:
        del table[name]
    for name, value in settings.items():
        old = table.get(name)
        if isinstance(old, AoT) and value:
            with _tail_kept_last(old):
                _update_entries(old, value)
        elif isinstance(old, Mapping) and not isinstance(old, InlineTable):
            with _tail_kept_last(old):
                _update(old, value)
        elif old is None or _unwrapped(old) != _plain(value):
            table[name] = _item(value)


def _settings_to_write(model: BaseModel, table: Any) -> dict[str, Any]:
    """A default is spelt out only where the file spells it out already."""
    said = model.model_dump(exclude_defaults=True)
    return {name: value for name, value in model if value is not None and (name in said or name in table)}


def _update_entries(tables: AoT, entries: list[BaseModel]) -> None:
    """An entry's own comment goes where the entry goes. A heading stays while any entry under it does."""
    wanted = {_identity(entry.model_dump(), place): entry for place, entry in enumerate(entries)}
    kept: dict[object, tuple[str, Table]] = {}
    heading = ""
    for place, (above, table) in enumerate(zip(["", *map(_cut_tail, tables[:-1])], tables, strict=True)):
        new_heading = _OWN_COMMENT.sub("", above, count=1)
        heading = new_heading if new_heading.strip() else heading
        if (identity := _identity(table, place)) in wanted:
            kept[identity] = (heading or new_heading) + above.removeprefix(new_heading), table
            heading = ""
    del tables[:]
    for place, (identity, entry) in enumerate(wanted.items()):
        above, table = kept.get(identity, ("", tomlkit.table()))
        _update(table, entry)
        tables.append(table)
        table.trivia.indent = (
            above if place and identity in kept and above else "\n" * bool(place) + above.lstrip("\n")
        )


def _identity(entry: Mapping[str, Any], place: int) -> object:
    return entry.get("id") or entry.get("name") or place


@contextmanager
def _tail_kept_last(item: Any) -> Iterator[None]:
    """tomlkit counts the comments above a table to the table before it, and would add settings below them."""
    tail = _cut_tail(item)
    yield
    if tail:
        _last_table(item).value.body.append((None, tomlkit.ws(tail)))


def _cut_tail(item: Any) -> str:
    """Remove the comments and blank lines at the item's end, and give their text."""
    last, tail = _last_table(item), ""
    while isinstance(last, Table) and (body := last.value.body) and body[-1][0] is None:
        tail = body.pop()[1].as_string() + tail
    return tail


def _last_table(item: Any) -> Any:
    if isinstance(item, AoT):
        return _last_table(item[-1])
    body = item.value.body if isinstance(item, Table) else []
    return _last_table(body[-1][1]) if body and isinstance(body[-1][1], Table | AoT) else item


def _item(value: Any) -> Any:
    """A model is a table with a heading, and so are several by name. All else is written inline."""
    is_named_models = isinstance(value, dict) and any(isinstance(each, BaseModel) for each in value.values())
    if isinstance(value, BaseModel) or is_named_models:
        table = tomlkit.table(is_super_table=is_named_models)
        _update(table, value)
        return table
    plain = _plain(value)
    text = inline(plain)
    if isinstance(plain, list) and len(text) > _WIDEST:
        text = "[\n" + "".join(f"    {inline(each)},\n" for each in plain) + "]"
    return tomlkit.value(text)


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(exclude_defaults=True)
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, list) else value


def _unwrapped(item: Any) -> Any:
    return item.unwrap() if hasattr(item, "unwrap") else item
