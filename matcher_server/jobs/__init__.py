"""Four jobs on plain tables, which need no rules and no store."""

from matcher_server.jobs.fuzzy_join import join
from matcher_server.jobs.interval_match import interval
from matcher_server.jobs.results import JobResult
from matcher_server.jobs.synonym_index import nickname_index
from matcher_server.jobs.synonym_search import synonyms
from matcher_server.jobs.unique_on_disk import uniq_on_disk
from matcher_server.jobs.unique_rows import uniq

__all__ = ["JobResult", "interval", "join", "nickname_index", "synonyms", "uniq", "uniq_on_disk"]
