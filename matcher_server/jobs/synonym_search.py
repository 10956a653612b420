"""Looks values up in synonym indexes, and gives the reference words that they stand for."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, get_args

import polars as pl

from matcher_server.jobs.arrays import numbered
from matcher_server.jobs.inputs import source
from matcher_server.jobs.results import JobResult, beside, with_unmatched
from matcher_server.jobs.synonym_index import SynonymIndex, whole_text, words_of
from matcher_server.model.errors import InputError, unknown
from matcher_server.tables import TableLike

Mode = Literal["exact", "any", "all", "partial", "any-fuzzy", "all-fuzzy"]

SCORE_DIGITS = 4


@dataclass(frozen=True)
class _Settings:
    mode: Mode
    max_edits: int
    word_distance: int
    threshold: float
    limit: int
    group_limit: int

    def __post_init__(self) -> None:
        if self.mode not in get_args(Mode):
            raise InputError(unknown("mode", self.mode, get_args(Mode)))
        for holds, rule in [
            (0 <= self.max_edits <= 2, f"max edits must be 0, 1 or 2, not {self.max_edits}"),
            (0 <= self.threshold <= 1, f"the threshold must be from 0 to 1, not {self.threshold}"),
            (self.word_distance >= 0, "the word distance cannot be negative"),
            (min(self.limit, self.group_limit) >= 1, "a limit must be at least 1"),
        ]:
            if not holds:
                raise InputError(rule)


def synonyms(
    data: TableLike,
    search: Mapping[str, TableLike],
    *,
    mode: Mode = "all",
    max_edits: int = 1,
    word_distance: int = 1,
    threshold: float = 0.0,
    limit: int = 5,
    group_limit: int | None = None,
) -> JobResult:
    """Each row with the reference words that its values lead to, one output row per combination, best first.

    `search` maps a column to its index: a table of `word` and `synonyms` (separated by `|`), or "nicknames".
    `limit` bounds the hits per column, and `group_limit` (by default the same) the combinations per row.
    """
    group_limit = limit if group_limit is None else group_limit
    settings = _Settings(mode, max_edits, word_distance, threshold, limit, group_limit)
    if not search:
        raise InputError("name at least one column to search")
    main = source(data, "input")
    columns = [main.column(name) for name in search]
    groups = with_unmatched(pl.DataFrame(schema={"row": pl.UInt32}), main.table.height).with_columns(
        score=0.0
    )
    for place, (column, index) in enumerate(zip(columns, search.values(), strict=True)):
        hits = _column_hits(column, SynonymIndex(index), settings)
        groups = _combined(
            groups, hits.rename({"word": f"word {place}", "score": f"score {place}"}), settings
        )

    places = range(len(columns))
    added = groups.select(
        *(pl.col(f"word {place}") for place in places),
        group_id=pl.col("row") + 1,
        group_size=pl.len().over("row"),
        score="score",
        **{f"score {place}": pl.col(f"score {place}").fill_null(0.0) for place in places},
        columns_matched=pl.sum_horizontal(pl.col(f"word {place}").is_not_null() for place in places),
    )
    names = {f"word {place}": f"matched_{columns[place].name}" for place in places}
    names |= {f"score {place}": f"score_{columns[place].name}" for place in places}
    table = beside(main.table[groups["row"]], (new.alias(names.get(new.name, new.name)) for new in added))
    rows, unmatched = main.table.height, int((added["columns_matched"] == 0).sum())
    counts = {"rows": rows, "matched": rows - unmatched, "unmatched": unmatched, "written": table.height}
    return JobResult(table, main.table.clear(), counts)


def _combined(groups: pl.DataFrame, hits: pl.DataFrame, settings: _Settings) -> pl.DataFrame:
    """Cutting after each column is safe: a combination behind the limit cannot catch up later."""
    score = hits.columns[-1]
    return (
        groups.join(hits, on="row", how="left", maintain_order="left_right")
        .with_columns(score=(pl.col("score") + pl.col(score).fill_null(0)).round(SCORE_DIGITS))
        .sort("row", -pl.col("score"), maintain_order=True)
        .filter(pl.row_index().over("row") < settings.group_limit)
    )


def _column_hits(values: pl.Series, index: SynonymIndex, settings: _Settings) -> pl.DataFrame:
    """`row`, `word` and `score`, each row's best first."""
    rows = pl.DataFrame({"text": whole_text(values)}).with_row_index("row").drop_nulls()
    inputs, numbers = numbered(rows["text"])
    whole = inputs.to_frame("text").with_row_index("input").join(index.terms, on="text")
    whole = whole.select("input", "entry").unique().with_columns(score=1.0, found=pl.lit(0, pl.Int64))
    chunks = [] if settings.mode == "exact" else _word_hits(inputs, index, settings)
    others = (_best(chunk.join(whole, on=["input", "entry"], how="anti"), settings) for chunk in chunks)
    hits = pl.concat([_best(whole, settings), *others]).filter(pl.row_index().over("input") < settings.limit)
    hits = rows.select("row", input=numbers).join(hits, on="input", maintain_order="left_right")
    return hits.select("row", word=index.words.gather(hits["entry"]), score="score")


def _best(hits: pl.DataFrame, settings: _Settings) -> pl.DataFrame:
    return (
        hits.with_columns(pl.col("score").round(SCORE_DIGITS))
        .filter(pl.col("score") >= settings.threshold)
        .sort("input", -pl.col("score"), -pl.col("found"), "entry")
        .filter(pl.row_index().over("input") < settings.limit)
    )


def _word_hits(inputs: pl.Series, index: SynonymIndex, settings: _Settings) -> Iterator[pl.DataFrame]:
    # SciPy is slow to import, and the other jobs do without it.
    from matcher_server.jobs.synonym_hits import WordSearch

    search = WordSearch(inputs, index, settings.max_edits if settings.mode.endswith("fuzzy") else 0)
    if settings.mode.startswith("any"):
        return search.with_any_word(settings.threshold, settings.limit)
    if settings.mode == "partial":
        return (_as_phrases(hits, inputs, index, settings.word_distance) for hits in search.with_all_words())
    return search.with_all_words()


def _as_phrases(
    hits: pl.DataFrame, inputs: pl.Series, index: SynonymIndex, word_distance: int
) -> pl.DataFrame:
    """The hits whose entry has the input's words in order within one of its terms."""
    terms = hits.join(index.terms, on="entry")
    phrases = zip(words_of(inputs[terms["input"]]).to_list(), words_of(terms["text"]).to_list(), strict=True)
    fits = pl.Series([_in_order(wanted, words, word_distance) for wanted, words in phrases], dtype=pl.Boolean)
    return terms.filter(fits).drop("text").unique(["input", "entry"])


def _in_order(wanted: list[str], words: list[str], word_distance: int) -> bool:
    """Whether `words` has the wanted ones in order, with at most that many others between two of them."""
    places = {place for place, word in enumerate(words) if word == wanted[0]}
    for next_wanted in wanted[1:]:
        places = {
            place
            for place, word in enumerate(words)
            if word == next_wanted and any(0 < place - last <= word_distance + 1 for last in places)
        }
    return bool(places)
