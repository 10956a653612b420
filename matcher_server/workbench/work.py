"""One piece of work: the folder that keeps a file's tuned rules, its columns and its decisions."""

import math
from collections.abc import Mapping
from pathlib import Path

import polars as pl
from pydantic import BaseModel, ValidationError

from matcher_server import batch
from matcher_server.batch.inputs import open_input
from matcher_server.columns.mapped_table import KEY
from matcher_server.columns.readings import Reading
from matcher_server.live.loading import refuse_columns
from matcher_server.model.column_names import column_key
from matcher_server.model.errors import InputError
from matcher_server.model.progress import Progress, quietly
from matcher_server.rules.folder import copy_shipped_rules, read_rules
from matcher_server.store import Store, is_store, open_store
from matcher_server.tables import TableLike, check_outputs, find_column, read_table, whole_folder
from matcher_server.tables.drafts import draft_folder
from matcher_server.tuning.saving import is_replaceable
from matcher_server.workbench.background import Job
from matcher_server.workbench.files import durable_file, path_of, stamp_of, unused
from matcher_server.workbench.labels_file import read_labels_table

Columns = dict[str, str]
"""What some columns hold."""

_RULE_FILES = ("*.toml", "*/*.toml", "words/*.txt", "*.py", "*/*.py")


class ColumnNotes(BaseModel):
    """What `columns.json` remembers."""

    given: Columns = {}
    """On the command line, at the last start."""
    corrected: Columns = {}
    """On the page."""
    tuned_with: Columns | None = None
    readings: list[Reading] = []
    """What tuning took each column for."""

    @property
    def stated(self) -> Columns:
        return self.given | self.corrected


class Work:
    """Knows where everything about the data is kept, and tunes the rules when they are due."""

    def __init__(self, data: str, config: Path | None, labels: Path | None) -> None:
        if "://" not in data and not Path(data).is_file():
            raise InputError(f"{data} is not a file; the workbench needs a table file or a store")
        self.data, self.is_store, named = data, is_store(data), path_of(data)
        self.name = "PostgreSQL" if "://" in data else named.name
        self.labels = labels or named.with_suffix(".labels.csv")
        check_outputs([self.labels], [data])
        read_labels_table(self.labels)
        self.folder = self.labels.with_name(f"{named.name}.workbench")
        self.folder.mkdir(exist_ok=True)
        self.is_tuned = config is None
        self.rules = self._own_copy(config) if config else self.folder / "rules"
        self.columns: Columns = {}
        """Those to state beside the rules; tuned rules need none. The server reads this at each reload."""
        self.size = math.inf
        """How many rows the data had at the start. A store's are not counted."""
        self._notes = self.folder / "columns.json"

    def open_store(self) -> Store:
        """Where the decisions are: in the data if that is a store, so that its servers obey them."""
        if self.is_store:
            return open_store(self.data)
        store = open_store(self.folder / "decisions.db", create=True)
        with store.writing():
            return store

    def take_up(self, given: Mapping[str, str], progress: Progress) -> None:
        """Goes on where the work was left, and tunes the rules if there are none for these columns."""
        if self.is_store:
            refuse_columns(given)
        last, headings = self.notes(), list[str]()
        if not self.is_store:
            table = read_table(self.data)
            headings, self.size = table.columns, table.height
            del table  # before tuning needs the memory
        given = {find_column(headings, column): kind for column, kind in given.items()}
        corrected = {
            column: kind
            for column, kind in last.corrected.items()
            if column in headings and given.get(column) in (None, last.given.get(column))
        }
        notes = last.model_copy(update={"given": given, "corrected": corrected})
        is_known = set(map(column_key, headings)) <= {column_key(each.column) for each in last.readings}
        if self.is_tuned and not (self.rules.is_dir() and is_known and last.tuned_with == notes.stated):
            self._tune(notes, self.labels if stamp_of(self.labels) else None, progress)
        else:
            self._keep(notes)

    def keys_with(self, columns: Columns) -> pl.DataFrame:
        """The keys that the records would have after this correction. Raises if it cannot be made."""
        if self.is_store:
            refuse_columns(columns)
        config = None if self.is_tuned else self.rules
        return open_input([self.data], config, self.is_tuned, self.notes().stated | columns).keys.select(KEY)

    def correct(self, columns: Columns, labels: TableLike | None) -> Path | None:
        """Reads these columns otherwise, and tunes again. Gives the folder to which edited rules went."""
        notes = self.notes()
        notes.corrected |= columns
        if self.is_tuned:
            return self._tune(notes, labels, quietly)
        self._keep(notes)
        return None

    def notes(self) -> ColumnNotes:
        try:
            return ColumnNotes.model_validate_json(self._notes.read_bytes() if self._notes.exists() else "{}")
        except ValidationError:
            raise InputError(f"{self._notes} is damaged; remove it, and correct the columns again") from None

    def data_stamp(self) -> object:
        """Changes with what the records are read from. A store's are taken as they were at the start."""
        return None if self.is_store else stamp_of(Path(self.data))

    def rules_stamp(self) -> object:
        files = (path for pattern in _RULE_FILES for path in self.rules.glob(pattern))
        return {path: stamp_of(path) for path in (self._notes, *files)}

    def follow_columns(self) -> None:
        """Another workbench may have corrected them."""
        stated = {} if self.is_tuned else self.notes().stated
        self.columns.clear()
        self.columns.update(stated)

    def _own_copy(self, config: Path) -> Path:
        """The shipped rules are never changed."""
        if not read_rules(config).are_shipped:
            return config
        if not (copy := self.folder / "shipped-rules").exists():
            with whole_folder(copy) as draft:
                copy_shipped_rules(draft)
        return copy

    def _tune(self, notes: ColumnNotes, labels: TableLike | None, progress: Progress) -> Path | None:
        before, aside = self.rules_stamp(), None
        with draft_folder(self.folder) as drafts:
            draft, notes.tuned_with = drafts / "rules", notes.stated
            notes.readings = Job(_tune_into, self.size, draft, self.data, notes.stated, labels).wait(progress)
            if self.rules_stamp() != before and self.notes() == notes:
                return None  # Another workbench was started at the same time, and was quicker.
            if not is_replaceable(self.rules):
                aside = self.rules.rename(unused(self.folder / "earlier-rules"))
            elif self.rules.exists():
                self.rules.rename(drafts / "replaced")
            draft.rename(self.rules)
        self._keep(notes)
        return aside

    def _keep(self, notes: ColumnNotes) -> None:
        if notes != self.notes():
            with durable_file(self._notes) as temporary:
                temporary.write_text(notes.model_dump_json(indent=2), encoding="utf-8")


def _tune_into(
    folder: Path, data: str, columns: Columns, labels: TableLike | None, progress: Progress
) -> list[Reading]:
    tuning = batch.tune(data, columns=columns, labels=labels, progress=progress)
    tuning.save(folder)
    return tuning.readings
