"""Streets, house numbers, postcodes, towns and countries."""

from matcher_server.values.addresses.places import Places, compare_postcodes, postcode
from matcher_server.values.addresses.streets import (
    StreetComparison,
    Streets,
    compare_house_numbers,
    house_number,
    house_number_clues,
    po_box,
)
from matcher_server.values.functions import Cleaner, Routine
from matcher_server.values.word_lists import WordLists


def cleaners(lists: WordLists) -> dict[str, Cleaner]:
    streets, places = Streets(lists), Places(lists)
    return {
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
    }


def routines(lists: WordLists) -> dict[str, Routine]:
    streets = StreetComparison(lists)
    return {
        "street": Routine(streets.score, streets.clues),
        "house_number": Routine(compare_house_numbers, house_number_clues),
        "postcode": Routine(compare_postcodes, lambda text: (text.lstrip("0")[:2], text[:2])),
    }
