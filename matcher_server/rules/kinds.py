"""Kinds of field. One that states its `kind` gets from it whatever the other rule files do not say."""

from dataclasses import dataclass, field, replace
from typing import Any

from matcher_server.model.errors import RulesError, unknown
from matcher_server.rules.contents import Rules
from matcher_server.rules.models import (
    FieldDefinition,
    FieldFile,
    FieldRule,
    FieldWeights,
    KeyPart,
    KeyRule,
    Pattern,
    PatternFile,
    Role,
)

Bits = dict[Any, float]


@dataclass(frozen=True, kw_only=True)
class Kind:
    """What the four rule files would say of a field of this kind."""

    cleaner: str
    role: Role
    routine: str
    grades: dict[Any, int]
    same: Bits
    neighbours: Bits
    key: dict[str, Any] | None = field(default_factory=dict)
    """The settings of its window key's one part; None if a value is too common to make a key."""
    several: bool = False
    max_shared: int | None = None
    max_length: int | None = None

    def definition(self) -> dict[str, Any]:
        return {
            "cleaner": self.cleaner,
            "role": self.role,
            "several": self.several,
            "max_length": self.max_length,
        }

    def field_rule(self, for_duplicates: bool) -> FieldRule:
        most = self.max_shared if for_duplicates else None
        return FieldRule(routine=self.routine, grades=self.grades, max_shared=most)


_SWITCHBOARD = 25  # records; an identifier that more of them share identifies nobody
LONGEST_TEXT = 100_000  # characters

KINDS = {
    "identifier": Kind(
        cleaner="identifier",
        role="own",
        routine="identifier",
        grades={"A": 95, "B": 85},
        same={"A": 22, "B": 12, "F": -6},
        neighbours={"A": 14, "B": 8},
        key={"code": "backwards", "length": 8},
        several=True,
        max_shared=_SWITCHBOARD,
    ),
    "phone": Kind(
        cleaner="international_phone",
        role="shared",
        routine="phone",
        grades={"A": 95, "B": 80},
        same={"A": 15, "B": 10, "F": -1},
        neighbours={"A": 14, "B": 10},
        key={"code": "backwards", "length": 7},
        several=True,
        max_shared=_SWITCHBOARD,
    ),
    "email": Kind(
        cleaner="email",
        role="mailbox",
        routine="email",
        grades={"A": 100, "B": 88},
        same={"A": 18, "B": 11, "F": -2},
        neighbours={"A": 10, "B": 7},
        several=True,
        max_shared=_SWITCHBOARD,
    ),
    "website": Kind(
        cleaner="website",
        role="shared",
        routine="spelling",
        grades={"A": 100, "B": 90},
        same={"A": 15, "B": 8, "F": -3},
        neighbours={"A": 13, "B": 7},
        several=True,
        max_shared=_SWITCHBOARD,
    ),
    "text": Kind(
        cleaner="text",
        role="other",
        routine="name",
        grades={"A": 100, "B": 80, "D": 62},
        same={"A": 5, "B": 3, "D": 1, "F": -2},
        neighbours={"A": 4, "B": 3, "D": 1, "F": -1},
        key={"words": "each_telling"},
    ),
    "long_text": Kind(
        cleaner="long_text",
        role="other",
        routine="shared_words",
        grades={"A": 90, "B": 50, "C": 25, "D": 10},
        same={"A": 7, "B": 5, "C": 3, "D": 1, "F": -1},
        neighbours={"A": 6, "B": 4, "C": 3, "D": 1},
        key=None,
        max_length=LONGEST_TEXT,
    ),
    "code": Kind(
        cleaner="number",
        role="shared",
        routine="spelling",
        grades={"A": 100, "B": 75},
        same={"A": 5, "B": 3, "F": -2},
        neighbours={"A": 4, "B": 3},
    ),
    "category": Kind(
        cleaner="number",
        role="shared",
        routine="exact",
        grades={"A": 100},
        same={"A": 1, "F": -2},
        neighbours={"A": 1, "F": -1},
        key=None,
    ),
    "date": Kind(
        cleaner="date",
        role="date",
        routine="date",
        grades={"A": 100, "B": 85, "D": 75},
        same={"A": 8, "B": 3, "D": 1, "F": -2},
        neighbours={"A": 4},
    ),
}


def with_kinds(rules: Rules) -> Rules:
    kinds = {}
    for name, definition in rules.settings.fields.items():
        if definition.kind in KINDS:
            kinds[name] = KINDS[definition.kind]
        elif definition.kind:
            raise RulesError(
                f"{rules.folder / 'matcher.toml'}: fields.{name}: {unknown('kind', definition.kind, KINDS)}"
            )
    if not kinds:
        return rules
    fields = {name: _defined(rules.settings.fields[name], kind) for name, kind in kinds.items()}
    return replace(
        rules,
        settings=rules.settings.model_copy(update={"fields": rules.settings.fields | fields}),
        windows=rules.windows.model_copy(update={"key": [*rules.windows.key, *_missing_keys(rules, kinds)]}),
        fields={name: with_grades(file, kinds, name == "duplicate") for name, file in rules.fields.items()},
        patterns={
            name: with_weights(_with_new_identifiers(file, rules, kinds), kinds)
            for name, file in rules.patterns.items()
        },
    )


def _with_new_identifiers(file: PatternFile, rules: Rules, kinds: dict[str, Kind]) -> PatternFile:
    """A pattern that holds a pair back for want of an identifier lets it go if a new one agrees."""
    own = {name for name, each in rules.settings.fields.items() if each.role == "own"}
    weighted = file.weights.fields if file.weights else {}
    new = {name: "BF?-" for name, kind in kinds.items() if kind.role == "own" and name not in weighted}

    def wants_one(pattern: Pattern) -> bool:
        return pattern.at_most and any(pattern.grades.get(name) == "?-" for name in own)

    patterns = [
        each.model_copy(update={"grades": new | each.grades}) if wants_one(each) else each
        for each in file.pattern
    ]
    return file.model_copy(update={"pattern": patterns})


def with_grades(file: FieldFile, kinds: dict[str, Kind], for_duplicates: bool) -> FieldFile:
    added = {name: kind.field_rule(for_duplicates) for name, kind in kinds.items() if name not in file.fields}
    return file.model_copy(update={"fields": file.fields | added})


def with_weights(file: PatternFile, kinds: dict[str, Kind]) -> PatternFile:
    if not file.weights:
        return file
    has_neighbours = file.weights.neighbour_prior is not None
    added = {
        name: FieldWeights(same=kind.same, neighbours=kind.neighbours if has_neighbours else {})
        for name, kind in kinds.items()
        if name not in file.weights.fields
    }
    if not added:
        return file
    weights = file.weights.model_copy(update={"fields": file.weights.fields | added, "fitted_to": None})
    return file.model_copy(update={"weights": weights})


def _defined(stated: FieldDefinition, kind: Kind) -> FieldDefinition:
    unsaid = {name: value for name, value in kind.definition().items() if name not in stated.model_fields_set}
    return stated.model_copy(update=unsaid)


def _missing_keys(rules: Rules, kinds: dict[str, Kind]) -> list[KeyRule]:
    """A key of the field's name, unless that name is taken or the field makes a key by itself already."""
    keys = rules.windows.key
    covered = {key.name for key in keys} | {key.parts[0].field for key in keys if len(key.parts) == 1}
    return [
        KeyRule(name=name, parts=[KeyPart(field=name, **kind.key)])
        for name, kind in kinds.items()
        if kind.key is not None and name not in covered
    ]
