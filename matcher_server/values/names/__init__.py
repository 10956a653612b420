"""Names of persons and organisations."""

from matcher_server.values.functions import Cleaner, Routine
from matcher_server.values.names.companies import CompanyComparison, CompanyNames
from matcher_server.values.names.persons import GivenNames, PersonNames, name, name_clues
from matcher_server.values.word_lists import WordLists


def cleaners(lists: WordLists) -> dict[str, Cleaner]:
    persons, companies = PersonNames(lists), CompanyNames(lists)
    return {
        "given_name": persons.given_name,
        "surname": persons.name,
        "generation": persons.generation,
        "generation_in_name": persons.generation_in_name,
        "company": companies.name,
        "legal_form": companies.legal_form,
        "legal_form_in_name": companies.legal_form_in_name,
        "any_name": companies.any_name,
    }


def routines(lists: WordLists) -> dict[str, Routine]:
    given_names = GivenNames(lists)
    return {
        "given_name": Routine(given_names.score, given_names.clues),
        "name": Routine(name, name_clues),
        "company": Routine(CompanyComparison(lists).score),
        "any_name": Routine(CompanyComparison(lists, given_names).score),
    }
