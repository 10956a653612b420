"""The built-in cleaners, by the names that rules use."""

from collections.abc import Callable

from matcher_server.text import addresses, identifiers
from matcher_server.text.dates import Dates
from matcher_server.text.folding import digits, fold
from matcher_server.text.names import CompanyNames, PersonNames
from matcher_server.text.word_lists import WordLists

Cleaner = Callable[[str], str]
"""Turns a value as typed into the form that keys and routines see; "" means blank."""


def cleaners(lists: WordLists) -> dict[str, Cleaner]:
    persons, companies = PersonNames(lists), CompanyNames(lists)
    streets, places = addresses.Streets(lists), addresses.Places(lists)
    return {
        "text": fold,
        "digits": digits,
        "number": number,
        "given_name": persons.given_name,
        "surname": persons.name,
        "generation": persons.generation,
        "generation_in_name": persons.generation_in_name,
        "company": companies.name,
        "legal_form": companies.legal_form,
        "legal_form_in_name": companies.legal_form_in_name,
        "any_name": companies.any_name,
        "street": streets.street,
        "house_number": addresses.house_number,
        "house_number_in_street": streets.house_number_in_street,
        "unit": streets.unit,
        "unit_in_street": streets.unit_in_street,
        "po_box": addresses.po_box,
        "po_box_in_street": streets.po_box_in_street,
        "postcode": addresses.postcode,
        "city": places.city,
        "region": places.region,
        "country": places.country,
        "phone": identifiers.phone,
        "email": identifiers.Emails(lists).address,
        "website": identifiers.website,
        "identifier": identifiers.identifier,
        "date": Dates(lists).date,
    }


def number(text: str) -> str:
    """As `text`, but 007 is 7."""
    folded = fold(text)
    return folded.lstrip("0 ") or folded[:1]
