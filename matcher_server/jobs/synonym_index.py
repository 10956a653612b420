"""A synonym index: reference words, the terms that stand for each, and the words of those terms."""

import polars as pl

from matcher_server.jobs.arrays import numbered
from matcher_server.jobs.inputs import comparable, source
from matcher_server.model.errors import InputError
from matcher_server.tables import TableLike

NICKNAMES = "nicknames"
"""In place of a file name, this means the built-in index."""


def nickname_index() -> pl.DataFrame:
    """English given names and their nicknames, as an index that can be saved and edited."""
    from nicknames import NickNamer

    entries = sorted(NickNamer().nickname_lookup.items())
    return pl.DataFrame(
        {
            "word": [name.title() for name, _ in entries],
            "synonyms": ["|".join(sorted(nicknames)).title() for _, nicknames in entries],
        }
    )


def whole_text(values: pl.Series) -> pl.Series:
    return comparable(values).str.replace_all(r"\s{2,}|[^\S ]", " ")


def words_of(texts: pl.Series) -> pl.Series:
    """A list per text. An apostrophe stays inside its word, lest O'Brien match every O'Neill."""
    return texts.str.replace_all("’", "'", literal=True).str.extract_all(r"\w+(?:'\w+)*")


class SynonymIndex:
    """Entries are numbered in the order of the table. Rows with the same word are one entry."""

    def __init__(self, data: TableLike) -> None:
        index = source(nickname_index() if isinstance(data, str) and data == NICKNAMES else data, "index")
        words = index.column("word").str.strip_chars().fill_null("")
        synonyms = index.column("synonyms").fill_null("")
        if (wordless := (words == "") & (synonyms.str.strip_chars() != "")).any():
            raise InputError(f"{index.name}: row {wordless.arg_true()[0] + 1} has synonyms but no word")
        self.words, entries = numbered(words)
        """Each entry's reference word."""
        own = pl.DataFrame({"entry": entries, "text": words})
        others = own.with_columns(text=synonyms.str.split("|")).explode("text")
        terms = pl.concat([own, others.filter(pl.col("text") != "")])
        self.terms = terms.with_columns(text=whole_text(terms["text"])).drop_nulls()
        """`entry` and `text`, for each reference word and each synonym."""
