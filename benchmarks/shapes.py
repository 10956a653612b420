"""Kinds of query that strain a search in different ways, cut from any data set."""

import polars as pl

from benchmarks.datasets import Dataset, Query, read_text

WHOLE = "Whole record"
COMMONEST = "The commonest surname alone"
PARTIAL = {
    "Surname and city": ["last_name", "city"],
    "Given name and surname": ["first_name", "last_name"],
    "Company alone": ["company"],
    "Company and city": ["company", "city"],
    "Address alone": ["street", "house_number", "postcode"],
    "Phone alone": ["phone"],
    "Email alone": ["email"],
}


def shapes(data: Dataset) -> dict[str, list[Query]]:
    queries = data.queries
    companies = _only(queries, ["company"])
    by_length = sorted(queries, key=lambda query: -len(query.record.get("company", "")))
    longest = by_length[: len(companies) // 10]
    records = read_text(data.records)
    found = {
        WHOLE: queries,
        **{name: _only(queries, fields) for name, fields in PARTIAL.items()},
        "`name` of unknown kind, and city": [_of_unknown_kind(query) for query in queries],
        "Longest company names, whole record": longest,
        "Longest company names alone": _only(longest, ["company"]),
        COMMONEST: _commonest(records, ["last_name"], 1) * 20,
        "The 100 commonest surnames alone": _commonest(records, ["last_name"], 100),
        "The 100 commonest full names": _commonest(records, ["first_name", "last_name"], 100),
    }
    return {name: asked for name, asked in found.items() if asked}


def _only(queries: list[Query], fields: list[str]) -> list[Query]:
    complete = (query for query in queries if query.record.keys() >= set(fields))
    return [Query({field: record[field] for field in fields}, entity) for record, entity in complete]


def _of_unknown_kind(query: Query) -> Query:
    words = filter(None, map(query.record.get, ("company", "first_name", "last_name")))
    return Query({"name": " ".join(words), "city": query.record.get("city", "")}, query.entity)


def _commonest(records: pl.DataFrame, fields: list[str], count: int) -> list[Query]:
    sizes = records.drop_nulls(fields).group_by(fields).len()
    top = sizes.sort("len", *fields, descending=True).head(count)
    return [Query(record) for record in top.select(fields).iter_rows(named=True)]
