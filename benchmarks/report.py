"""What a part finds, and its form in Markdown."""

import os
import platform
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Literal

PACKAGES = ["matcher-server", "polars", "numpy", "rapidfuzz", "splink", "duckdb", "psycopg", "tantivy"]

Cell = str | int | float | None


@dataclass
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def __str__(self) -> str:
        rule = ["---", *["--:"] * (len(self.columns) - 1)]
        return "\n".join(f"| {' | '.join(map(spelt, row))} |" for row in (self.columns, rule, *self.rows))


@dataclass
class Target:
    name: str
    measured: float
    bound: Literal["at most", "at least"]
    limit: float

    @property
    def met(self) -> bool:
        return self.measured <= self.limit if self.bound == "at most" else self.measured >= self.limit


Findings = Iterator[Table | Target | str]
"""A string is a remark on what follows."""


def targets_table(targets: list[Target]) -> Table:
    rows = [
        (each.name, each.measured, f"{each.bound} {spelt(each.limit)}", "met" if each.met else "**missed**")
        for each in targets
    ]
    return Table(["Target", "Measured", "Limit", "Verdict"], rows)


def spelt(cell: Cell) -> str:
    """Fractions keep four decimals, since accuracies differ in the last of them."""
    if isinstance(cell, float):
        return f"{cell:,.{4 if cell < 1 else 2 if cell < 100 else 0}f}"
    return f"{cell:,}" if isinstance(cell, int) else cell or "–"


def setting() -> str:
    """The hardware and the versions, without which a figure means nothing."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{len(os.sched_getaffinity(0))} cores of {next(models, platform.machine())}, {memory:.0f} GB, "
        f"load average {os.getloadavg()[0]:.1f} at the start. "
        f"Python {platform.python_version()}, {', '.join(map(_versioned, PACKAGES))}."
    )


def _versioned(package: str) -> str:
    try:
        return f"{package} {version(package)}"
    except PackageNotFoundError:
        return f"no {package}"
