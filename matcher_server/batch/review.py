"""Makes a table of doubtful pairs fit for a person to read."""

from collections.abc import Collection, Sequence

import polars as pl

from matcher_server.batch.inputs import BatchInput
from matcher_server.batch.label_values import values_by_field
from matcher_server.batch.labels import SIDES
from matcher_server.columns.mapped_table import distinct_values
from matcher_server.pipeline.rulebook import Rulebook

_UNKNOWN = ("other", "date", "shared")  # the roles that tuning gives to columns it does not know


def pattern_labels(rulebook: Rulebook, ids: pl.Series) -> pl.Series:
    """Why a pair is in doubt, in the rules' words."""
    labels = {each.id: each.label for each in rulebook.rules.patterns["duplicate"].pattern}
    labels |= {"label": "decided by a label", "likeness": "the names are alike"}
    return ids.replace(labels).fill_null("no pattern: the weights decided").alias("pattern_label")


def reviewed_values(batch_input: BatchInput, rulebook: Rulebook, rows: pl.Series) -> dict[str, pl.Series]:
    """These rows' cells that count in a verdict. Where sources have their own headings, they go by field."""
    fields = [name for name in rulebook.settings.fields if _counts(name, rulebook)]
    sources = distinct_values(batch_input.keys["source"]) if batch_input.origins else []
    if len(set(map(batch_input.records.mapping_of, sources))) < 2:
        readings = [each for each in batch_input.layout.shown if each.field in fields and each.is_matched]
        readings.sort(key=lambda each: fields.index(each.field))
        return {each.column: batch_input.table[each.column].gather(rows) for each in readings}
    return values_by_field(batch_input.records[rows], fields, rulebook.mapping)


def _counts(field: str, rulebook: Rulebook) -> bool:
    """An unknown column does only if it has earned a weight, or a pattern names it."""
    file = rulebook.rules.patterns["duplicate"]
    weights = file.weights and file.weights.fields.get(field)
    return (
        rulebook.settings.fields[field].role not in _UNKNOWN
        or bool(weights and any(weights.same.values()))
        or any(field in pattern.grades for pattern in file.pattern)
    )


def helpful_columns(columns: Sequence[str], filled: Collection[str], one_tenant: bool) -> dict[str, str]:
    """The headings to keep, each with its new name: no value that no pair has, and a common tenant once."""
    values = columns[columns.index("label") + 1 :] if filled else []
    useful = {name.partition("_")[2] for name in values if name in filled}
    kept = {name: name for name in columns if name not in values or name.partition("_")[2] in useful}
    if one_tenant and "left_tenant" in columns[: columns.index("label")]:
        del kept["right_tenant"]
        kept["left_tenant"] = "tenant"
    return kept


def for_people(review: pl.DataFrame) -> pl.DataFrame:
    filled = [
        column.name for column in review if column.cast(pl.String).str.strip_chars().str.len_bytes().max()
    ]
    one_tenant = "left_tenant" in review and pl.Series.equals(*(review[f"{side}_tenant"] for side in SIDES))
    kept = helpful_columns(review.columns, filled, one_tenant)
    return pl.DataFrame([review[name].alias(heading) for name, heading in kept.items()])
