"""What a batch run did, for its user to check."""

from dataclasses import dataclass, field

from matcher_server.columns.readings import Reading
from matcher_server.model.errors import InputError
from matcher_server.pipeline.all_pairs import Candidates
from matcher_server.pipeline.distinct_records import DistinctRecords
from matcher_server.tuning.tuner import Notes
from matcher_server.windows.pairs import KeyReport


@dataclass(slots=True)
class Summary:
    columns: list[Reading]
    records: int = 0
    without_key: int = 0
    """Records that no window key could be made for. They meet only rows identical to them."""
    pairs: int = 0
    """The candidate pairs of distinct records."""
    keys: dict[str, KeyReport] = field(default_factory=dict)
    exits_left_out: list[str] = field(default_factory=list)
    """Those that belong to a request, and so do not run in batch."""
    labels: int = 0
    labels_used: int = 0
    """The others name a record that is not there, or records that never meet."""
    tuning: Notes | None = None
    counts: dict[str, int] = field(default_factory=dict)
    """The outcome: clusters, links, suspects and so on."""
    changes: dict[str, int] = field(default_factory=dict)
    """Since the previous result, if one was given."""
    sources: dict[str, int] = field(default_factory=dict)
    """How many records each has, for a store or several tables."""

    def count_clusters(self, partners: int, shared: int, largest: int, to_review: int) -> None:
        self.counts = {
            "partners": partners,
            "clusters of several rows": shared,
            "rows in the largest": largest,
            "pairs to review": to_review,
        }

    def count_links(self, links: int, unmatched_left: int, unmatched_right: int, to_review: int) -> None:
        self.counts = {
            "links": links,
            "left rows unmatched": unmatched_left,
            "right rows unmatched": unmatched_right,
            "pairs to review": to_review,
        }

    def check_some_key(self) -> None:
        """Or the run would look as if it had found no duplicates."""
        if self.without_key == self.records > 1:
            raise InputError(
                "no record has a window key, so none could be compared: "
                "their values are blank or placeholders, or the keys need other fields"
            )

    def add(self, distinct: DistinctRecords, candidates: Candidates) -> None:
        """Count one tenant in."""
        self.records += distinct.records
        self.without_key += int(distinct.copies[~candidates.has_key].sum())
        self.pairs += len(candidates.pairs)
        for report in (report for report in candidates.reports if report.largest_window):
            total = self.keys.setdefault(report.name, KeyReport(report.name))
            total.pairs += report.pairs
            total.narrowed += report.narrowed
            total.crowded += report.crowded
            if report.largest_window > total.largest_window:
                total.largest_window, total.largest_value = report.largest_window, report.largest_value
