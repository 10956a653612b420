"""What tuning takes for granted about the shipped fields. Of any other field it assumes nothing."""

OWN = ("first_name", "birth_date", "email", "tax_id")
"""Neighbours agree in these only by chance."""

WHOLE_NAMES = ("company", "name")
"""Neighbours have the same name only by chance, but sister companies' names are partly alike."""

PARTLY_ALIKE = (*WHOLE_NAMES, "email")
"""Relatives' e-mail addresses are partly alike too."""

ADDRESS = ("street", "house_number", "po_box", "postcode", "city", "region", "country")
"""What neighbours have in common. A move changes them together."""

MOST_UNLIKE = {"first_name": 0.15, "company": 0.05, "name": 0.15, "email": 0.25}
"""The largest share of duplicates graded E or F. More would let neighbours pass for them."""

UNFITTED = ("generation", "legal_form", "country")
"""These can tell two partners apart, but their agreement only repeats that of the name or address."""

_MOST_SHARED = {"phone": 0.4, "number": 0.4, "identifier": 0.4, "date": 0.1}  # by cleaner


def sharing(field: str, cleaner: str) -> tuple[float, float]:
    """The least and the most neighbours, as a share, who have a field's value in common.

    Without these bounds the fit could take duplicates, or mere people of one town, for the neighbours.
    """
    if field in OWN:
        return 0, 0
    if field in ADDRESS:  # branches of one firm are in other streets, and the rest changes with the street
        return (0.4 if field == "street" else 1), 1
    return (0.3 if field == "last_name" else 0), _MOST_SHARED.get(cleaner, 1)
