"""Joins two tables on keys that need only nearly agree."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import polars as pl
from rapidfuzz.distance import Levenshtein

from matcher_server.jobs.arrays import batches, numbered
from matcher_server.jobs.edits import pairs_within
from matcher_server.jobs.inputs import listed, source
from matcher_server.jobs.join_keys import EditKey, JoinKey, RoutineKey, parse_key
from matcher_server.jobs.results import JobResult, beside, with_unmatched
from matcher_server.model.errors import InputError
from matcher_server.runtime.arrays import Ints
from matcher_server.tables import TableLike

PAIRS_AT_ONCE = 500_000
# Up to this many candidates per row, comparing them costs less than an index of edits.
FEW_CANDIDATES = 5


def join(
    main: TableLike,
    lookup: TableLike,
    keys: str | Sequence[str],
    *,
    columns: str | Sequence[str] = (),
    all_matches: bool = False,
    inner: bool = False,
    config: Path | None = None,
) -> JobResult:
    """Each main row with the closest lookup row on which all keys hold, or with all of them, closest first.

    A key reads `COLUMN[=LOOKUP_COLUMN][:METHOD[:SETTING]][:case]`, such as `Name:levenshtein:0-2`.
    `columns` chooses among the lookup's. An `inner` join moves the unmatched rows to `rejects`.
    `config` is a folder of rules whose exits register further routines.
    """
    parsed = [parse_key(key, config) for key in listed(keys)]
    if not parsed:
        raise InputError("a join needs at least one key")
    left, right = source(main, "main"), source(lookup, "lookup")
    wanted = [right.column(name) for name in listed(columns) or right.table.columns]
    left_keys = [left.column(key.main) for key in parsed]
    right_keys = [right.column(key.lookup) for key in parsed]

    matches = _matches(parsed, _Side(parsed, left_keys), _Side(parsed, right_keys), all_matches)
    every_row = with_unmatched(matches, left.table.height)
    unmatched = every_row.filter(pl.col("lookup_row").is_null())["row"]
    kept = matches if inner else every_row
    found = [column.gather(kept["lookup_row"]) for column in wanted]
    table = beside(left.table[kept["row"]], [*found, *_evidence(parsed, left_keys, kept)])
    counts = {
        "rows": left.table.height,
        "matched": left.table.height - unmatched.len(),
        "unmatched": unmatched.len(),
        "written": table.height,
    }
    return JobResult(table, left.table[unmatched] if inner else left.table.clear(), counts)


class _Side:
    """One table's distinct combinations of key values. Rows that share one are compared only once."""

    def __init__(self, keys: list[JoinKey], columns: list[pl.Series]) -> None:
        prepared = {str(place): key.prepare(columns[place]) for place, key in enumerate(keys)}
        rows = pl.DataFrame(prepared).with_row_index("row").drop_nulls()
        distinct = rows.group_by(*prepared, maintain_order=True).agg("row")
        self.rows = distinct["row"]
        self.values = [distinct[name] for name in prepared]
        self.codes = distinct.select(pl.row_index("id"), everyone=pl.lit(0, pl.UInt8))
        """A row for each `id` and each choice among its codes. Only equal rows of two sides can match."""
        for key, values in zip(keys, self.values, strict=True):
            if (codes := key.codes(values)) is not None:
                self.codes = self.codes.with_columns(codes.gather(self.codes["id"]).alias(values.name))
                if codes.dtype == pl.List:
                    self.codes = self.codes.explode(values.name)


def _matches(keys: list[JoinKey], left: _Side, right: _Side, all_matches: bool) -> pl.DataFrame:
    """`row`, `lookup_row` and each key's gap, in the order of the output."""
    gaps = [f"gap {place}" for place in range(len(keys))]
    # Rounded, so that sums of the same gaps in another order still tie.
    total = pl.sum_horizontal(gaps).round(9)
    narrowings = [
        key.narrowing(*values) for key, *values in zip(keys, left.values, right.values, strict=True)
    ]

    def measured(pairs: pl.DataFrame) -> pl.DataFrame:
        for could_agree in filter(None, narrowings):
            pairs = pairs.filter(could_agree(pairs["id"].to_numpy(), pairs["other"].to_numpy()))
        # Routines are slow, so they see only the pairs that the other keys have let through.
        for place in sorted(range(len(keys)), key=lambda place: isinstance(keys[place], RoutineKey)):
            gap = keys[place].gap(left.values[place][pairs["id"]], right.values[place][pairs["other"]])
            pairs = pairs.with_columns(gap.cast(pl.Float64).alias(gaps[place])).drop_nulls()
        return pairs

    def kept(pairs: pl.DataFrame) -> pl.DataFrame:
        # Ids follow the order of first rows, so a tie goes to the first lookup row.
        return pairs.sort(total, "other").unique(["id", "other"] if all_matches else "id", keep="first")

    none = pl.DataFrame(schema={"id": pl.UInt32, "other": pl.UInt32})
    pairs = kept(
        pl.concat(
            kept(measured(chunk)) for chunk in chain([none], _candidates(keys, left, right, all_matches))
        )
    )
    lookup_rows = right.rows if all_matches else right.rows.list.head(1)
    pairs = pairs.with_columns(row=left.rows[pairs["id"]], lookup_row=lookup_rows[pairs["other"]])
    return pairs.explode("row").explode("lookup_row").sort("row", total, "lookup_row")


def _candidates(keys: list[JoinKey], left: _Side, right: _Side, all_matches: bool) -> Iterator[pl.DataFrame]:
    """Chunks of pairs, `id` and `other`, among which are all that match."""
    ours, theirs = left.codes, right.codes.rename({"id": "other"})
    edit_keys = {place: key for place, key in enumerate(keys) if isinstance(key, EditKey) and key.most}
    if not edit_keys or _partners(ours, theirs).sum() <= FEW_CANDIDATES * (ours.height + theirs.height):
        yield from _sharing_codes(ours, theirs)
        return
    # The key that allows the fewest edits for its length leaves the fewest pairs.
    place = max(edit_keys, key=lambda place: _mean_length(right.values[place]) / edit_keys[place].most)
    our_texts, ours = _with_text_number(ours, left.values[place][ours["id"]], "left")
    their_texts, theirs = _with_text_number(theirs, right.values[place][theirs["other"]], "right")
    for near in pairs_within(our_texts, their_texts, edit_keys[place].most, Levenshtein.distance):
        near = near.filter(pl.col("distance") >= edit_keys[place].least)
        # With no other key to fail, a farther text cannot win. Short ids have thousands of those each.
        if len(keys) == 1 and not all_matches:
            near = near.filter(pl.col("distance") == pl.col("distance").min().over("left"))
        reached = theirs.join(near, on="right", how="semi")
        for part in batches(_partners(near, ours), PAIRS_AT_ONCE):
            yield from _sharing_codes(near[part].join(ours, on="left"), reached)


def _sharing_codes(ours: pl.DataFrame, theirs: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for part in batches(_partners(ours, theirs), PAIRS_AT_ONCE):
        yield ours[part].join(theirs, on=_common(ours, theirs)).select("id", "other")


def _partners(ours: pl.DataFrame, theirs: pl.DataFrame) -> Ints:
    """For each of our rows, how many of theirs agree with it in the columns that both have."""
    common = _common(ours, theirs)
    sizes = ours.join(theirs.group_by(common).len(), on=common, how="left", maintain_order="left")
    return sizes["len"].fill_null(0).cast(pl.Int64).to_numpy()


def _common(ours: pl.DataFrame, theirs: pl.DataFrame) -> list[str]:
    return [name for name in ours.columns if name in theirs.columns]


def _mean_length(texts: pl.Series) -> float:
    return float(texts.str.len_bytes().to_numpy().mean())


def _with_text_number(codes: pl.DataFrame, texts: pl.Series, name: str) -> tuple[pl.Series, pl.DataFrame]:
    """The distinct texts, and the codes with a column that says which of them each row has."""
    distinct, numbers = numbered(texts)
    return distinct, codes.with_columns(numbers.alias(name))


def _evidence(keys: list[JoinKey], columns: list[pl.Series], matches: pl.DataFrame) -> Iterator[pl.Series]:
    gaps = [matches[f"gap {place}"] for place in range(len(keys))]
    if edits := [gap for key, gap in zip(keys, gaps, strict=True) if isinstance(key, EditKey)]:
        yield sum(edits[1:], start=edits[0]).cast(pl.Int64).alias("distance")
    for key, column, gap in zip(keys, columns, gaps, strict=True):
        if isinstance(key, RoutineKey):
            yield (100 - 100 * gap).round(1).alias(f"score_{column.name}")
