"""Refuses records that would take the place of unrelated ones, whose keys happen to be the same."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import polars as pl

from matcher_server.columns.files import PartnerFile
from matcher_server.columns.mapped_table import KEY, MappedTable, records_of
from matcher_server.columns.mapping import Mapping
from matcher_server.columns.names import PERSON, WHOLE, name_fields
from matcher_server.columns.readings import Reading
from matcher_server.columns.sources import Remembered
from matcher_server.columns.vocabulary import Vocabulary
from matcher_server.model.column_names import column_key
from matcher_server.model.errors import InputError
from matcher_server.model.records import Record, RecordKey
from matcher_server.values.folding import words
from matcher_server.values.spelling import spelling

_COMPARED = 1000  # replaced records; enough to tell an update from another table
_MOST_RENAMED = 2  # a file of changes may hold nothing but a few partners with new names
_ALIKE = 60  # in spelling, out of 100; low, since a name that was only edited must not count as another
_OWN_SOURCE = "give it a --source of its own"


def are_other_kinds(key: RecordKey, stored: Record, new: Record, mapping: Mapping) -> bool:
    """Whether one's id is a vendor's number, say, and the other's a customer's."""
    theirs, ours = mapping.id_kinds(stored, key.id), mapping.id_kinds(new, key.id)
    return bool(theirs and ours) and "" not in theirs | ours and theirs.isdisjoint(ours)


def other_kind(key: RecordKey, stored: Record, new: Record, mapping: Mapping) -> str:
    """The message for records that `are_other_kinds`."""
    theirs, ours = (min(mapping.id_kinds(record, key.id)) for record in (stored, new))
    return (
        f"{key.id!r} in {_named(key.source)} is of the kind {theirs!r}, and this record of the kind {ours!r}"
    )


def other_spelling(key: RecordKey, stored_id: str) -> str:
    """The message for a number that is stored with other leading zeros."""
    return (
        f"the number {key.id!r} is spelt {stored_id!r} in {_named(key.source)}, and would be stored twice; "
        "give it with the heading and the zeros that the stored record has"
    )


@dataclass(frozen=True, slots=True)
class Replacing:
    """A file that is about to go into a store."""

    file: PartnerFile
    known: Remembered
    base: Vocabulary
    is_id_stated: bool

    def is_routine(self) -> bool:
        """Whether its headings show it to be an update, so that the stored records need not be read."""
        ours, names = self.file.readings, set(name_fields(self.base.mapping))
        for source in self.file.readings_by_source:
            if not (theirs := self.known.get(source)) or _id_columns(theirs) != _id_columns(ours):
                return False
            may_mix_kinds = len(_id_columns(ours)) > 1 and self.base.mapping.system(source)
            if may_mix_kinds or not names & _fields(theirs) <= _fields(ours):
                return False
        return not self._has_unknown_ids()

    def check(self, stored: MappedTable) -> None:
        """Raises if the file would replace unrelated records, or store a record a second time."""
        self._refuse_other_zeros(stored.keys)
        places = self.file.records.keys.with_row_index("new").join(
            stored.keys.with_row_index("old"), on=KEY, maintain_order="left"
        )
        for (source,), own in places.group_by("source", maintain_order=True):
            old, new, mapping = stored[own["old"]], self.file.records[own["new"]], stored.mapping_of(source)
            self._refuse_other_kinds(old, new)
            self._refuse_lost_names(old, new, mapping)
            if self._has_unknown_ids():
                self._refuse_other_names(old, new, mapping)

    def _has_unknown_ids(self) -> bool:
        columns = (each.column for each in self.file.readings if each.field == "id")
        return not self.is_id_stated and not self.base.mapping.has_column(columns, "id")

    def _refuse_other_zeros(self, stored: pl.DataFrame) -> None:
        """LIFNR 7 gets its zeros back, and Kreditor 7 does not."""
        ours = self.file.records.keys
        if not self.file.mapping.has_numbered_kind(self.file.records.table.columns):
            return
        number = pl.col("id").str.replace_all(r"(^|/)0+(\d)", "${1}${2}").alias("number")
        fresh, others = (
            one.join(other, on=KEY, how="anti", maintain_order="left").with_columns(number)
            for one, other in ((ours, stored), (stored, ours))
        )
        twins = fresh.join(others, on=["tenant", "source", "number"], maintain_order="left")
        for tenant, source, id, stored_id in twins.select(*KEY, "id_right").head(1).iter_rows():
            raise InputError(other_spelling(RecordKey(tenant, id, source), stored_id))

    def _refuse_other_kinds(self, old: MappedTable, new: MappedTable) -> None:
        theirs, ours = old.id_kinds(), new.id_kinds()
        differing = ((theirs != ours) & (theirs != "") & (ours != "")).arg_true()
        for key, stored, record in _pairs(old[differing], new[differing]):
            if are_other_kinds(key, stored, record, self.file.mapping):
                raise InputError(f"{other_kind(key, stored, record, self.file.mapping)}; {_OWN_SOURCE}")

    def _refuse_lost_names(self, old: MappedTable, new: MappedTable, mapping: Mapping) -> None:
        """Tables of bank accounts or of contacts have their partner's number, but not its name."""
        given = _fields(self.file.readings)
        for lost, other in ((WHOLE, PERSON), (PERSON, WHOLE)):
            if not given.isdisjoint(name_fields(mapping, lost)):
                continue
            columns = [each for name in name_fields(mapping, lost) if (each := old.field(name)) is not None]
            if not columns:
                continue
            named = pl.select(pl.coalesce(columns)).to_series().is_not_null().arg_true()
            for key, stored, record in islice(_pairs(old[named], new[named]), _COMPARED):
                theirs, ours = _name(stored, mapping, lost), _name(record, self.file.mapping, other)
                if not ours:
                    raise InputError(
                        f"the file has no name for {key.id!r} in {_named(key.source)}, and would replace the "
                        "whole record; join its columns to the partners' table, and load that"
                    )
                person, whole = (ours, theirs) if lost == WHOLE else (theirs, ours)
                if not person <= whole and not _name(stored, mapping, other):
                    raise InputError(
                        f"{key.id!r} in {_named(key.source)} has one kind of name and the file another, so a "
                        f"contact and its company could replace each other; {_OWN_SOURCE}"
                    )

    def _refuse_other_names(self, old: MappedTable, new: MappedTable, mapping: Mapping) -> None:
        """Two tables may both call their numbers "No.". Only their records tell them apart."""
        names = [
            (key, self._cleaned_name(stored, mapping), self._cleaned_name(record, self.file.mapping))
            for key, stored, record in islice(_pairs(old, new), _COMPARED)
        ]
        compared = [each for each in names if all(each)]
        renamed = [key for key, theirs, ours in compared if not _are_alike(theirs, ours)]
        headings = {column_key(each.column) for each in self.known.get(old.keys["source"][0], ())}
        is_same_layout = headings.issuperset(map(column_key, new.table.columns))
        if len(renamed) > max(len(compared) / 2, _MOST_RENAMED * is_same_layout):
            column = next(each.column for each in self.file.readings if each.field == "id")
            raise InputError(
                f"most ids that the file shares with {_named(renamed[0].source)}, such as {renamed[0].id!r}, "
                f"have another name there, so it seems to be another table; {_OWN_SOURCE}, or "
                f"pass --column '{column}=id' to replace those records"
            )

    def _cleaned_name(self, record: Record, mapping: Mapping) -> str:
        """Without the legal form, which unrelated companies have in common."""
        fields = mapping.fields(record)
        name = " ".join(fields[each] for each in name_fields(mapping) if each in fields)
        return name and self.base.cleaners["company"](name)


def _pairs(old: MappedTable, new: MappedTable) -> Iterator[tuple[RecordKey, Record, Record]]:
    keys = (RecordKey(tenant, id, source) for tenant, source, id in new.keys.select(KEY).iter_rows())
    return zip(keys, records_of(old.table), records_of(new.table), strict=True)


def _name(record: Record, mapping: Mapping, roles: tuple[str, ...]) -> set[str]:
    fields = mapping.fields(record)
    return {word for name in name_fields(mapping, roles) for word in words(fields.get(name, ""))}


def _are_alike(one: str, other: str) -> bool:
    fewer, more = sorted((set(words(one)), set(words(other))), key=len)
    return 2 * len(fewer & more) > len(fewer) or spelling(one, other) >= _ALIKE


def _id_columns(readings: Sequence[Reading]) -> set[str]:
    return {column_key(each.column) for each in readings if each.field == "id"}


def _fields(readings: Sequence[Reading]) -> set[str]:
    return {each.field for each in readings}


def _named(source: str) -> str:
    return f"the source {source!r}" if source else "the stored records"
