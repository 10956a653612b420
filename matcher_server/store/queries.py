"""What both a store's readers and its writers ask of it, in the SQL that SQLite and PostgreSQL share."""

from typing import Any

import orjson

from matcher_server.columns.readings import Reading
from matcher_server.columns.sources import Remembered
from matcher_server.store.contents import Ask, Moment

OLD_POSITION = "SELECT coalesce(max(seq), 0) FROM matcher_records"
POSITION = f"""
    SELECT max(seq) FROM (SELECT max(seq) AS seq FROM matcher_decisions UNION ALL {OLD_POSITION}) AS lasts"""
STAMP_AT = "SELECT stamp FROM matcher_history WHERE seq = "


def store_format(ask: Ask) -> int:
    return int(ask("SELECT max(version) FROM matcher_format", ())[0][0])


def holds(ask: Ask, moment: Moment) -> bool:
    ((stamp, last),) = ask(f"SELECT ({STAMP_AT} ?), ({POSITION})", (moment.position,))
    return bool(stamp == moment.stamp and last >= moment.position)


def last_moment(ask: Ask) -> Moment:
    return Moment(*ask(f"SELECT ({POSITION}), ({STAMP_AT} ({POSITION}))", ())[0])


def readings(ask: Ask) -> Remembered:
    rows: list[Any] = ask("SELECT source, readings FROM matcher_readings ORDER BY source", ())
    return {source: [Reading(**each) for each in orjson.loads(text)] for source, text in rows}


def columns(ask: Ask) -> list[str]:
    return [name for (name,) in ask("SELECT name FROM matcher_columns ORDER BY place", ())]
