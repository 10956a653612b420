"""Each view's main task, in a browser and by keyboard."""

import shutil

from playwright.sync_api import expect

from tests.workbench.running import PARTNERS

MARKUP = "<img src=x onerror=alert(1)><b>Kettle</b>"


def tab_to(page, control):
    control.wait_for()
    for _ in range(60):
        if control.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError("the keyboard cannot reach it")


def enter(page, control):
    tab_to(page, control)
    page.keyboard.press("Enter")


def test_search_shows_graded_hits_as_you_type_and_leads_to_why(page, start, tmp_path):
    page.goto(start(shutil.copyfile(PARTNERS, tmp_path / "partners.csv")).url)
    tab_to(page, page.get_by_label("last name"))
    page.keyboard.type("Ashbey")
    hits = page.get_by_role("listitem")
    expect(hits.locator(".id")).to_have_text(["0000004715", "0000004716"])
    expect(hits.first.locator(".grade")).to_have_text("B")
    page.keyboard.press("Control+A")
    page.keyboard.type("Ashbi")
    expect(hits.locator("mark")).to_have_text(["y", "y"])

    enter(page, hits.first.get_by_role("button"))
    enter(page, hits.last.get_by_role("button"))
    expect(page.locator(".verdict")).to_contain_text("Same person at the same address")


def test_search_says_when_input_is_too_little_or_capped_or_the_server_is_gone(page, products, small_rules):
    small_rules.replace("matcher.toml", "format = 1", "format = 1\nmax_candidates = 2")
    workbench = products()
    page.goto(workbench.url)
    results = page.get_by_label("Results")
    page.get_by_label("maker").wait_for(state="attached")
    enter(page, page.get_by_text("More fields"))
    page.get_by_label("maker").fill("Arno")
    expect(results).to_contain_text("Too little to search on. Every window key is blank; give title")
    page.get_by_label("title").fill("Kettle")
    expect(results).to_contain_text("Results were capped")
    expect(results).to_contain_text("Same product")
    workbench.stop()
    page.get_by_label("title").fill("Toaster")
    expect(results).to_have_text("Error: the server does not answer; is it still running?")


def test_why_follows_a_pair_to_its_pattern_or_to_where_it_was_lost(page, products, small_rules):
    small_rules.append("duplicate/patterns.toml", "[weights.fields.title]\nsame = { B = 4, F = -2 }")
    page.goto(products().url)
    expect(page.get_by_label("title")).to_be_focused()
    page.keyboard.press("Escape")
    page.keyboard.press("2")
    expect(page.get_by_label("First id")).to_be_focused()
    page.keyboard.type("1")
    page.keyboard.press("Tab")
    page.keyboard.type("2\n")
    expect(page.locator(".verdict")).to_contain_text("0.50?suspect")
    title = page.locator(".fields tbody tr").first.locator("td")
    expect(title).to_have_text(["Kettlekettle", "Kettelkettel", "83", "B", "+4.0"])
    expect(page.locator(".keys tbody td")).to_have_text(["KET", "KET", "✓ yes"])

    tab_to(page, page.get_by_label("Second id"))
    page.keyboard.type("3\n")
    expect(page.locator(".notice")).to_contain_text("Window keys: the records have none in common")
    tab_to(page, page.get_by_label("Second id"))
    page.keyboard.type("99\n")
    expect(page.get_by_role("alert")).to_contain_text("no record has the id '99'")


def test_review_decides_skips_and_undoes_and_a_decided_pair_does_not_come_back(page, products):
    def press(key, said):
        page.keyboard.press(key)
        expect(page.get_by_role("status")).to_contain_text(said)

    workbench = products()
    page.goto(f"{workbench.url}#review")
    ids = page.locator("thead .id")
    expect(ids).to_have_count(2)
    first = ids.all_text_contents()
    second = ["3", "4"] if first == ["1", "2"] else ["1", "2"]
    press("k", "Skipped")
    expect(ids).to_have_text(second)
    press("s", "Saved as the same")
    assert workbench.decided() == [(*second, True)]
    expect(page.locator(".notice")).to_contain_text("Only skipped pairs are left")
    press("u", "Taken back")
    assert workbench.decided() == []
    expect(ids).to_have_text(second)
    press("d", "Saved as different")
    expect(ids).to_have_text(first)

    workbench.process.kill()
    again = products()
    page.goto(f"{again.url}#review")
    expect(ids).to_have_text(first)
    press("s", "Saved as the same")
    expect(page.get_by_role("heading")).to_have_text("Nothing left to review")
    assert again.decided() == [(*second, False), (*first, True)]


def test_rules_shows_what_a_change_would_move_and_saves_it_with_the_comments(page, products, small_rules):
    file = "duplicate/patterns.toml"
    small_rules.replace(file, "probability = 0.5", "# Agreed in May.\nprobability = 0.5  # a guess")
    small_rules.replace(file, "0.95", "0.95\n")
    before, workbench = small_rules.read(file), products()
    workbench.post("decide", left="1", right="2", label="same")
    page.goto(f"{workbench.url}#rules")
    pattern = page.locator(".patterns tbody tr").nth(1)
    expect(pattern.locator("td")).to_have_text(["?suspect", "2", "0.50", "1 of 1 · 1.00"])
    expect(page.locator(".windows td")).to_have_text(["5", "3", "ket", "0", "0"])

    enter(page, pattern.get_by_role("button"))
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    change = page.get_by_label("Change")
    expect(change).to_contain_text("2 pairs would move from ?suspect to ✕fail")
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("0.92")
    expect(change).to_contain_text("2 pairs would move from ?suspect to ✓pass")
    expect(change).to_contain_text("Corda")
    assert small_rules.read(file) == before

    enter(page, page.get_by_role("button", name="Save", disabled=False))
    expect(pattern.locator("td")).to_have_text(["✓pass", "2", "0.92", "1 of 1 · 1.00"])
    assert small_rules.read(file) == before.replace('"suspect"', '"pass"').replace("= 0.5 ", "= 0.92 ")
    assert workbench.get("why", left="1", right="2")["outcome"] == "pass"


def test_markup_in_a_record_stays_text_in_every_view(page, products):
    def shows_it_as_text():
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img")).to_have_count(0)

    url = products(f"id,title,maker\n<i>,{MARKUP},Arno\n2,{MARKUP},Brill\n").url
    assert "default-src 'none'" in page.goto(url).headers["content-security-policy"]
    page.get_by_label("title").fill(MARKUP)
    shows_it_as_text()
    page.goto(f"{url}#review")
    page.get_by_role("link", name="See why").wait_for()
    shows_it_as_text()
    enter(page, page.get_by_role("link", name="See why"))
    expect(page.locator(".keys .side")).to_have_text(["2", "<i>"])
    shows_it_as_text()
    page.keyboard.press("4")
    enter(page, page.locator(".patterns button").last)
    page.keyboard.type("0.95")
    shows_it_as_text()


def test_tenants_stay_apart_in_a_file_without_ids(page, products):
    workbench = products("tenant,title,maker\nA,Kettle,Arno\nB,Kettle,Arno\nB,Kettel,Arno\n")
    page.goto(workbench.url)
    page.get_by_label("title").fill("Kettle")
    expect(page.locator(".hits .id")).to_have_text(["1"])
    page.get_by_label("Tenant").select_option("B")
    expect(page.locator(".hits .id")).to_have_text(["2", "3"])
    page.goto(f"{workbench.url}#review")
    expect(page.locator(".verdict")).to_contain_text("Tenant B")
    page.keyboard.press("s")
    expect(page.get_by_role("heading")).to_have_text("Nothing left to review")
    assert workbench.labels.read_text() == "left_id,right_id,label,left_tenant,right_tenant\n2,3,same,B,B\n"
