"""Recognises what each column holds: from its name if the rules know it, else from its values."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from matcher_server.columns.contacts import numbers_contacts
from matcher_server.columns.date_orders import date_order
from matcher_server.columns.feeds import CLIENT, CONTACT, NUMBER, Feed
from matcher_server.columns.guessing import Guesser
from matcher_server.columns.readings import (
    BY_NAME,
    IGNORE,
    LINKED,
    NOT_OWN,
    OTHER_KINDS,
    STATED,
    Reading,
    by_names,
)
from matcher_server.columns.sampling import sample_rows
from matcher_server.columns.vocabulary import Vocabulary
from matcher_server.model.column_names import column_key
from matcher_server.model.errors import InputError, unknown
from matcher_server.rules.models import RECORD_FIELDS
from matcher_server.values.folding import words

_SAMPLE = 3000
_COMPARED = 300  # rows, to see whether one column repeats others
_MOSTLY, _SELDOM = 0.8, 0.1
_LEAST_LINES = 20  # fewer may all lack a number by chance
_WHOLE_NAMES = ("organisation", "name")
_NAMES = (*_WHOLE_NAMES, "given_name", "family_name")

Readings = dict[str, Reading]


def read_columns(
    table: pl.DataFrame, base: Vocabulary, settled: Mapping[str, Reading], guess: bool
) -> list[Reading]:
    """A reading for every column. `settled` has those that were stated, or are remembered."""
    sample = sample_rows(table, _SAMPLE)
    readings = {column: reading for column, reading in settled.items() if column in table.columns}
    _read_names(readings, table, sample, base, guess)
    if guess:
        _read_values(readings, table, sample, base)
        for column in (column for column in table.columns if column not in settled):
            readings[column] = _in_company(readings[column], readings, sample)
        _drop_constant_names(readings, table, base, settled)
    _read_date_orders(readings, table, base)
    return [
        replace(each, despite_name=True) if named.field not in ("", each.field) else each
        for named in by_names(table.columns, base.mapping)
        for each in [readings.get(named.column) or Reading.of(named.column, IGNORE, "not in the rules")]
    ]


def as_stated(base: Vocabulary, stated: Mapping[str, str]) -> Readings:
    choices = [*base.settings.fields, *RECORD_FIELDS, *OTHER_KINDS, IGNORE]
    for column, kind in stated.items():
        if kind not in choices:
            raise InputError(f"column {column!r}: {unknown('kind', kind, choices)}")
    return {column: Reading.of(column, kind, STATED) for column, kind in stated.items()}


def _read_names(
    readings: Readings, table: pl.DataFrame, sample: pl.DataFrame, base: Vocabulary, guess: bool
) -> None:
    ignored = set(map(column_key, base.settings.ignored_columns))
    for column in (column for column in table.columns if column_key(column) in ignored):
        readings.setdefault(column, Reading.of(column, IGNORE, "the rules ignore it"))
    stated = {each.field for each in readings.values() if each.reason == STATED}
    feeds = base.mapping.feeds(tuple(name for name in table.columns if name not in readings))
    readings |= {link: Reading.of(link, IGNORE, LINKED) for link in _links(feeds, table, base, readings)}
    for feed in feeds:
        if feed.field in stated and not feed.adds:
            continue
        if not _fits(feed, sample, base) or (guess and not _suits(base, feed, sample)):
            continue
        kind, reason = feed.field, "by its name and values" if feed.shape else BY_NAME
        if (
            feed.field == "id"
            and feed.source
            and not feed.width
            and _numbers_others(feed, feeds, table, base)
        ):
            kind, reason = IGNORE, NOT_OWN
        apart = _lines_apart(feed, feeds, sample, base) if guess else []
        for column in (column for column in feed.all_columns if column not in apart):
            readings.setdefault(column, Reading.of(column, kind, reason))


def _lines_apart(feed: Feed, feeds: list[Feed], sample: pl.DataFrame, base: Vocabulary) -> list[str]:
    """Further address lines that only name a building or a quarter. The parser would drop that evidence."""
    field = base.settings.fields.get(feed.field)
    if not field or field.role != "street" or all(each.field != "city" for each in feeds):
        return []
    lines = {column: pl.Series(_filled(sample[column]), dtype=pl.String) for column in feed.columns[1:]}
    return [
        column
        for column, values in lines.items()
        if len(values) >= _LEAST_LINES and values.str.contains(r"\d").sum() < _SELDOM * len(values)
    ]


def _numbers_others(feed: Feed, feeds: list[Feed], table: pl.DataFrame, base: Vocabulary) -> bool:
    """A "Customer no" may also say whose contact or order a row is."""
    numbers = table[feed.columns[0]].str.strip_chars().replace("", None)
    if numbers.has_nulls() or numbers.n_unique() == len(numbers):
        return numbers.has_nulls()
    named = {name for name, field in base.settings.fields.items() if field.role in _NAMES}
    versions = set(map(column_key, base.settings.record.version))
    scope = [each.columns[0] for each in feeds if each.field in ("tenant", "source", CONTACT)]
    scope += [column for column in table.columns if column_key(column) in versions]
    names = [each.columns[0] for each in feeds if each.field in named and not each.adds]
    keys, rows = (
        pl.DataFrame([table[each] for each in dict.fromkeys([*feed.columns, *scope, *more])])
        for more in ([], names)
    )
    return rows.n_unique() > keys.n_unique()


def _links(feeds: list[Feed], table: pl.DataFrame, base: Vocabulary, readings: Readings) -> list[str]:
    """Of a vendor's and a customer's number, the first that all rows have is the id, and the other a link."""
    linked = base.settings.record.linked
    rivals = [feed for feed in feeds if feed.field == "id" and feed.source in linked]
    stated = tuple(name for name, each in readings.items() if (each.field, each.reason) == ("id", STATED))
    if any(feed.source in linked for feed in base.mapping.feeds(stated)):
        return [feed.columns[0] for feed in rivals]
    for own in rivals if len(rivals) > 1 else ():
        numbers = table[own.columns[0]].str.strip_chars().fill_null("")
        if (numbers.str.strip_chars("0") != "").all() and (
            not own.shape or numbers.str.contains(NUMBER).all()
        ):
            return [feed.columns[0] for feed in rivals if feed.source != own.source]
    return []


def _fits(feed: Feed, sample: pl.DataFrame, base: Vocabulary) -> bool:
    """A heading such as "Vendor" or "Client" stands over numbers in one export, and over names in another."""
    if not feed.shape:
        return True
    if feed.field == CONTACT:
        return numbers_contacts(feed.columns[0], sample, base.mapping)
    values = pl.Series(_filled(sample[feed.columns[0]]), dtype=pl.String)
    if feed.field == "tenant":
        is_the_id = len(values) == values.n_unique() > 1 and not base.mapping.has_column(sample.columns, "id")
        return bool(len(values)) and values.str.contains(CLIENT).all() and not is_the_id
    are_numbers = values.str.contains(NUMBER).sum() >= _MOSTLY * len(values)
    return are_numbers == (feed.field in RECORD_FIELDS)


def _read_values(readings: Readings, table: pl.DataFrame, sample: pl.DataFrame, base: Vocabulary) -> None:
    unread = [column for column in table.columns if column not in readings]
    guesser = Guesser(base)
    # A column that is the same in every row gets only what no other column has taken.
    for column in sorted(unread, key=lambda column: _is_constant(table[column])):
        values = _filled(sample[column]) or _filled(table[column].unique().sort().tail(_SAMPLE))
        taken = {
            each.field
            for each in readings.values()
            if each.kind not in OTHER_KINDS and _has_values(table[each.column])
        }
        guess = guesser.guess(table[column], values, taken, is_first=column == table.columns[0])
        readings[column] = Reading.of(column, *guess)


def _read_date_orders(readings: Readings, table: pl.DataFrame, base: Vocabulary) -> None:
    dates = {"date", *(name for name, field in base.settings.fields.items() if field.cleaner == "date")}
    for column, reading in readings.items():
        if reading.kind in dates and (order := date_order(table[column])):
            readings[column] = replace(reading, date_order=order)


def _drop_constant_names(
    readings: Readings, table: pl.DataFrame, base: Vocabulary, settled: Mapping[str, Reading]
) -> None:
    """Beside a column of names that vary, one that does not names the export's own company."""
    fields = {name for name, field in base.settings.fields.items() if field.role in _WHOLE_NAMES}
    names = [column for column, each in readings.items() if each.field in fields]
    constant = [column for column in names if len(names) > 1 and _is_constant(table[column])]
    for column in (column for column in constant if column not in settled):
        others = (
            name for name in names if name not in constant and readings[name].field != readings[column].field
        )
        if any(_has_values(table[other]) for other in others):
            readings[column] = Reading.of(column, IGNORE, "it is the same in every row")


def _is_constant(column: pl.Series) -> bool:
    return len(column) > 1 and bool(column[0]) and column.eq_missing(column[0]).all()


def _has_values(column: pl.Series) -> bool:
    return bool(column.str.len_bytes().max())


def _in_company(reading: Reading, readings: Readings, sample: pl.DataFrame) -> Reading:
    """The reading, corrected by what the other columns are."""
    column = reading.column
    if reading.kind == "text":
        others = [name for name, each in readings.items() if name != column and each.field not in ("", "id")]
        if _share_repeated(sample, column, others) >= 0.9:
            return Reading.of(column, IGNORE, "it repeats other columns")
    given_names = [name for name, each in readings.items() if each.field == "first_name"]
    may_be_surname = (
        reading.field == "name"
        and given_names
        and all(each.field != "last_name" for each in readings.values())
    )
    if may_be_surname and _share_repeated(sample, given_names[0], [column]) < 0.5:
        return Reading.of(column, "last_name", "a name beside the given name")
    return reading


def _share_repeated(sample: pl.DataFrame, column: str, others: list[str]) -> float:
    """How often its words all stand in the row's other columns, as a full name's do."""
    rows = zip(*(sample[name].head(_COMPARED) for name in (column, *others)), strict=True)
    repeated = [set(words(own)) <= set(words(" ".join(filter(None, rest)))) for own, *rest in rows if own]
    return sum(repeated) / max(len(repeated), 1)


def _suits(base: Vocabulary, feed: Feed, sample: pl.DataFrame) -> bool:
    """A "birth day" of 1 to 31 is no birth date: the field's cleaner makes nothing of it."""
    if feed.field in base.mapping.key_fields or feed.adds or feed.shape:
        return True
    values = list(dict.fromkeys(_filled(sample[feed.columns[0]])))[:200]
    cleaner = base.cleaners[base.settings.fields[feed.field].cleaner]
    return len(values) < 5 or sum(map(bool, map(cleaner, values))) * 5 > len(values)


def _filled(column: pl.Series) -> list[str]:
    return [text for text in column.str.strip_chars() if text]
