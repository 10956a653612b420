"""What a rule folder holds, once it has been read."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from matcher_server.model.records import ProfileName
from matcher_server.rules.models import FieldFile, PatternFile, Settings, WindowRules

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries config/ and exits/ inside the package; a checkout has them beside it.
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent


@dataclass(frozen=True)
class Rules:
    """The contents of a rule folder."""

    folder: Path
    """Where the exits' file names start from."""
    settings: Settings
    windows: WindowRules
    fields: Mapping[ProfileName, FieldFile]
    patterns: Mapping[ProfileName, PatternFile]
    words: Mapping[str, str]
    """The text of each word list."""

    @property
    def are_shipped(self) -> bool:
        return self.folder.resolve() == (SHIPPED / "config").resolve()

    def digest(self) -> str:
        files = [self.settings, self.windows, *self.fields.values(), *self.patterns.values()]
        return short_digest(*(repr(file) for file in files), repr(sorted(self.words.items())))

    def field_digest(self, profile: ProfileName) -> str:
        """Changes with the field rules, whose grades the weights were fitted to."""
        rules = self.fields[profile].fields
        return short_digest(
            *(name + rules[name].model_dump_json(exclude_defaults=True) for name in sorted(rules))
        )


def short_digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:12]
