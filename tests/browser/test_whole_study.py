import csv
import io
import zipfile

from playwright.sync_api import expect

from reviewbench.domain.vocabulary import Role
from tests.browser.screens import (
    ARMS,
    IMAGINED,
    SKIPS,
    claim,
    go_to,
    match_case,
    out_of_cards,
    press,
    rate_cards,
    saved,
    two_arm_study,
)
from tests.rating.simulated import verdicts
from tests.support import S, U, cli_json, finding, write_tables


def test_three_raters_and_a_lead_finish_a_study(make_study, add_tables, tmp_path, serve, sign_in):
    study = two_arm_study(make_study, add_tables, tmp_path / "repo")
    server = serve(study)
    first = sign_in(server, "rater-1")
    rate_cards(first, 3, lambda text: "2" if text == IMAGINED else "112")
    second = sign_in(server, "rater-2")
    rate_cards(second, 3, lambda text: "2" if text in (IMAGINED, SKIPS) else "112")
    out_of_cards(second)

    third = sign_in(server, "rater-3")
    expect(claim(third)).to_have_text(SKIPS)
    press(third, *"112")
    expect(third.get_by_text("needed for this card")).to_be_visible()
    third.keyboard.type("[1:] drops index 0; see step 1 2 3")
    press(third, "Enter")
    saved(third)
    match_case(first)
    assert verdicts(study) == {S: 2, U: 1}

    lead = sign_in(server, "lead-1", Role.LEAD)
    expect(lead.get_by_text("3 of 3 concerns have a verdict")).to_be_visible()
    go_to(lead, "Results")
    reveal = lead.get_by_role("button", name="Reveal results by arm")
    expect(reveal).to_be_visible()
    assert ARMS[0] not in lead.content()
    assert lead.request.get(f"{server.url}/download/sanitized.zip").status == 403
    reveal.click()
    expect(lead.get_by_role("row").filter(has_text=ARMS[1]).filter(has_text="50%").first).to_be_visible()

    go_to(lead, "Export")
    with lead.expect_download() as download:
        lead.locator("a[href*='/download/sanitized.zip']").first.click()
    with zipfile.ZipFile(download.value.path()) as archive:
        worksheet = list(csv.DictReader(io.StringIO(archive.read("worksheet.csv").decode("utf-8-sig"))))
    counts = ("supported_published_concerns", "unsupported_published_concerns", "reference_concerns_detected")
    assert {row["arm"]: [row[name] for name in counts] for row in worksheet} == {
        ARMS[0]: ["2", "0", "1"],
        ARMS[1]: ["1", "1", "0"],
    }

    report = cli_json("report", study.folder)
    figures = ("precision", "recall", "unsupported_per_case")
    assert [[report["arms"][arm][name]["value"] for name in figures] for arm in ARMS] == [[1, 1, 0], [0.5, 0, 1]]
    assert [report["comparisons"][ARMS[1]][name] for name in ("shared", "lost", "gained")] == [1, 1, 0]
    assert round(report["agreement"]["observed"], 3) == 0.667


def test_a_lead_needs_no_terminal_after_serve(make_study, tmp_path, serve, sign_in, new_page):
    server = serve(make_study(1))
    lead = sign_in(server, "lead-1", Role.LEAD)
    expect(lead.get_by_text("The study is empty")).to_be_visible()

    go_to(lead, "Upload")
    tables = write_tables(
        tmp_path / "upload", findings=[finding("f1"), finding("f2", "Another.", case="c2", arm="omega")]
    )
    lead.locator("input[type=file]").set_input_files(tables / "findings.csv")
    expect(lead.get_by_text("has no finding and no run on case")).to_be_visible()
    lead.get_by_text("It found nothing", exact=True).click()
    expect(lead.get_by_text("2 cases, 4 runs, 2 findings")).to_be_visible()
    assert cli_json("status", server.study.folder)["findings"] == 0
    lead.get_by_role("button", name="Import").click()
    expect(lead.get_by_text("Imported 2 cases")).to_be_visible()

    lead.get_by_text("A tool's output").click()
    expect(lead.get_by_text("Where an arm has no finding")).to_be_hidden()
    lead.get_by_role("textbox", name="Arm", exact=True).fill("linter")
    lead.get_by_role("combobox", name="Case").click()
    lead.get_by_role("option", name="c1").click()
    output = tmp_path / "linter.rdjson"
    output.write_text('{"diagnostics": [{"message": "Unused import.", "location": {"path": "a.py"}}]}')
    lead.locator("input[type=file]").set_input_files(output)
    expect(lead.get_by_text("1 run, 1 finding")).to_be_visible()
    lead.get_by_role("button", name="Import").click()
    expect(lead.get_by_text("Imported 1 run")).to_be_visible()

    go_to(lead, "Progress")
    lead.get_by_role("button", name="Deduplicate 3 findings").click()
    expect(lead.get_by_text("Invite your raters")).to_be_visible()
    lead.get_by_label("Name").fill("![x](http://127.0.0.1:9/x.png)")
    lead.get_by_role("button", name="Make link").click()
    link = lead.locator("code", has_text="/join/").inner_text()
    expect(lead.get_by_role("cell", name="![x](http://127.0.0.1:9/x.png)", exact=True)).to_be_visible()

    rater = new_page()
    rater.goto(link)
    rate_cards(rater, 1, lambda _: "2")
    lead.reload()
    expect(lead.get_by_role("button", name="Revoke", exact=True)).to_be_disabled()
    lead.get_by_role("combobox", name="Revoke a link").click()
    lead.get_by_role("option").click()
    lead.get_by_role("button", name="Revoke", exact=True).click()
    lead.get_by_role("button", name="Revoke their link").click()
    expect(lead.get_by_role("cell", name="none", exact=True)).to_be_visible()
    press(rater, "2")
    expect(rater.get_by_text("You are signed out")).to_be_visible()
    assert cli_json("status", server.study.folder)["ratings"] == 1
