"""Moves columns from one of the rules' lists of names to another."""

from collections.abc import Sequence

from matcher_server.model.column_names import column_key
from matcher_server.rules.models import FieldDefinition, RecordColumns, Settings

IGNORED = ""
"""As a column's target, this stands for the list of ignored columns."""


class Moves:
    def __init__(self, targets: dict[str, str]) -> None:
        """`targets` gives each column's new field. The column leaves every other list."""
        self._targets = targets
        self._moving = set(map(column_key, targets))

    def applied_to(self, settings: Settings) -> Settings:
        return settings.model_copy(
            update={
                "fields": {name: self._field(name, field) for name, field in settings.fields.items()},
                "record": self._record(settings.record),
                "ignored_columns": self._list_of(IGNORED, settings.ignored_columns),
            }
        )

    def _field(self, name: str, field: FieldDefinition) -> FieldDefinition:
        groups = (
            self._staying(each) if isinstance(each, list) else "".join(self._staying([each]))
            for each in field.joined_columns
        )
        lists = {
            "columns": self._list_of(name, field.columns),
            "joined_columns": list(filter(None, groups)),
            "further_columns": self._staying(field.further_columns),
            "schemes": {label: self._staying(listed) for label, listed in field.schemes.items()},
            "scheme_columns": self._staying(field.scheme_columns),
        }
        changed = {setting: listed for setting, listed in lists.items() if listed != getattr(field, setting)}
        return field.model_copy(update=changed)

    def _record(self, record: RecordColumns) -> RecordColumns:
        """A partner's number that becomes the id is still the partner's number."""
        ids = self._arriving_at("id")
        both = [column for column in record.partner_id if column_key(column) in ids]
        return record.model_copy(
            update={
                "id": self._list_of("id", record.id),
                "tenant": self._list_of("tenant", record.tenant),
                "source": self._list_of("source", record.source),
                "partner_id": self._list_of("partner_id", record.partner_id) + both,
                "contact": self._staying(record.contact),
                "numbers_or_names": self._staying(record.numbers_or_names),
            }
        )

    def _list_of(self, target: str, listed: Sequence[str]) -> list[str]:
        """The target's list after the moves. New columns come first, and the others keep their order."""
        arriving = self._arriving_at(target)
        leaving = self._moving - arriving.keys()
        kept = [column for column in listed if column_key(column) not in leaving]
        return [column for key, column in arriving.items() if key not in map(column_key, kept)] + kept

    def _arriving_at(self, target: str) -> dict[str, str]:
        """The columns that move there, by their keys."""
        return {column_key(column): column for column, own in self._targets.items() if own == target}

    def _staying(self, listed: Sequence[str]) -> list[str]:
        return [column for column in listed if column_key(column) not in self._moving]
