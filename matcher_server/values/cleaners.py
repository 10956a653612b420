"""The built-in cleaners, by the names that rules use."""

from matcher_server.values import identifiers
from matcher_server.values.bank_accounts import bank_account
from matcher_server.values.companies import CompanyNames
from matcher_server.values.dates import Dates
from matcher_server.values.folding import digits, fold
from matcher_server.values.functions import ByCountry, Cleaner
from matcher_server.values.persons import PersonNames
from matcher_server.values.places import Places, postcode
from matcher_server.values.streets import Streets, house_number, po_box
from matcher_server.values.tax_numbers import tax_number
from matcher_server.values.word_lists import WordLists


def cleaners(lists: WordLists) -> dict[str, Cleaner]:
    persons, companies = PersonNames(lists), CompanyNames(lists)
    streets, places = Streets(lists), Places(lists)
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
        "house_number": house_number,
        "house_number_in_street": streets.house_number_in_street,
        "unit": streets.unit,
        "unit_in_street": streets.unit_in_street,
        "po_box": po_box,
        "po_box_in_street": streets.po_box_in_street,
        "postcode": postcode,
        "city": places.city,
        "region": places.region,
        "country": places.country,
        "phone": identifiers.phone,
        "email": identifiers.Emails(lists).address,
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
