"""What becomes of a run's clusters: their survivors, golden records and the mapping between ids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from matcher_server.batch.inputs import BatchInput
from matcher_server.clustering.golden import Merging
from matcher_server.clustering.keep_rules import EVERY_OTHER, KeepRule, parse_rules, ruling_texts
from matcher_server.model.records import NO_SOURCE
from matcher_server.runtime.arrays import Ints
from matcher_server.values.dates import Dates


@dataclass(frozen=True)
class Merges:
    """Nothing is worked out until it is asked for, so a plain `dedupe` does not pay for it."""

    batch_input: BatchInput
    rules: Mapping[str, KeepRule] | None
    """None if no golden records are wanted."""
    leaders: Ints
    id_ranks: Ints
    incumbents: Ints | None = None

    @cached_property
    def golden(self) -> tuple[Ints, pl.DataFrame]:
        return self._merging().golden(self.leaders, self.id_ranks, self.incumbents)

    @cached_property
    def survivors(self) -> Ints:
        """For each record, the row of the one that it is merged into."""
        if self.rules is not None:
            return self.golden[0]
        return self._merging().survivors(self.leaders, self.id_ranks, self.incumbents)

    def mapping(self, clusters: pl.Series) -> pl.DataFrame:
        keys = self.batch_input.keys
        shown = shown_keys(keys, key_names(keys))
        theirs = shown[self.survivors].select(pl.all().name.prefix("survivor_"))
        return shown.hstack([*theirs, clusters.alias("cluster")])

    def _merging(self) -> Merging:
        return Merging(self.batch_input.rulebook, self.batch_input.records, self.rules)


def checked_rules(batch_input: BatchInput, rules: Mapping[str, str]) -> dict[str, KeepRule]:
    """Before any long work."""
    table, dates = batch_input.table, Dates(batch_input.rulebook.vocabulary.lists)
    return {
        name: rule.fitted(ruling_texts(rule, table, batch_input.keys), dates) if rule.column else rule
        for name, rule in parse_rules(rules, table.columns).items()
    }


def chooses_survivors(rules: Mapping[str, KeepRule] | None) -> bool:
    return bool(rules and EVERY_OTHER in rules and rules[EVERY_OTHER].column)


def key_names(keys: pl.DataFrame) -> list[str]:
    """The parts of the key that these records use."""
    return [name for name in ("tenant", "source") if (keys[name] != "").any()] + ["id"]


def shown_keys(keys: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    return keys.with_columns(pl.col("source").replace("", NO_SOURCE)).select(names)
