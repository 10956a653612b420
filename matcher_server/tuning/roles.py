"""What tuning takes for granted about the shipped fields. Of any other field it assumes nothing."""

OWN = ("first_name", "birth_date", "email", "tax_id")
"""Neighbours agree in these only by chance."""

WHOLE_NAMES = ("company", "name")
"""Neighbours have the same name only by chance, but sister companies' names are partly alike."""

ADDRESS = ("street", "house_number", "po_box", "postcode", "city", "region", "country")
"""Neighbours agree in these as often as two entries of one partner do. A move changes them together."""

MOST_SHARED = {"phone": 0.4, "number": 0.4, "identifier": 0.4, "date": 0.1}
"""By cleaner, the largest share of neighbours with the same value. With more, duplicates pass for them."""

UNFITTED = ("generation", "legal_form", "country")
"""These can tell two partners apart, but their agreement only repeats that of the name or address."""
