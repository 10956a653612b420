"""Invented partners, many of whom share a name, a street or a phone."""

FIRST = ["Ada", "Boris", "Clara", "Dirk", "Edna", "Felix", "Greta", "Hugo", "Mary", "Wade"]
LAST = ["Johnson", "Jonson", "Miller", "Moller", "Nash", "Ortega", "Park"]
TRADES = ["Optics", "Freight", "Books", "Bau"]
STREETS = ["Oak Street", "Mill Road", "Amselweg", "Main Street"]
TOWNS = [("05401", "Burlington"), ("04277", "Leipzig"), ("97301", "Salem")]


def partner(id, chance):
    postcode, city = chance.choice(TOWNS)
    record = {"id": str(id), "street": chance.choice(STREETS), "house_number": str(chance.randint(1, 9))}
    record |= {"postcode": postcode, "city": city, "role": chance.choice(["customer", "vendor"])}
    if chance.random() < 0.3:
        record["company"] = f"{chance.choice(LAST)} {chance.choice(TRADES)} Inc"
    else:
        record |= {"first_name": chance.choice(FIRST), "last_name": chance.choice(LAST)}
    if chance.random() < 0.5:
        record["phone"] = f"503-555-01{chance.randint(10, 15)}"
    return record
