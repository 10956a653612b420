"""Whole files at once: dedupe, link, tune and evaluate."""

from matcher_server.batch.deduplication import Deduplication, dedupe
from matcher_server.batch.evaluation import Evaluation, evaluate
from matcher_server.batch.linking import Linking, link
from matcher_server.batch.matching import Tuning, tune
from matcher_server.batch.rule_change import RuleChange
from matcher_server.batch.summary import Summary

__all__ = [
    "Deduplication",
    "Evaluation",
    "Linking",
    "RuleChange",
    "Summary",
    "Tuning",
    "dedupe",
    "evaluate",
    "link",
    "tune",
]
