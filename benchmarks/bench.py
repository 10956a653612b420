"""What every part is given: the data, and a folder for its files."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.datasets import Dataset, invented
from benchmarks.timing import time_matcher

SIZES = {"small": 1_000, "large": 1_000_000}


@dataclass
class Bench:
    rows: int
    seed: int
    scratch: Path
    own_data: Dataset | None = None
    labelled: Path | None = None

    @cached_property
    def data(self) -> Dataset:
        return self.own_data or invented(self.rows, self.seed)

    def new_store(self, name: str) -> Path:
        """The data in a store that the caller may write to. It is loaded once, and then copied."""
        return Path(shutil.copy(self._store, self.scratch / f"{name}.db"))

    @cached_property
    def _store(self) -> Path:
        store = self.scratch / "pristine.db"
        time_matcher("load", self.data.records, "--store", store)
        return store
