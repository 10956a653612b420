"""What the rules know that helps to tell what a column holds."""

from collections.abc import Mapping as ByName
from dataclasses import dataclass

from matcher_server.columns.mapping import Mapping
from matcher_server.rules.models import Settings
from matcher_server.values.functions import Cleaner
from matcher_server.values.word_lists import WordLists


@dataclass(frozen=True, slots=True)
class Vocabulary:
    settings: Settings
    mapping: Mapping
    cleaners: ByName[str, Cleaner]
    lists: WordLists
