"""How each source of some records has its columns read."""

from collections.abc import Mapping as ByName
from collections.abc import Sequence

from matcher_server.columns.feeds import linked_ids
from matcher_server.columns.mapping import Mapping
from matcher_server.columns.readings import BY_NAME, IGNORE, LINKED, NOT_OWN, STATED, Reading, corrected
from matcher_server.model.column_names import column_key

Remembered = ByName[str, Sequence[Reading]]
"""By source."""


class SourceMappings:
    def __init__(self, base: Mapping, readings: Remembered) -> None:
        self.readings = {source: _still_holding(own, base) for source, own in readings.items()}
        everyones: dict[str, Reading] = {}
        for each in (each for own in self.readings.values() for each in _for_any_source(own, base)):
            if (known := everyones.get(column_key(each.column))) is None or known.kind == IGNORE:
                everyones[column_key(each.column)] = each
        self.any_source = corrected(base, everyones.values())
        """For a request that names no source: a column is what any source takes it for."""
        self._mappings: dict[str, Mapping] = {}
        for source, own in self.readings.items():
            mapping = corrected(base, own)
            alike = (
                each
                for each in (self.any_source, *self._mappings.values())
                if each.settings == mapping.settings
            )
            self._mappings[source] = next(alike, mapping)  # one object, so that their rows are read in one go

    def of(self, source: str | None) -> Mapping:
        return self.any_source if source is None else self._mappings.get(source, self.any_source)

    def id_column(self, source: str) -> tuple[Reading, str] | None:
        """Where the source's ids came from, and what they number: vendors, say, if that was LIFNR."""
        ids = {each.column: each for each in self.readings.get(source, ()) if each.field == "id"}
        mapping = self.of(source)
        feeds = [feed for feed in mapping.feeds(tuple(ids)) if feed.field == "id"]
        # One file may fill several sources, each from its own column.
        feeds.sort(
            key=lambda feed: (
                not feed.source or source not in (feed.source, mapping.contact_source(feed.source))
            )
        )
        return next(((ids[feed.columns[0]], feed.source) for feed in feeds), None)

    def overtaken_id(self, source: str, columns: Sequence[str]) -> str | None:
        """The source's id column, if a linked partner's number comes before it among these columns."""
        mapping, own = self.any_source, self.id_column(source)
        linked = linked_ids(mapping.feeds(tuple(columns)), mapping.settings)
        kind = own[1] if own else source
        return next((each.columns[0] for each in linked[1:] if each.source == kind != linked[0].source), None)

    def sources_of(self, kind: str) -> list[str]:
        """Those whose ids number that kind of record, whatever they are called."""
        return [source for source in self.readings if (found := self.id_column(source)) and found[1] == kind]


def _for_any_source(readings: Sequence[Reading], rules: Mapping) -> list[Reading]:
    """That a vendor's number is not the id in one file says nothing about other records.

    It is passed over for them too only where it would otherwise outrank that file's id.
    """
    ids = [each.column for each in readings if each.field == "id"]

    def outranks_id(column: str) -> bool:
        ranked = [feed.columns[0] for feed in rules.feeds((*ids, column)) if feed.field == "id"]
        return len(ranked) > max(len(ids), 1) and ranked[0] == column

    return [
        each
        for each in readings
        if each.reason != LINKED and (each.reason != NOT_OWN or outranks_id(each.column))
    ]


def _still_holding(readings: Sequence[Reading], rules: Mapping) -> list[Reading]:
    """A guess at a column gives way once the rules know it by name."""

    def is_overruled(each: Reading) -> bool:
        feeds = rules.feeds((each.column,))
        is_named = bool(feeds) and not feeds[0].shape and each.field not in (feed.field for feed in feeds)
        return is_named and each.reason not in (STATED, BY_NAME) and not each.despite_name

    return [each for each in readings if not is_overruled(each)]
