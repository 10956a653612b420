"""What tuning takes for granted about a field, going by the `role` that the rules declare for it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from matcher_server.rules.models import FieldDefinition, Role, Settings


@dataclass(frozen=True, slots=True)
class Traits:
    sharing: tuple[float, float] = (0, 1)
    """The least and the most neighbours, as a share, who have the value in common.

    Without these bounds the fit could take duplicates, or mere people of one town, for the neighbours.
    """
    is_name: bool = False
    """Whether it says who the partner is. In a window key, any such field stands for another."""
    is_whole_name: bool = False
    is_given_name: bool = False
    is_street: bool = False
    is_date: bool = False
    is_contact: bool = False
    """Whether it is a phone or the like, which goes with a house."""
    vouches: Literal["always", "if_shown"] | None = None
    """Whether its agreement can justify an exception to a guard: always, or if shown to be no address."""
    partly_alike: bool = False
    """Whether neighbours' values are alike, as sister companies' names and relatives' mailboxes are."""
    most_unlike: float = 1
    """The largest share of duplicates graded E or F. More would let neighbours pass for them."""
    moves: bool = False
    """Whether it changes in a move."""
    key_words: str | None = None
    """Which of its words make window keys of their own."""
    is_fitted: bool = True
    """If not, it can tell two partners apart, but its agreement only repeats that of the name or address."""

    @property
    def is_own(self) -> bool:
        """Whether neighbours agree in it only by chance."""
        return self.sharing == (0, 0)


TRAITS: dict[Role, Traits] = {
    "organisation": Traits(
        is_name=True, is_whole_name=True, partly_alike=True, most_unlike=0.05, key_words="each_telling"
    ),
    "name": Traits(
        is_name=True, is_whole_name=True, partly_alike=True, most_unlike=0.15, key_words="each_telling"
    ),
    "family_name": Traits((0.3, 1), is_name=True, key_words="each_telling"),
    "given_name": Traits((0, 0), is_given_name=True, vouches="always", most_unlike=0.15, key_words="first"),
    # Branches of one firm are in other streets, and the rest of an address changes with the street.
    "street": Traits((0.4, 1), is_street=True, moves=True, key_words="each_telling"),
    "place": Traits((1, 1), moves=True),
    "country": Traits((1, 1), moves=True, is_fitted=False),
    "mailbox": Traits((0, 0), partly_alike=True, most_unlike=0.25, vouches="always"),
    "own": Traits((0, 0), vouches="always"),
    "shared": Traits((0, 0.4), vouches="if_shown"),
    "date": Traits((0, 0.1), vouches="always"),
    "qualifier": Traits(is_fitted=False),
    "other": Traits(vouches="if_shown"),
}


def traits_of(settings: Settings, fields: Iterable[str]) -> dict[str, Traits]:
    return {name: _traits(settings.fields[name]) for name in fields}


def _traits(field: FieldDefinition) -> Traits:
    is_contact = field.role == "shared" and bool(field.several)
    traits = replace(TRAITS[field.role], is_date=field.cleaner == "date", is_contact=is_contact)
    # A suite has no role, since neighbours differ in it. Yet it is of the address, which never vouches.
    return replace(traits, vouches=None) if field.cleaner == "unit" else traits


def fields_with_role(settings: Settings, *roles: Role) -> list[str]:
    return [name for name, field in settings.fields.items() if field.role in roles]


def name_fields(settings: Settings) -> list[str]:
    """In the order in which they stand for each other."""
    return fields_with_role(settings, "organisation", "family_name") + fields_with_role(settings, "name")
