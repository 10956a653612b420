"""The manual's examples run, and it names everything that rules and exits can use.

A page's blocks run in order, in a folder with a copy of examples/. A comment above a block may say:

    <!-- not run: REASON -->        it starts a server, or needs something from outside
    <!-- add to: FILE -->           it is the text of that file, or is appended to it
    <!-- run first: COMMAND -->     the prose has told the reader to run this
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from matcher_server.plugins.manager import HOOKS
from matcher_server.rules import models
from tests.cli.running import run

ROOT = Path(__file__).parent.parent
PAGES = [
    "README.md",
    "docs/searching.md",
    "docs/records.md",
    "docs/rules.md",
    "docs/names.md",
    "docs/exits.md",
    "docs/deduplication.md",
    "docs/tuning.md",
    "docs/workbench.md",
    "docs/files.md",
    "docs/file-jobs.md",
]
BLOCK = re.compile(r"^((?:<!--[^\n]*-->\n+)*)```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FIRST_WORD = re.compile(r"^\W*?(\w+)", re.MULTILINE)


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def run_command(command, shown):
    """Each shown line's first word must be in the output. Numbers further on may move with the rules."""
    if command.startswith("matcher ") and not re.search(r"[|<>$]|--stdio", command):
        code, *outputs = run(*shlex.split(command, comments=True)[1:])
    else:
        path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(command, shell=True, capture_output=True, text=True, env=os.environ | path)
        code, outputs = done.returncode, [done.stdout, done.stderr]
    output = "".join(outputs)
    assert code == (2 if shown.startswith("Error:") else 0), f"{command}\n{output}"
    assert [word for word in FIRST_WORD.findall(shown) if word not in output] == [], f"{command}\n{output}"


def run_console(text):
    """Only the lines that call `matcher`: others install the project, or run these very tests."""
    for step in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, _, shown = step.replace("uv run matcher", "matcher").partition("\n")
        if re.search(r"(^|\| )matcher ", command):
            run_command(command, shown)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    variables = {}
    for comments, language, text in BLOCK.findall(read(page)):
        notes = dict(re.findall(r"<!-- ([a-z ]+): (.*?) -->", comments))
        if "not run" in notes:
            continue
        if "run first" in notes:
            run_command(notes["run first"], "")
        if "add to" in notes:
            with Path(notes["add to"]).open("a", encoding="utf-8") as file:
                file.write(text)
        elif language == "console":
            run_console(text)
        elif language == "python":
            exec(compile(text, page, "exec"), variables)


def section(heading):
    return re.split(r"^#+ ", read("docs/rules.md").partition(f"# {heading}\n")[2], flags=re.MULTILINE)[0]


def as_text(result):
    return result if isinstance(result, str) else ", ".join(result)


@pytest.mark.parametrize(("heading", "kind"), [("Cleaners", "cleaners"), ("Key codes", "key_codes")])
def test_every_cleaner_and_key_code_has_a_true_example(shipped, heading, kind):
    functions = getattr(shipped.plugins, kind)
    rows = re.findall(r"^\| `(\w+)` \| (.*) \| (.*) \|$", section(heading), re.MULTILINE)
    assert {name for name, _, _ in rows} == functions.keys()
    assert [(name, text, as_text(functions[name](text))) for name, text, _ in rows] == rows


def test_every_routine_is_documented(shipped):
    assert (
        set(re.findall(r"^\| `(\w+)`", section("Routines"), re.MULTILINE)) == shipped.plugins.routines.keys()
    )


def test_every_setting_is_documented():
    rules = [
        model for model in vars(models).values() if isinstance(model, type) and issubclass(model, models.Rule)
    ]
    settings = {name for rule in rules for name in rule.model_fields}
    assert settings - set(re.findall(r"`(\w+)[` ]", read("docs/rules.md"))) == set()


def test_every_hook_and_shipped_exit_is_documented():
    names = [*HOOKS, *(path.name for path in (ROOT / "exits").glob("*.py"))]
    assert [name for name in names if f"| `{name}` |" not in read("docs/exits.md")] == []


@pytest.mark.parametrize(
    "page", ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", read(page)):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
