"""Invented partners, and rule folders with an exit of a test's own."""

import hashlib

import polars as pl

from matcher_server.live import load_table
from matcher_server.pipeline.rulebook import load_rulebook
from matcher_server.rules.folder import copy_shipped_rules

JOHN = {
    "id": "1",
    "first_name": "John",
    "last_name": "Smith",
    "street": "Beacon Street 120",
    "postcode": "02116",
    "city": "Boston",
}
QUILL = {
    "id": "2",
    "company": "Quillfeather Software Inc.",
    "street": "25 Linnell Circle",
    "postcode": "01821",
}


def partner(id):
    """A company that resembles no other."""
    digest = hashlib.sha256(str(id).encode()).digest()
    words = [
        "".join("bdfgklmnprstvz"[byte % 14] + "aeiou"[byte % 5] for byte in digest[at : at + 5])
        for at in (0, 5, 10)
    ]
    return {
        "id": str(id),
        "company": words[0].title(),
        "street": f"{words[1].title()} Road {digest[20] + 1}",
        "postcode": f"{int.from_bytes(digest[21:25]) % 90_000 + 10_000}",
        "city": words[2].title(),
    }


def load(location, *records):
    return load_table(pl.DataFrame(records, infer_schema_length=None), location, load_rulebook(None))


def rules(folder, exit_code="def before_matcher_call():\n    pass"):
    """The shipped rules, and one further exit in `own.py`."""
    copy_shipped_rules(folder)
    with (folder / "matcher.toml").open("a") as file:
        file.write('\n[[exit]]\nfile = "own.py"\n')
    write_exit(folder, exit_code)
    return folder


def write_exit(folder, code):
    new = folder / "own.new"
    new.write_text("from matcher_server.plugins import hookimpl\n" + code.replace("def ", "@hookimpl\ndef "))
    new.replace(folder / "own.py")
