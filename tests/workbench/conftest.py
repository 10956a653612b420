"""Workbenches that stop with their test, and a page in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server.harness import PATIENCE
from tests.workbench.running import PRODUCTS, VENDORS, Workbench

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def start():
    started = []

    def start(*arguments, **options):
        started.append(Workbench(*arguments, **options))
        return started[-1]

    yield start
    for workbench in started:
        workbench.stop()


@pytest.fixture(scope="package")
def vendors(tmp_path_factory):
    """One workbench with tuned rules, for the tests that change nothing."""
    (data := tmp_path_factory.mktemp("vendors") / "vendors.csv").write_text(VENDORS, encoding="utf-8")
    workbench = Workbench(data)
    yield workbench
    workbench.stop()


@pytest.fixture
def products(start, small_rules, tmp_path):
    """Starts a workbench on the small rules."""

    def products(text=PRODUCTS, *arguments, **options):
        if not (data := tmp_path / "products.csv").exists():
            data.write_text(text, encoding="utf-8")
        return start(data, "--config", small_rules.path, *arguments, **options)

    return products


# Not for the session: Playwright's event loop would be running during other packages' tests.
@pytest.fixture(scope="package")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        give_up = pytest.fail if os.environ.get("MATCHER_REQUIRE_EXTRAS") == "1" else pytest.skip
        give_up("Chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def new_page(browser):
    """Opens tabs. Fails its test if a script raises, or the page goes against its own security policy."""
    context, faults = browser.new_context(), []
    context.set_default_timeout(PATIENCE * 1000)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    yield context.new_page
    context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()
