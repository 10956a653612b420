"""The whole clean-up in a browser: the overview, columns, clusters, earlier decisions and the downloads."""

import random
import shlex

import pytest
from playwright.sync_api import expect

from matcher_server.batch import dedupe
from matcher_server.tables import read_table
from matcher_server.workbench.background import FEW_RECORDS
from tests.invented import word
from tests.server.harness import LIKE_WINDOWS, matcher
from tests.workbench.keyboard import decide, enter, press, tab_to
from tests.workbench.running import VENDORS

BLENDERS = """\
id,title,maker
1,Blender,Arno
2,Blender,Arno
3,Blender,Arno
4,Blendr,Arno
5,Blendr,Arno
6,Toaster,Brill
"""


def padded(text, row):
    """With enough other records for the work to be done in the background."""
    dice = random.Random(1)
    return text + "".join(row.format(9000 + at, *(word(dice) for _ in range(3))) for at in range(FEW_RECORDS))


def members_are(page, ids):
    expect(page.locator(".provisional")).to_have_count(0)
    expect(page.locator(".member h3 .id")).to_have_count(len(ids))
    assert sorted(page.locator(".member h3 .id").all_text_contents()) == list(ids)


def test_the_overview_counts_and_names_what_is_in_use(page, vendors):
    page.goto(vendors.url)
    to_review = dedupe(vendors.data).review.height
    expect(page.locator(".tile strong")).to_have_text(["7", "5", "2", str(to_review), "0"])
    expect(page.locator(".chart").last.locator("li").first).to_have_text("22")
    expect(page.locator(".files")).to_contain_text(f"{vendors.folder / 'rules'} · tuned on this data")
    expect(page.locator("#work")).to_have_text("vendors.csv · 7 records")
    expect(page.get_by_label("LIFNR holds")).to_have_value("id")


@pytest.mark.parametrize("system", [{}, LIKE_WINDOWS], ids=["posix", "like_windows"])
def test_the_downloads_are_what_the_command_line_gives(page, start, tmp_path, monkeypatch, system):
    monkeypatch.chdir(tmp_path)
    (data := tmp_path / "vendors.csv").write_text(
        padded(VENDORS, "300,{},{} GmbH,{}weg 1,,{},,\n") if system else VENDORS, encoding="utf-8"
    )
    workbench = start(data, env=system)
    page.goto(f"{workbench.url}#review")
    decide(page, "s")
    page.keyboard.press("0")
    command = page.locator(".files .id").last
    expect(command).to_contain_text("--labels")
    assert matcher(*shlex.split(command.text_content())[1:]).returncode == 0
    assert read_table("golden.csv").height < read_table("cleaned.csv").height
    wanted = {
        "Cleaned table as CSV": "cleaned.csv",
        "Golden records as xlsx": "golden.csv",
        "Mapping as CSV": "mapping.csv",
    }
    for button, file in list(wanted.items())[: 1 if system else None]:
        with page.expect_download() as download:
            enter(page, page.get_by_label(button))
        download.value.save_as(name := download.value.suggested_filename)
        assert read_table(name).equals(read_table(file))
    assert workbench.stop() == 0


def test_a_corrected_column_is_tuned_on_and_remembered(page, start, tmp_path):
    (data := tmp_path / "firms.csv").write_text(
        "id,company,city,Zone\na,Kolbe Druck,Ulm,Kiel\nb,Kolbe Druck,Ulm,Kiel\nc,Ahrens Bau,Bonn,Jena\n"
    )
    workbench = start(data, "--column", "Zone=ignore")
    workbench.decide("a", "b", "same")
    workbench.post("save", pattern="005", probability=0.45)
    page.goto(workbench.url)
    page.get_by_label("id holds").select_option("ignore")
    enter(page, page.get_by_role("button", name="Tune again"))
    expect(page.get_by_role("alert")).to_contain_text("the records would get other ids")

    page.get_by_label("id holds").select_option("id")
    page.get_by_label("Zone holds").select_option("region")
    enter(page, page.get_by_role("button", name="Tune again"))
    expect(page.locator(".notice.done")).to_contain_text("earlier-rules")
    assert (
        "probability = 0.45\nat_least"
        in (workbench.folder / "earlier-rules/duplicate/patterns.toml").read_text()
    )
    workbench.stop()
    page.goto(f"{start(data, '--column', 'Zone=ignore').url}#search")
    page.get_by_label("region").fill("Jena")
    page.get_by_label("company").fill("Ahrens")
    expect(page.locator(".hits .grade")).to_contain_text(["the same"])
    expect(page.locator(".hits .grades")).to_contain_text("regionJena")


def test_clusters_are_split_and_joined_and_each_step_can_be_undone(page, products):
    workbench = products(padded(BLENDERS, "{},{},{}\n"))
    page.goto(f"{workbench.url}#clusters")
    expect(page.locator(".clusters .figure strong")).to_have_text(["3", "2"])
    enter(page, page.locator(".clusters a").first)
    members_are(page, "123")
    expect(page.locator(".golden .line")).to_have_text(["Blender", "Arno"])

    enter(page, page.get_by_role("article", name="1").get_by_role("button"))
    expect(page.get_by_role("status")).to_have_text("Split off: 1")
    members_are(page, "23")
    enter(page, page.locator(".nearby a"))
    expect(page.locator(".proposal")).to_contain_text("2 more records")
    enter(page, page.get_by_role("button", name="Join", exact=True))
    expect(page.get_by_role("status")).to_contain_text("Joined")
    members_are(page, "2345")

    tab_to(page, page.get_by_label("Join with"))
    page.keyboard.type("1\n")
    expect(page.locator(".proposal")).to_contain_text("takes back 2 decisions")
    enter(page, page.get_by_role("button", name="Join", exact=True))
    expect(page.get_by_role("status")).to_contain_text("Joined")
    members_are(page, "12345")
    for said, ids in (("Joined: 2 and 1", "2345"), ("Joined: 2 and 4", "23"), ("Split off", "123")):
        press(page, "u", f"Undone. {said}")
        members_are(page, ids)
    assert workbench.decided() == []


def test_earlier_decisions_are_listed_with_who_and_when_and_can_be_changed(page, products):
    workbench = products()
    workbench.decide("3", "4", "different", by="Imke")
    page.goto(f"{workbench.url}#decisions")
    page.get_by_label("Your name").fill("Jonas")
    page.goto(f"{workbench.url}#why?left=1&right=2")
    page.get_by_label("Reason").fill("one model")
    page.keyboard.press("Escape")
    decide(page, "s")
    page.keyboard.press("6")
    entries = page.locator(".entries li")
    expect(entries.locator(".note")).to_contain_text(["by Jonas on ", "by Imke on "])
    expect(entries.first).to_contain_text("one model")

    enter(page, entries.last.get_by_role("button", name="Change to same"))
    expect(entries.locator(".decision")).to_have_text(["same", "taken back", "same", "different"])
    enter(page, entries.nth(2).get_by_role("button", name="Take back"))
    expect(entries).to_have_count(5)
    assert workbench.decided() == [("3", "4", True)]
    page.get_by_label("Find").fill("imke")
    expect(entries).to_have_count(1)
