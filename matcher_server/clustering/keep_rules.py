"""The steward's rules for golden records, as `--keep COLUMN=RULE` gives them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from matcher_server.model.errors import InputError, unknown
from matcher_server.tables import find_column
from matcher_server.values.dates import Dates
from matcher_server.values.moments import checked_moments, is_day_first

EVERY_OTHER = "*"
SOURCE = "source"
"""In a rule, this names the records' source if no column has the name."""
_BY_VALUES = ("survivor", "most-common", "longest")
_BY_RECORDS = ("latest", "earliest", "highest", "source")
_SHOWN = (*_BY_VALUES, "latest:COLUMN", "earliest:COLUMN", "highest:COLUMN", "source:COLUMN=BEST,NEXT")


@dataclass(frozen=True, slots=True)
class KeepRule:
    kind: str
    column: str = ""
    """The one that ranks the records, unless the rule goes by the values that it chooses among."""
    sources: tuple[str, ...] = ()
    day_first: bool = True
    decimal_mark: str = ""

    @classmethod
    def parse(cls, text: str, columns: list[str]) -> Self:
        kind, _, argument = text.partition(":")
        kind = kind.strip().lower().replace("_", "-")
        column, _, sources = argument.partition("=") if kind == "source" else (argument, "", "")
        if kind in _BY_VALUES and not argument:
            return cls(kind)
        if kind not in _BY_RECORDS or not column or (kind == "source" and not sources):
            raise InputError(unknown("survivor rule", text, _SHOWN))
        listed = dict.fromkeys(name.strip().lower() for name in sources.split(",") if sources)
        is_own = column.strip().lower() == SOURCE and SOURCE not in map(str.lower, columns)
        return cls(kind, SOURCE if is_own else find_column(columns, column), tuple(listed))

    def fitted(self, texts: pl.Series, dates: Dates) -> "KeepRule":
        """Checked against its column's values, which also show how its dates or numbers are written."""
        texts = texts.str.strip_chars()
        rule = self
        if self.kind in ("latest", "earliest"):
            rule = replace(self, day_first=is_day_first(texts, dates))
        elif self.kind == "highest":
            rule = replace(self, decimal_mark=_decimal_mark(texts))
        merits = rule._merits(texts, dates)
        if self.sources and len(texts) and not merits.count():
            raise InputError(f"column {texts.name!r} has none of the sources {', '.join(self.sources)}")
        return rule

    def places(self, texts: pl.Series, dates: Dates) -> list[int]:
        """Each row's place by its text in the rule's column, the best lowest. Blanks come last."""
        merits = self._merits(texts.str.strip_chars(), dates)
        places = merits.rank("dense", descending=self.kind in ("latest", "highest"))
        return places.fill_null(len(texts) + 1).to_list()

    def _merits(self, texts: pl.Series, dates: Dates) -> pl.Series:
        if self.kind == "source":
            places = {name: place for place, name in enumerate(self.sources)}
            return texts.str.to_lowercase().replace_strict(places, default=None, return_dtype=pl.Int32)
        return (
            _amounts(texts, self.decimal_mark)
            if self.kind == "highest"
            else checked_moments(texts, dates, self.day_first)
        )


def parse_rules(rules: Mapping[str, str], columns: list[str]) -> dict[str, KeepRule]:
    """By the columns' own spellings."""
    return {
        name if name == EVERY_OTHER else find_column(columns, name): KeepRule.parse(rule, columns)
        for name, rule in rules.items()
    }


def ruling_texts(rule: KeepRule, table: pl.DataFrame, keys: pl.DataFrame) -> pl.Series:
    return table[rule.column] if rule.column in table.columns else keys[SOURCE]


def _decimal_mark(texts: pl.Series) -> str:
    """The one that some number shows not to stand for thousands. So in 1.234 alone, it does."""
    shown = texts.str.extract(r"([.,])(?:\d\d?|\d{4,})\D*$").fill_null(texts.str.extract(r"^\D*0([.,])"))
    marks = shown.drop_nulls().unique()
    if len(marks) > 1:
        raise InputError(f"column {texts.name!r} has both decimal points and decimal commas")
    return str(marks[0]) if len(marks) else ""


def _amounts(texts: pl.Series, decimal_mark: str) -> pl.Series:
    """With any signs of thousands or currency, and with SAP's minus at the end."""
    thousands = ".,".replace(decimal_mark, "")
    plain = (
        texts.str.replace_all(rf"[\s'’\p{{Sc}}{thousands}]", "")
        .str.replace(r"^(.*)-$", "-${1}")
        .str.replace(",", ".", literal=True)
    )
    amounts = plain.cast(pl.Float64, strict=False).fill_nan(None)
    if (unread := amounts.is_null() & texts.str.contains(r"\d|\pL{4}")).any():
        row = unread.arg_true()[0]
        raise InputError(f"column {texts.name!r}, data row {row + 1}: {texts[row]!r} is not a number")
    return amounts
