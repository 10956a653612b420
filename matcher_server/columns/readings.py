"""What a column is taken for, and the rules' mapping changed to say so."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from matcher_server.columns.feeds import CONTACT
from matcher_server.columns.mapping import Mapping
from matcher_server.model.column_names import column_key
from matcher_server.rules.models import RECORD_FIELDS, FieldDefinition, Settings
from matcher_server.values.folding import words

IGNORE = "ignore"
OTHER_KINDS = ("text", "long_text", "code", "category", "date")
"""For a column that is none of the rules' fields. Tuning gives it a field of its own."""
STATED, BY_NAME, BLANK, LINKED = "as you said", "by its name", "it is blank", "it names a linked partner"
NOT_OWN = "some rows lack it, or share it under other names"


@dataclass(frozen=True, slots=True)
class Reading:
    column: str
    field: str
    """The field that it feeds; empty if it is not matched."""
    kind: str
    """A field of the rules, one of OTHER_KINDS, or IGNORE."""
    reason: str
    despite_name: bool = False
    """Whether the rules knew its name, and would have read it otherwise."""
    date_order: str = ""
    """Whether its dates show the "day" or the "month" to come first."""

    @classmethod
    def of(cls, column: str, kind: str, reason: str) -> "Reading":
        if kind in OTHER_KINDS:
            return cls(column, "_".join(words(column)) or "column", kind, reason)
        return cls(column, "" if kind == IGNORE else kind, kind, reason)

    @property
    def is_matched(self) -> bool:
        return bool(self.field) and self.kind not in (*RECORD_FIELDS, CONTACT)


def by_names(columns: Sequence[str], mapping: Mapping) -> list[Reading]:
    """The readings that the columns' names alone give."""
    kinds = {
        column: feed.field for feed in reversed(mapping.feeds(tuple(columns))) for column in feed.all_columns
    }
    return [
        Reading.of(name, kinds[name], BY_NAME)
        if name in kinds
        else Reading.of(name, IGNORE, "not in the rules")
        for name in columns
    ]


def corrected(mapping: Mapping, readings: Iterable[Reading]) -> Mapping:
    """The mapping that reads columns in this way. One of another kind is kept, but not matched."""
    settings = with_readings(mapping, readings)
    return mapping if settings == mapping.settings else Mapping(settings)


def with_readings(
    mapping: Mapping, readings: Iterable[Reading], new_fields: dict[str, FieldDefinition] | None = None
) -> Settings:
    """A column that is read otherwise than by its name moves to its field's list, or the ignored ones."""
    settings, new_fields = mapping.settings, new_fields or {}
    fields = settings.fields | new_fields
    either = set(map(column_key, settings.record.numbers_or_names))
    targets, date_orders = {}, dict[str, str](settings.date_orders)
    for each in (each for each in readings if each.kind != CONTACT or CONTACT in fields):
        date_orders |= {each.column: each.date_order} if each.date_order else {}
        is_known = (
            each.field in new_fields if each.kind in OTHER_KINDS else each.field in (*fields, *RECORD_FIELDS)
        )
        target, fed = each.field * is_known, {feed.field for feed in mapping.feeds((each.column,))}
        agrees = target in fed if target else not fed and each.reason != STATED
        if column_key(each.column) in either or not (agrees or each.reason in (BY_NAME, BLANK)):
            targets[each.column] = target
    claimed = set(map(column_key, targets))

    def unclaimed(listed: Sequence[str]) -> list[str]:
        return [column for column in listed if column_key(column) not in claimed]

    def columns(field: str, listed: list[str]) -> list[str]:
        """Those that are listed there already keep their place."""
        own = {column_key(column): column for column, target in targets.items() if target == field}
        kept = [column for column in listed if column_key(column) in own or column_key(column) not in claimed]
        return [column for key, column in own.items() if key not in map(column_key, kept)] + kept

    def moved(name: str, field: FieldDefinition) -> FieldDefinition:
        groups = (
            unclaimed(each) if isinstance(each, list) else "".join(unclaimed([each]))
            for each in field.joined_columns
        )
        update = {
            "columns": columns(name, field.columns),
            "joined_columns": list(filter(None, groups)),
            "further_columns": unclaimed(field.further_columns),
            "schemes": {label: unclaimed(listed) for label, listed in field.schemes.items()},
            "scheme_columns": unclaimed(field.scheme_columns),
        }
        return field.model_copy(
            update={key: value for key, value in update.items() if value != getattr(field, key)}
        )

    record = {name: columns(name, getattr(settings.record, name)) for name in ("id", "tenant", "source")}
    ids = [column for column, target in targets.items() if target == "id"]
    record["partner_id"] = columns("partner_id", settings.record.partner_id) + [
        column for column in settings.record.partner_id if column_key(column) in map(column_key, ids)
    ]
    record |= {name: unclaimed(getattr(settings.record, name)) for name in ("contact", "numbers_or_names")}
    return settings.model_copy(
        update={
            "fields": {name: moved(name, field) for name, field in fields.items()},
            "record": settings.record.model_copy(update=record),
            "ignored_columns": columns("", settings.ignored_columns),
            "date_orders": date_orders,
        }
    )
