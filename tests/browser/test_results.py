import io
import re
import zipfile

import pytest
from playwright.sync_api import expect

from reviewbench.domain.vocabulary import Role
from reviewbench.store.reveals import log_reveal
from tests.analysis.studies import generated_tables, small_tables
from tests.support import S, U, cli, rating

DIFF = """--- a/cart.py
+++ b/cart.py
@@ -1,2 +1,2 @@
 def total(items):
-    return sum(items)
+    return sum(items[1:])
"""
NEW = "![new](//example.invalid/x.png) __init__ <b>"
GRAVE = {"verdict": S, "category": "runtime", "severity": "high", "evidence": "The first <item> is dropped."}


@pytest.fixture
def study(make_study):
    tables = small_tables(
        {("c1", "old-arm", 1): ["drop", "style"], ("c1", NEW, 1): ["style", "wrong", "unrated"]},
        {"drop": GRAVE, "style": {"verdict": S, "category": "cosmetic", "simulated": "true"}, "wrong": U},
        seconds=lambda case, arm, failed: 100 if arm == "old-arm" else 80,
    )
    tables["findings"] = [row | {"path": "cart.py", "line": 2} for row in tables["findings"]]
    tables["runs"] = [row | {"cost_usd": 0.5} for row in tables["runs"]]
    return make_study(1, 'baseline = "old-arm"\n[adoption]', cases=[{"case": "c1", "diff": DIFF}], **tables)


def test_a_lead_reads_the_decision_opens_a_lost_concern_and_downloads_the_export(study, serve, sign_in, add_tables):
    server = serve(study)
    page = sign_in(server, "lead-1", Role.LEAD)
    requested = []
    page.on("request", lambda request: requested.append(request.url))

    page.get_by_role("link", name="Agreement").click()
    expect(page.get_by_text("Each rater", exact=True)).to_be_visible()
    expect(page.get_by_text("old-arm")).to_have_count(0)

    page.get_by_role("link", name="Results").click()
    expect(page.get_by_text("This study is not finished, and revealing now has a cost")).to_be_visible()
    page.get_by_role("button", name="Reveal results by arm").click()
    expect(page.locator(".headline")).to_have_text(f"Keep old-arm for now. The evidence is not enough to adopt {NEW}.")
    expect(page.get_by_text("Some of the ratings here are simulated")).to_be_visible()
    expect(page.locator(".summary tbody tr").last).to_contain_text("50%")

    add_tables(study, ratings=[rating("f4", "rater-1", U)])
    page.get_by_role("tab", name="How sure we are").click()
    expect(page.locator(".figures tbody tr").nth(1)).to_contain_text("33%")
    page.get_by_role("tab", name="Time and cost").click()
    expect(page.locator(".charts svg")).to_have_count(2)
    page.get_by_label("Reviews a month").fill("40")
    page.keyboard.press("Enter")
    expect(page.get_by_text("$20.00").first).to_be_visible()

    page.get_by_role("link", name="Coverage").click()
    expect(page.locator(".matrix tbody tr")).to_have_count(4)
    page.get_by_role("combobox", name="missed by").click()
    page.get_by_role("option", name=NEW).click()
    expect(page.locator(".matrix tbody tr")).to_have_count(1)
    page.reload()
    page.get_by_role("combobox", name="show").click()
    page.get_by_role("option").first.click()
    expect(page.locator(".matrix tbody tr")).to_have_count(1)
    page.reload()
    page.get_by_role("combobox", name="change").click()
    page.get_by_role("option", name=f"lost by {NEW}").click()
    expect(page.locator(".matrix tbody tr")).to_have_count(1)
    page.locator(".matrix tbody tr").click()
    expect(page.get_by_role("dialog").get_by_text(GRAVE["evidence"])).to_be_visible()
    expect(page.get_by_role("dialog")).to_contain_text("sum(items[1:])")
    page.get_by_role("dialog").get_by_role("button", name="Close").first.click()

    page.get_by_role("link", name="Export").first.click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Sanitized export").click()
    assert "worksheet.csv" in zipfile.ZipFile(download.value.path()).namelist()
    assert not [url for url in requested if not url.removeprefix("blob:").startswith((server.url, "data:"))]


def test_the_baseline_and_the_volume_hold_across_choices_tabs_and_pages(make_study, serve, sign_in):
    study = make_study(protocol='baseline = "reviewer-01"\n[adoption]', **generated_tables(3, cases=6))
    log_reveal(study, "lead-1", "app")
    page = sign_in(serve(study), "lead-1", Role.LEAD)
    page.get_by_role("link", name="Results").click()
    for arm in ("reviewer-02", "reviewer-03", "reviewer-01", "reviewer-02"):
        page.get_by_role("combobox", name="Baseline").click()
        page.get_by_role("option", name=arm).click()
        expect(page.locator(".summary tr", has_text="current")).to_contain_text(arm)
    page.get_by_label("Reviews a month").fill("40")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Cost is for 40 reviews a month.")).to_be_visible()
    page.get_by_role("tab", name="Time and cost").click()
    expect(page.get_by_text("40 reviews a month")).to_be_visible()
    page.get_by_role("link", name="Coverage").click()
    expect(page.locator(".matrix")).to_be_visible()
    page.get_by_role("link", name="Results").click()
    expect(page.get_by_label("Reviews a month")).to_have_value("40")
    expect(page.locator("tr", has_text="reviewer-02").first).to_contain_text(re.compile("current|baseline"))


@pytest.mark.parametrize("arms", [2, 12])
def test_the_summary_prints_on_one_sheet_and_fits_a_phone(make_study, new_page, tmp_path, arms):
    study = make_study(protocol='baseline = "reviewer-02"\n[adoption]', **generated_tables(arms, cases=20))
    cli("report", study.folder, "--html", tmp_path / "report.html")
    page = new_page()
    page.goto((tmp_path / "report.html").as_uri())
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.evaluate("document.body.replaceChildren(document.querySelector('#summary'))")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 710, "height": 950})
    chart, table = (page.locator(part).bounding_box() for part in ("svg", "table"))
    assert chart["height"] > 200 and chart["y"] + chart["height"] < table["y"]
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1


def test_only_a_lead_who_has_revealed_can_download(study, serve):
    server = serve(study)
    nobody, rater, lead = server.client(), server.client("rater-1"), server.client("lead-1", Role.LEAD)
    names = ("sanitized.zip", "sanitized-hidden-arms.zip", "private.zip", "report.html", "report.json")
    assert {client.get(f"/download/{name}").status_code for client in (nobody, rater, lead) for name in names} == {403}

    log_reveal(study, "lead-1", "app")
    assert {lead.get(f"/download/{name}").status_code for name in names} == {200}
    assert {rater.get(f"/download/{name}").status_code for name in names} == {403}
    hidden = zipfile.ZipFile(io.BytesIO(lead.get("/download/sanitized-hidden-arms.zip?baseline=old-arm").content))
    assert not [name for name in hidden.namelist() if b"old-arm" in hidden.read(name)]
    assert lead.get("/download/report.json?baseline=absent").status_code == 400
    assert lead.get("/download/study.db").status_code == 404


def test_a_holdout_that_is_imported_after_a_reveal_is_not_downloaded_without_another(make_study, add_tables, serve):
    cases = [{"case": "c1", "split": "tuning"}, {"case": "c2", "split": "holdout"}]
    study = make_study(cases=cases, runs=[{"case": "c1", "arm": "alpha"}])
    lead = serve(study).client("lead-1", Role.LEAD)
    log_reveal(study, "lead-1", "app")
    assert lead.get("/download/report.json").status_code == 200
    add_tables(study, runs=[{"case": "c2", "arm": "alpha"}])
    assert lead.get("/download/report.json").status_code == 403


def test_the_html_file_needs_nothing_else_and_its_filters_work(study, new_page, tmp_path):
    path = tmp_path / "report.html"
    cli("report", study.folder, "--html", path)
    page, requested = new_page(), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(path.as_uri())
    page.get_by_label("Category").select_option(label="cosmetic")
    expect(page.locator(".matrix tbody tr:visible")).to_have_count(1)
    assert requested == [path.as_uri()]
