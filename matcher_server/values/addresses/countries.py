"""The countries and regions of ISO 3166, by name. The tables are read when first needed."""

import gettext
from functools import cache

from matcher_server.values.folding import fold

# Of two countries with one name, the earlier language decides.
_LANGUAGES = (
    "de", "fr", "es", "it", "pt", "pt_BR", "nl", "pl", "cs", "sk", "sl", "hr", "hu", "ro", "bg", "el", "da",
    "sv", "nb_NO", "fi", "et", "lv", "lt", "ga", "mt", "ca", "tr", "ru", "uk", "sr", "ar", "he", "hi", "th",
    "vi", "id", "zh_CN", "zh_TW", "ja", "ko",
)  # fmt: skip
_WITH_STATES = ("US", "CA", "AU", "IN", "MX", "BR", "MY")
_FILLERS = frozenset(["the", "and", "of"])


def country_code(name: str) -> str:
    """Of a folded name or a three-letter or numeric code; "" if there is none."""
    key = _key(name.zfill(3) if name.isdigit() else name)
    return _in_english().get(key) or _in_other_languages().get(key, "")


def region_code(name: str) -> str:
    """Of a folded name, without the country's prefix; "" if regions of several codes have the name."""
    return _regions().get(name, "")


def is_state(name: str) -> bool:
    """Whether the folded name is a state's, in a country whose addresses end in the state."""
    return name in _states()


def _key(name: str) -> str:
    """The same for "Korea, Republic of" and "the Republic of Korea", and for "St Lucia" and "Saint Lucia"."""
    parts = ["saint" if part == "st" else part for part in name.split()]
    return " ".join(sorted([part for part in parts if part not in _FILLERS] or parts))


@cache
def _names() -> dict[str, str]:
    import pycountry

    return {
        name: country.alpha_2.lower()
        for country in pycountry.countries
        for kind in ("name", "official_name", "common_name", "alpha_3", "numeric")
        if (name := getattr(country, kind, ""))
    }


@cache
def _in_english() -> dict[str, str]:
    return {_key(fold(name)): code for name, code in _names().items()}


@cache
def _in_other_languages() -> dict[str, str]:
    import pycountry

    codes: dict[str, str] = {}
    for language in _LANGUAGES:
        translate = gettext.translation("iso3166-1", pycountry.LOCALES_DIR, [language], fallback=True).gettext
        for name, code in _names().items():
            if (translated := translate(name)) != name:
                codes.setdefault(_key(fold(translated)), code)
    return codes


@cache
def _regions() -> dict[str, str]:
    import pycountry

    codes: dict[str, str] = {}
    for region in pycountry.subdivisions:
        name, code = fold(region.name), region.code.partition("-")[2].lower()
        if not region.parent_code or region.country_code in ("IT", "ES"):  # whose addresses name the province
            codes[name] = code if codes.get(name, code) == code else ""
    return codes


@cache
def _states() -> frozenset[str]:
    import pycountry

    regions = (region for region in pycountry.subdivisions if region.country_code in _WITH_STATES)
    return frozenset(fold(region.name) for region in regions if region.type in ("State", "Province"))
