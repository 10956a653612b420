"""A small rule folder for products, so that tests of the machinery do not follow the shipped rules."""

import shutil
from textwrap import dedent

from hypothesis import settings

from matcher_server.rules.contents import SHIPPED

seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)

FIELDS = """\
format = 1
[fields.title]
routine = "spelling"
grades = { A = 100, B = 75 }
[fields.maker]
routine = "exact"
grades = { A = 100 }
"""
PATTERNS = """\
format = 1
pass_at = 0.9
suspect_at = 0.4
[[pattern]]
id = "1"
label = "Same product"
grades = { title = "A", maker = "A?-" }
outcome = "pass"
probability = 0.95
[[pattern]]
id = "2"
grades = { title = "AB" }
outcome = "suspect"
probability = 0.5
"""
FILES = {
    "matcher.toml": """\
format = 1
[fields.title]
columns = ["product"]
cleaner = "text"
[fields.maker]
""",
    "window_keys.toml": """\
format = 1
[[key]]
name = "start"
parts = [{ field = "title", code = "any", length = 3 }]
""",
    "search/fields.toml": FIELDS,
    "search/patterns.toml": PATTERNS,
    "duplicate/fields.toml": FIELDS,
    "duplicate/patterns.toml": PATTERNS,
}

PRODUCTS = [
    {"id": "1", "title": "Kettle", "maker": "Arno"},
    {"id": "2", "title": "Kettel", "maker": "Arno"},
    {"id": "3", "title": "Toaster", "maker": "Brill"},
]


class RuleFolder:
    def __init__(self, path):
        self.path = path
        shutil.copytree(SHIPPED / "config/words", path / "words")
        for name, text in FILES.items():
            self.write(name, text)

    def write(self, name, text):
        (self.path / name).parent.mkdir(exist_ok=True)
        (self.path / name).write_text(dedent(text), encoding="utf-8")

    def read(self, name):
        return (self.path / name).read_text(encoding="utf-8")

    def append(self, name, text):
        self.write(name, f"{self.read(name)}{dedent(text)}\n")

    def replace(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new, 1))

    def add_exit(self, name, source, settings="{}"):
        self.write(f"{name}.py", f"from matcher_server.plugins import *\n{dedent(source)}")
        self.append("matcher.toml", f'[[exit]]\nfile = "{name}.py"\nsettings = {settings}')


def ids(result):
    return [hit.id for hit in result.matches]
