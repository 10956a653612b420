"""Cleaners for phone numbers, e-mail addresses, web sites and tax ids."""

import re

from matcher_server.text.folding import digits, letters_and_digits, to_ascii
from matcher_server.text.word_lists import WordLists

_EXTENSION = re.compile(r"(?<=\d)\W*(?:x|ext|extension)\W*\d+\s*$", re.IGNORECASE)
# ITU-T E.164 calling codes are 1, 7, these two-digit codes, and otherwise three digits.
_CALLING_CODE = re.compile(r"[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3}")
_WEB_HOST = re.compile(r"(?:[a-z]+://)?(?:www\.)?([^\s?#]*?)/*(?:[?#].*)?", re.DOTALL)
_COUNTING = "01234567890"
_SHORTEST_PHONE = 5


def _is_filler(number: str) -> bool:
    """What people type to get past a required field: 0000000, 999999999, 123456789."""
    return not number.strip(number[0]) or (number in _COUNTING and len(number) > 7)


def phone(text: str) -> str:
    """The national number: no country code, trunk zero or extension."""
    number = digits(_EXTENSION.sub("", text) if "x" in text or "X" in text else text)
    if "+" in text or number[:2] == "00":
        number = number.lstrip("0")
        number = number[found.end() :] if (found := _CALLING_CODE.match(number)) else ""
    elif len(number) == 11 and number[0] == "1":
        number = number[1:]
    number = number.lstrip("0")
    return "" if len(number) < _SHORTEST_PHONE or _is_filler(number) else number


def identifier(text: str) -> str:
    """Letters and digits only, as for a tax id."""
    code = letters_and_digits(text)
    number = digits(code)
    return "" if len(number) > 3 and _is_filler(number) else code if code.strip("0x") else ""


def website(text: str) -> str:
    found = _WEB_HOST.fullmatch(text.strip().lower())
    return found[1] if found and "." in found[1] else ""


class Emails:
    def __init__(self, lists: WordLists) -> None:
        self._placeholders = lists["placeholders"].verbatim | lists["email_placeholders"].verbatim

    def address(self, text: str) -> str:
        address = to_ascii(text).lower().strip()
        if "<" in address or ":" in address:
            address = address.rpartition("<")[2].removeprefix("mailto:").rstrip(">")
        local, at, _ = address.partition("@")
        return "" if local in self._placeholders or not local or not (at or "." in local) else address
