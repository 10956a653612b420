"""What becomes of a run's clusters: their survivors, golden records and the mapping between ids."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from matcher_server.batch.inputs import BatchInput
from matcher_server.clustering.golden import Merging
from matcher_server.clustering.keep_rules import KeepRule, parse_rules, ruling_texts
from matcher_server.model.records import NO_SOURCE
from matcher_server.runtime.arrays import Flags, Ints
from matcher_server.values.dates import Dates


@dataclass(frozen=True)
class Merges:
    """Nothing is worked out until it is asked for, so a plain `dedupe` does not pay for it."""

    batch_input: BatchInput
    rules: Mapping[str, KeepRule] | None
    """None if no golden records are wanted."""
    leaders: Ints
    name_ranks: Ints
    incumbents: Flags | None = None

    @cached_property
    def golden(self) -> tuple[Ints, pl.DataFrame]:
        return self._merging().golden(self.leaders, self.name_ranks, self.incumbents)

    @cached_property
    def survivors(self) -> Ints:
        """For each record, the row of the one that it is merged into."""
        if self.rules is not None:
            return self.golden[0]
        return self._merging().survivors(self.leaders, self.name_ranks, self.incumbents)

    def mapping(self, clusters: pl.Series) -> pl.DataFrame:
        keys = self.batch_input.keys
        return mapping_table(keys, keys[self.survivors], clusters, key_names(keys))

    def _merging(self) -> Merging:
        return Merging(self.batch_input.rulebook, self.batch_input.records, self.rules)


def checked_rules(batch_input: BatchInput, rules: Mapping[str, str]) -> dict[str, KeepRule]:
    """Before any long work."""
    table, dates = batch_input.table, Dates(batch_input.rulebook.vocabulary.lists)
    return {
        name: rule.fitted(ruling_texts(rule, table, batch_input.keys), dates) if rule.column else rule
        for name, rule in parse_rules(rules, table.columns).items()
    }


def key_names(keys: pl.DataFrame) -> list[str]:
    """The parts of the key that these records use."""
    return [name for name in ("tenant", "source") if (keys[name] != "").any()] + ["id"]


def mapping_table(
    keys: pl.DataFrame, survivors: pl.DataFrame, clusters: pl.Series, names: list[str]
) -> pl.DataFrame:
    shown = [pl.col(name).replace("", NO_SOURCE) if name == "source" else pl.col(name) for name in names]
    theirs = survivors.select(each.name.prefix("survivor_") for each in shown)
    return keys.select(shown).hstack([*theirs, clusters.alias("cluster")])
