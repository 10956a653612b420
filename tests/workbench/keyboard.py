"""Works the page as somebody without a mouse does."""

from playwright.sync_api import expect

SAID = {"s": "the same", "d": "different", "k": "Skipped"}


def tab_to(page, control):
    control.wait_for()
    for _ in range(120):
        if control.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError("the keyboard cannot reach it")


def enter(page, control):
    tab_to(page, control)
    page.keyboard.press("Enter")


def press(page, key, said):
    page.keyboard.press(key)
    expect(page.locator(".actions .said")).to_contain_text(said)


def pair_on(page):
    ids = page.locator(".fields thead .id")
    expect(ids).to_have_count(2)
    return ids.all_text_contents()


def decide(page, key):
    """Gives the pair that was shown."""
    left, right = pair_on(page)
    press(page, key, f"{SAID[key]}: {left} and {right}")
    return left, right
