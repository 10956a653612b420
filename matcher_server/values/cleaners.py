"""The built-in cleaners, by the names that rules use."""

from matcher_server.values import addresses, identifiers, names, phones
from matcher_server.values.bank_accounts import bank_account
from matcher_server.values.dates import Dates
from matcher_server.values.folding import digits, fold
from matcher_server.values.functions import ByCountry, Cleaner
from matcher_server.values.long_texts import long_text
from matcher_server.values.tax_numbers import tax_number
from matcher_server.values.word_lists import WordLists


def cleaners(lists: WordLists) -> dict[str, Cleaner]:
    return {
        "text": fold,
        "long_text": long_text,
        "digits": digits,
        "number": number,
        **names.cleaners(lists),
        **addresses.cleaners(lists),
        "phone": phones.national_phone,
        "international_phone": phones.with_shortcut,
        "email": identifiers.Emails(lists).with_shortcut(),
        "website": identifiers.website,
        "identifier": identifiers.identifier,
        "tax_number": tax_number,
        "bank_account": bank_account,
        "date": ByCountry(Dates(lists).date),
    }


def number(text: str) -> str:
    """As `text`, but 007 is 7."""
    folded = fold(text)
    return folded.lstrip("0 ") or folded[:1]
