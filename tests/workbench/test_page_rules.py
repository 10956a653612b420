"""Rules, in a browser: what is shown of a change is what happens, and it lasts."""

from playwright.sync_api import expect

from matcher_server.batch import tune
from tests.invented import partners
from tests.workbench.keyboard import enter

PATTERNS = "duplicate/patterns.toml"


def save(page):
    enter(page, page.get_by_role("button", name="Save", disabled=False))
    expect(page.get_by_role("status")).to_contain_text("Saved and in use")


def test_a_change_shows_what_it_would_move_and_is_saved_with_the_comments(page, products, small_rules):
    small_rules.replace(PATTERNS, "probability = 0.5", "# Agreed in May.\nprobability = 0.5  # a guess")
    small_rules.replace(PATTERNS, "0.95", "0.95\n")
    before, workbench = small_rules.read(PATTERNS), products()
    workbench.decide("1", "2", "same")
    page.goto(f"{workbench.url}#rules")
    pattern, change = page.locator(".patterns tbody tr").nth(1), page.get_by_label("Change")
    expect(pattern.locator("td")).to_have_text(["?suspect", "2", "0.5", "1 of 1 · 1.00"])
    expect(page.locator(".windows td")).to_have_text(["5", "3", "ket", "0", "0"])

    enter(page, pattern.get_by_role("button"))
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    expect(change).to_contain_text("2 pairs would move from ?suspect to ✕fail")
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("0.9.2")
    expect(change).to_contain_text("A probability is a number from 0 to 1")
    expect(page.get_by_role("button", name="Save")).to_be_disabled()
    page.keyboard.press("Control+A")
    page.keyboard.type("0,01")
    expect(change).to_contain_text("With the probability 0.01:2 pairs would move from ?suspect to ✕fail")
    assert small_rules.read(PATTERNS) == before

    save(page)
    expect(pattern.locator("td")).to_have_text(["✕fail", "2", "0.01", "1 of 1 · 1.00"])
    assert small_rules.read(PATTERNS) == before.replace('"suspect"', '"fail"').replace("= 0.5 ", "= 0.01 ")
    assert workbench.get("why", left="3", right="4")["outcome"] == "fail"


def test_a_saved_change_is_in_use_after_a_restart_and_is_all_that_differs_from_tuning(page, start, tmp_path):
    partners(400).drop("entity").write_csv(data := tmp_path / "partners.csv")
    tune(data).save(tuned := tmp_path / "tuned")

    def open_pattern(workbench):
        page.goto(f"{workbench.url}#rules")
        page.get_by_role("button", name="Same bank account").click()

    open_pattern(workbench := start(data))
    page.keyboard.type("0.42")
    save(page)
    workbench.stop()
    open_pattern(workbench := start(data))
    expect(page.get_by_label("Probability")).to_have_value("0.42")
    page.keyboard.type("0.44")
    save(page)

    assert [path.name for path in workbench.folder.iterdir() if path.is_dir()] == ["rules"]
    files = [path.relative_to(tuned) for path in tuned.rglob("*") if path.suffix in (".toml", ".txt")]
    texts = [
        [(folder / name).read_text() for name in files] for folder in (tuned, workbench.folder / "rules")
    ]
    lines = zip(*("\n".join(each).split("\n") for each in texts), strict=True)
    assert [new for old, new in lines if new != old] == ["probability = 0.44"]


def test_an_upper_limit_counts_the_pairs_that_it_can_move(page, products, small_rules):
    small_rules.replace(PATTERNS, "probability = 0.5", "probability = 0.85\nat_most = true")
    small_rules.append(PATTERNS, "[weights.fields.title]\nsame = { A = -3, B = 1, F = -9 }")
    workbench = products()
    # The weights give both of its pairs less than it allows, and fail 3 and 4 whatever it is.
    assert [workbench.get("why", left=left, right=right)["pattern"] for left, right in ("12", "34")] == [
        None
    ] * 2
    page.goto(f"{workbench.url}#rules")
    pattern = page.locator(".patterns tbody tr").nth(1)
    expect(pattern.locator("td").nth(1)).to_have_text("1")
    pattern.get_by_role("button").click()
    page.keyboard.type("0.1")
    expect(page.get_by_label("Change")).to_contain_text("1 pair would move from ?suspect to ✕fail")
    save(page)
    assert workbench.get("why", left="1", right="2")["outcome"] == "fail"


def test_a_preview_uses_edits_by_hand_and_faulty_ones_are_named(page, products, small_rules):
    page.goto(f"{products().url}#rules")
    change = page.get_by_label("Change")
    page.locator(".patterns button").last.click()
    small_rules.replace(PATTERNS, 'title = "AB" }', 'title = "B" }')
    page.get_by_label("Probability").fill("0.95")
    expect(change).to_contain_text("1 pair would move from ?suspect to ✓pass")

    small_rules.replace(PATTERNS, "pass_at", "pas_at")
    page.get_by_label("Probability").fill("0.96")
    expect(change.get_by_role("alert")).to_contain_text("unknown setting 'pas_at'")
    page.reload()
    expect(page.locator("#troubles")).to_contain_text("the earlier rules and records stay in use")
    small_rules.replace(PATTERNS, "pas_at", "pass_at")
    page.locator(".patterns button").last.click()
    page.get_by_label("Probability").fill("0.97")
    save(page)
    expect(page.locator("#troubles")).to_be_empty()
    assert 'title = "B" }' in small_rules.read(PATTERNS)
