"""The search engine Tantivy, in this process. Every word must be there: as typed, with a slip, or begun."""

from pathlib import Path

import polars as pl
import tantivy
from tantivy import Occur, Query

from benchmarks.datasets import Record

ALL_FIELDS = "text"
_SHORTEST_SLIP = 4  # letters
_HEAP_BYTES = 1_000_000_000  # so that a million records make one segment


class Tantivy:
    def __init__(self, records: pl.DataFrame, fields: list[str], folder: Path) -> None:
        builder = tantivy.SchemaBuilder()
        builder.add_text_field("id", stored=True, tokenizer_name="raw")
        for field in (*fields, ALL_FIELDS):
            builder.add_text_field(field, index_option="freq")
        self._schema = builder.build()
        self._analyzer = (
            tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).filter(tantivy.Filter.lowercase()).build()
        )
        index = tantivy.Index(self._schema, path=str(folder))
        writer = index.writer(heap_size=_HEAP_BYTES, num_threads=1)
        joined = pl.concat_str(fields, separator=" ", ignore_nulls=True).alias(ALL_FIELDS)
        for record in records.select("id", *fields, joined).fill_null("").iter_rows(named=True):
            writer.add_document(tantivy.Document(**record))
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        self._searcher = index.searcher()

    def search(self, typed: Record) -> list[str]:
        """The first ten ids."""
        words = [(field, word) for field, text in typed.items() for word in self._analyzer.analyze(text)]
        clauses = [(Occur.Must, self._ways(*each, at == len(words))) for at, each in enumerate(words, 1)]
        hits = self._searcher.search(Query.boolean_query(clauses), 10, count=False).hits
        return [self._searcher.doc(address)["id"][0] for _, address in hits]

    def _ways(self, field: str, word: str, is_last: bool) -> Query:
        ways = [Query.term_query(self._schema, field, word, index_option="freq")]
        if len(word) >= _SHORTEST_SLIP:
            ways.append(Query.fuzzy_term_query(self._schema, field, word, distance=1))
        if is_last:
            ways.append(Query.fuzzy_term_query(self._schema, field, word, distance=0, prefix=True))
        return Query.boolean_query([(Occur.Should, way) for way in ways])
