"""What a column is taken for, and the rules' mapping changed to say so."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from matcher_server.columns.feeds import CONTACT
from matcher_server.columns.mapping import Mapping
from matcher_server.columns.moves import IGNORED, Moves
from matcher_server.model.column_names import column_key
from matcher_server.rules.models import RECORD_FIELDS, FieldDefinition, Settings
from matcher_server.values.folding import words

IGNORE = "ignore"
OTHER_KINDS = ("text", "long_text", "code", "category", "date")
"""For a column that is none of the rules' fields. Tuning gives it a field of its own."""
STATED, BY_NAME, BLANK, LINKED = "as you said", "by its name", "it is blank", "it names a linked partner"
NOT_OWN = "some rows lack it, or share it under other names"
UNLISTED = "not in the rules"


@dataclass(frozen=True, slots=True)
class Reading:
    """What one column is taken for, and why."""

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
        Reading.of(name, kinds[name], BY_NAME) if name in kinds else Reading.of(name, IGNORE, UNLISTED)
        for name in columns
    ]


def corrected(mapping: Mapping, readings: Iterable[Reading]) -> Mapping:
    """The mapping that reads columns in this way. One of another kind is kept, but not matched."""
    settings = with_readings(mapping, readings)
    return mapping if settings == mapping.settings else Mapping(settings)


def with_readings(
    mapping: Mapping, readings: Iterable[Reading], new_fields: dict[str, FieldDefinition] | None = None
) -> Settings:
    """The settings under which the columns' names alone give these readings."""
    new_fields = new_fields or {}
    fields = mapping.settings.fields | new_fields
    targets, date_orders = {}, dict[str, str](mapping.settings.date_orders)
    for each in readings:
        if each.kind == CONTACT and CONTACT not in fields:
            continue
        if each.date_order:
            date_orders[each.column] = each.date_order
        known = new_fields if each.kind in OTHER_KINDS else (*fields, *RECORD_FIELDS)
        target = each.field if each.field in known else IGNORED
        if _must_move(each, target, mapping):
            targets[each.column] = target
    extended = mapping.settings.model_copy(update={"fields": fields, "date_orders": date_orders})
    return Moves(targets).applied_to(extended)


def _must_move(reading: Reading, target: str, mapping: Mapping) -> bool:
    """Whether the rules would not take the column to its target by themselves."""
    if column_key(reading.column) in map(column_key, mapping.settings.record.numbers_or_names):
        return True  # Its values have settled which of the two it holds.
    if reading.reason in (BY_NAME, BLANK):
        return False
    fed = {feed.field for feed in mapping.feeds((reading.column,))}
    if target == IGNORED:
        return bool(fed) or reading.reason == STATED
    return target not in fed
