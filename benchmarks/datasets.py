"""A folder of records with their truth and queries, and the scoring of answers against that truth."""

import hashlib
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import polars as pl

from benchmarks.invented import partners

CACHE = Path(tempfile.gettempdir(), "matcher-benchmarks")

Record = dict[str, str]


class Query(NamedTuple):
    record: Record
    entity: str | None = None
    """The partner that is meant, if only one is."""


class Accuracy(NamedTuple):
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, right: int, found: int, true: int) -> "Accuracy":
        return cls(right / max(found, 1), right / max(true, 1), 2 * right / max(found + true, 1))

    @classmethod
    def of_clusters(cls, labels: pl.DataFrame) -> "Accuracy":
        """Over pairs of records, each of which has its `cluster` and its true `entity`."""

        def pairs(*columns: str) -> int:
            sizes = labels.group_by(columns).len()["len"].cast(pl.Int64)
            return int((sizes * (sizes - 1) // 2).sum())

        return cls.of(pairs("cluster", "entity"), pairs("cluster"), pairs("entity"))


@dataclass
class Dataset:
    """A folder with records.csv (id, the fields), truth.csv (id, entity) and queries.csv (entity, fields)."""

    folder: Path

    @property
    def records(self) -> Path:
        return self.folder / "records.csv"

    @property
    def truth(self) -> Path:
        return self.folder / "truth.csv"

    @cached_property
    def rows(self) -> int:
        return int(pl.scan_csv(self.records, infer_schema=False).select(pl.len()).collect().item())

    @cached_property
    def queries(self) -> list[Query]:
        return read_queries(self.folder / "queries.csv")

    def first_hit_rate(self, queries: list[Query], first_ids: list[str | None]) -> float:
        truth = read_text(self.truth).filter(pl.col("id").is_in([id for id in first_ids if id]))
        entities = dict(truth.select("id", "entity").iter_rows())
        right = (entities.get(id) == query.entity for query, id in zip(queries, first_ids, strict=True))
        return sum(right) / len(queries)

    def accuracy(self, clusters: Path) -> Accuracy:
        """The file has `id` and `cluster` for every record."""
        labels = read_text(self.truth).join(read_text(clusters).select("id", "cluster"), on="id")
        if len(labels) != self.rows:
            raise RuntimeError(f"{clusters} has {len(labels):,} of the {self.rows:,} records")
        return Accuracy.of_clusters(labels)


def invented(rows: int, seed: int) -> Dataset:
    """Made once, and again whenever the generator's code changes."""
    code = b"".join(path.read_bytes() for path in sorted(Path(partners.__file__).parent.glob("*.py")))
    folder = CACHE / f"{rows}-{seed}-{hashlib.sha256(code).hexdigest()[:8]}"
    if not folder.exists():
        CACHE.mkdir(exist_ok=True)
        # An interrupted run must not leave half a data set under the final name.
        unfinished = Path(tempfile.mkdtemp(dir=CACHE))
        partners.write_partners(unfinished, rows, seed)
        unfinished.rename(folder)
    return Dataset(folder)


def read_text(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, infer_schema=False)


def read_queries(path: Path) -> list[Query]:
    return [
        Query({name: value for name, value in row.items() if value and name != "entity"}, row.get("entity"))
        for row in read_text(path).iter_rows(named=True)
    ]
