"""The parts of an address."""

from typing import NamedTuple


class Address(NamedTuple):
    street: str = ""
    house_number: str = ""
    unit: str = ""
    po_box: str = ""
    postcode: str = ""
    city: str = ""
    region: str = ""
    country: str = ""
