"""Review, in a browser: no decision is lost, made twice, or put on other records."""

import signal

import polars as pl
from playwright.sync_api import expect

from matcher_server.batch import dedupe
from matcher_server.workbench.background import FEW_RECORDS
from tests.invented import partners
from tests.server.harness import matcher
from tests.workbench.keyboard import decide, enter, pair_on, press
from tests.workbench.running import PRODUCTS, lookalikes

# The numbers are not in the order of the rows, under a heading that the rules do not list.
OWN_NUMBERS = """\
Ref No,Company,Street,Zip,City
4,Tessin Glasbau GmbH,Erlenring 7,50667,Köln
2,Tessin Glasbau AG,Erlenring 7,50667,Köln
1,Marlow Spedition,Kaistraße 3,28195,Bremen
3,Marlow Spedition Service,Kaistraße 3,28195,Bremen
"""


def nothing_is_left(page):
    expect(page.get_by_role("heading")).to_have_text("Nothing left to review")


def test_dedupe_merges_the_pairs_that_were_decided_under_the_files_own_ids(page, start, tmp_path):
    (data := tmp_path / "own.csv").write_text(OWN_NUMBERS, encoding="utf-8")
    workbench = start(data)
    page.goto(f"{workbench.url}#review")
    assert {frozenset(decide(page, "s")) for _ in range(2)} == {frozenset("42"), frozenset("13")}
    nothing_is_left(page)
    clusters = dedupe(data, labels=workbench.labels).table["cluster"]
    assert clusters[0] == clusters[1] != clusters[2] == clusters[3]


def test_decide_skip_and_undo_and_what_a_killed_workbench_acknowledged_is_kept(page, products):
    workbench = products()
    page.goto(f"{workbench.url}#review")
    first, second = decide(page, "k"), decide(page, "s")
    assert workbench.decided() == [(*second, True)]
    expect(page.locator("main .notice")).to_contain_text("Only skipped pairs are left")
    press(page, "u", "Undone")
    assert workbench.decided() == []
    assert decide(page, "d") == second

    workbench.process.kill()
    workbench.labels.unlink()
    again = products()
    page.goto(f"{again.url}#review")
    assert decide(page, "s") == first
    nothing_is_left(page)
    assert again.decided() == [(*second, False), (*first, True)]


def test_one_tab_neither_undoes_nor_overwrites_what_another_has_decided(new_page, products):
    workbench, tabs = products(lookalikes(3)), [new_page() for _ in range(4)]
    for tab in tabs:
        tab.goto(f"{workbench.url}#review?left=1a&right=1b")
        pair_on(tab)
    decider, skipper, opponent, follower = tabs
    decide(decider, "s")
    decide(skipper, "k")
    press(skipper, "u", "Undone. Skipped")
    expect(skipper.locator(".notice.done")).to_contain_text("The same partner. Decided")
    press(opponent, "d", "has meanwhile decided that 1a and 1b are the same")
    press(follower, "s", "as it was already")
    press(follower, "u", "Not undone, since it was so already")
    assert workbench.decided() == [("1a", "1b", True)]


def test_tabs_and_workbenches_that_take_turns_all_make_progress(new_page, products):
    one, other = products(lookalikes(12)), products()
    tabs = [new_page() for _ in range(3)]
    for tab, workbench in zip(tabs, (one, one, other), strict=True):
        tab.goto(f"{workbench.url}#review")
        pair_on(tab)
    decided = {decide(tab, "d") for _ in range(4) for tab in tabs}
    assert len(decided) == 12
    assert {row[:2] for row in one.decided()} == decided


def test_a_double_click_is_one_decision(page, products):
    workbench = products()
    page.goto(f"{workbench.url}#review")
    first = pair_on(page)
    page.get_by_role("button", name="Same").hover()
    page.mouse.down()
    page.mouse.up()
    # The server is quicker than the hand, so the second click meets the next pair.
    expect(page.get_by_role("status")).to_contain_text("Saved")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert list(decide(page, "k")) != first
    assert workbench.decided() == [(*first, True)]


def test_all_pairs_of_a_review_file_are_offered(page, start, tmp_path):
    partners(FEW_RECORDS + 100).select("id", "company", "first_name", "last_name", "city").write_csv(
        data := tmp_path / "partners.csv"
    )
    assert matcher("dedupe", data, "-o", tmp_path / "out.csv").returncode == 0
    review = pl.read_csv(file := tmp_path / "out.review.csv", infer_schema=False)
    pairs = set(map(frozenset, review.select("left_id", "right_id").rows()))
    assert len(pairs) > 10
    # A steward has added a pair that no window key brings together.
    pl.concat(
        [review, pl.DataFrame({"left_id": ["p00001"], "right_id": ["p00002"]})], how="diagonal"
    ).write_csv(file)
    workbench = start(data, "--labels", file)
    assert set(workbench.offered()) == pairs | {frozenset(["p00001", "p00002"])}
    page.goto(f"{workbench.url}#review")
    expect(page.locator(".tally")).to_contain_text(f"{len(pairs) + 1} pairs left")
    pair = decide(page, "s")
    filled = pl.read_csv(file, infer_schema=False)
    assert filled.drop("label").head(review.height).equals(review.drop("label"))
    assert [set(row) for row in filled.drop_nulls("label").select("left_id", "right_id").rows()] == [
        set(pair)
    ]


def test_a_patterns_pairs_come_as_a_fair_sample(page, products):
    page.goto(f"{products(lookalikes(200)).url}#rules")
    enter(page, page.locator(".patterns button").last)
    enter(page, page.get_by_role("link", name="Review this pattern's pairs"))
    numbers = [int(decide(page, "d")[0][:-1]) for _ in range(12)]
    assert {(number - 1) // 50 for number in numbers} == {0, 1, 2, 3}


def test_labels_whose_ids_lost_their_zeros_still_decide(page, products, tmp_path):
    (tmp_path / "products.labels.csv").write_text("left_id,right_id,label\n1,2,no\n3,4,\n")
    workbench = products(PRODUCTS.replace("\n", "\n000").removesuffix("000"))
    page.goto(f"{workbench.url}#review")
    assert decide(page, "s") == ("0003", "0004")
    nothing_is_left(page)
    assert workbench.labels.read_text() == "left_id,right_id,label\n1,2,no\n3,4,same\n"


def test_the_page_says_when_the_server_hangs_or_is_gone_and_goes_on(page, products):
    workbench, connection = products(lookalikes(3)), page.locator("#connection")
    page.goto(f"{workbench.url}#review")
    pair_on(page)
    workbench.process.send_signal(signal.SIGSTOP)
    try:
        page.keyboard.press("s")
        expect(connection).to_contain_text("Waiting for the server")
    finally:
        workbench.process.send_signal(signal.SIGCONT)
    expect(page.get_by_role("status")).to_contain_text("Saved as the same")

    workbench.stop()
    page.keyboard.press("d")
    expect(connection).to_contain_text("The server does not answer")
    again = products(address=workbench.address)
    expect(page.get_by_role("status")).to_contain_text("Saved as different")
    expect(connection).to_be_empty()
    decide(page, "s")
    assert [same for *_, same in again.decided()] == [True, False, True]


def test_a_key_does_not_decide_on_row_numbers_that_have_changed_since_they_were_shown(page, products):
    workbench = products("title,maker\nKettle,Arno\nKettel,Arno\nToaster,Brill\n")
    page.goto(f"{workbench.url}#review")
    assert pair_on(page) == ["1", "2"]
    workbench.data.write_text("title,maker\nToaster,Brill\nKettle,Arno\nKettel,Arno\n")
    press(page, "s", "the data has changed since this was shown")
    assert decide(page, "s") == ("2", "3")
    assert workbench.decided() == [("2", "3", True)]


def test_a_late_download_does_not_make_an_outdated_pair_count_as_seen(page, products):
    workbench, held = products("title,maker\nKettle,Arno\nKettel,Arno\nToaster,Brill\n"), []
    page.route("**/download?*", lambda route: held.append(route))
    page.goto(workbench.url)
    page.get_by_label("Mapping as CSV").click()
    page.keyboard.press("3")
    assert pair_on(page) == ["1", "2"]
    workbench.data.write_text("title,maker\nToaster,Brill\nKettle,Arno\nKettel,Arno\n")
    with page.expect_download():
        held[0].continue_()
    press(page, "s", "the data has changed since this was shown")
    assert workbench.decided() == []
