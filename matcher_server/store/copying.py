"""Which entries of one store's history go along when its records are loaded into another."""

import polars as pl

from matcher_server.model.decisions import Decision
from matcher_server.model.errors import InputError
from matcher_server.store.decisions import name_of, to_decision

_ENTRY = ("pair", "decision", "by", "at")  # its reason may have been erased since


def entries_to_copy(origin: pl.DataFrame, target: pl.DataFrame, keys: pl.DataFrame) -> list[Decision]:
    """Of two histories, those that no earlier copy has brought. `keys` are of the origin's records."""
    origin, target = (history.drop("position").with_columns(pair=_pair()) for history in (origin, target))
    lacking = origin.join(target, _ENTRY, "anti", nulls_equal=True, maintain_order="left")
    own = target.join(origin, _ENTRY, "anti", nulls_equal=True).filter(pl.col("decision") != "saved")
    for *entry, _ in lacking.join(own, "pair", "semi").head(1).iter_rows():
        left, right = to_decision(*entry)[:2]
        raise InputError(
            f"nothing was written: each store has decisions of its own about {name_of(left)} and "
            f"{name_of(right)}; load into a new store, and add the others with `matcher decide --from`"
        )
    # A load deletes nothing, so a record that an earlier copy brought stays, and with it its decisions.
    still_there = keys.select("tenant", left_source="source", left_id="id").with_columns(is_there=True)
    lacking = lacking.join(still_there, still_there.columns[:3], "left", maintain_order="left")
    is_gone = (pl.col("decision") == "deleted") & pl.col("is_there").is_null()
    lacking = lacking.filter(~(is_gone & pl.col("pair").is_in(target["pair"].implode())))
    return [to_decision(*entry) for entry in lacking.drop("pair", "is_there").iter_rows()]


def _pair() -> pl.Expr:
    """The same text whichever record is the left one. No key holds a NUL."""
    ends = [
        pl.concat_str("tenant", f"{side}_source", f"{side}_id", separator="\0") for side in ("left", "right")
    ]
    return pl.concat_str(pl.min_horizontal(ends), pl.max_horizontal(ends), separator="\0")
